//! Random programs that are defined give on lavapipe what the interpreter allows.
//!
//! `SEEDS=10..50` in the environment tries other shaders.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::interpreted::{COLOUR, shader};
use crate::seeded_shaders::{Shaders, seeds};
use crate::support::{Run, Sandbox};
use crate::wrong_code::LAVAPIPE;

/// `$i` is an `int`, `$u` a `uint`, `$f` a `float`, `$v` a `vec3` and `$b` a `bool`. Each guards its
/// own operands, and no integer or branch depends on a float.
const INTS: &[&str] = &[
    "($i + $i)",
    "($i * $i)",
    "($i - $i)",
    "(($i >> 1) / (($i & 7) - 9))",
    "(($i & 0xffff) % (($i & 7) + 1))",
    "($i >> ($u & 31u))",
    "abs($i)",
    "sign($i)",
    "min($i, $i)",
    "clamp($i, -9, 99)",
    "findMSB($i)",
    "findLSB($u)",
    "bitCount($u)",
    "bitfieldExtract($i, 3, $i & 15)",
    "($b ? $i : $i)",
    "int($u)",
    "int(int16_t($i) * int16_t($i))",
    "int(int8_t($i) >> 2)",
    "int(int64_t($i) * int64_t($i) >> 29)",
    "ivec3($i, $i, 5).zyx[$u % 3u]",
];
const UINTS: &[&str] = &[
    "($u ^ $u)",
    "($u | ~$u)",
    "($u / ($u | 1u))",
    "($u % ($u | 1u))",
    "($u << ($u & 31u))",
    "($u * 2654435761u)",
    "max($u, $u)",
    "bitfieldReverse($u)",
    "bitfieldInsert($u, $u, $i & 15, 7)",
    "uint($i)",
    "carry($u, $u)",
    "high($u, $u)",
    "uint($b)",
    "uint(uint64_t($u) * 77777777777ul % 1000003ul)",
    "pack32(u16vec2($u, $u))",
    "floatBitsToUint(float($u & 0xfffu) + 0.5)",
];
const BOOLS: &[&str] = &[
    "($i < $i)",
    "($u >= $u)",
    "($b && !$b)",
    "($b != $b)",
    "any(equal(ivec2($i, $i) & 3, ivec2(1)))",
];
const FLOATS: &[&str] = &[
    "($f + $f)",
    "($f - $f)",
    "($f * $f)",
    "($f / (abs($f) + 0.7))",
    "fma($f, $f, $f)",
    "sqrt(abs($f))",
    "inversesqrt(abs($f) + 0.1)",
    "sin($f)",
    "cos($f)",
    "atan($f)",
    "tanh(clamp($f, -4.0, 4.0))",
    "exp(clamp($f, -4.0, 4.0))",
    "log2(abs($f) + 0.1)",
    "pow(abs($f) + 0.5, 1.7)",
    "asin(clamp($f, -0.9, 0.9))",
    "floor($f)",
    "fract($f)",
    "mod($f, 1.3)",
    "min($f, $f)",
    "mix($f, $f, 0.3)",
    "step($f, $f)",
    "smoothstep(-1.0, 2.0, $f)",
    "dot($v, $v)",
    "length($v)",
    "$v.y",
    "float($i & 63)",
    "($b ? $f : $f)",
    "ldexp($f, $i & 3)",
    "float(double($f) * double($f))",
    "float(float16_t(clamp($f, -9.0, 9.0)) * float16_t(0.3))",
    "unpackUnorm4x8($u).z",
    "determinant(mat2($f, $f, $f, $f))",
];
const VECTORS: &[&str] = &[
    "vec3($f, $f, $f)",
    "($v * $f)",
    "($v + $v.zxy)",
    "cross($v, $v)",
    "normalize(abs($v) + 0.1)",
    "reflect($v, $v)",
    "(mat3($v, $v, $v) * $v)",
    "($v * transpose(outerProduct($v, $v)))",
];

const FUNCTIONS: &str = "uint carry(uint a, uint b) { uint c; return uaddCarry(a, b, c) + c; }
    uint high(uint a, uint b) { uint h, l; umulExtended(a, b, h, l); return h; }";

struct Expressions(Xoshiro256PlusPlus);

impl Expressions {
    /// The leaves are `n`, `x` and the members of the vectors `ns` and `xs`.
    fn of(&mut self, kind: char, depth: u32) -> String {
        let choices: &[&str] = match (kind, depth) {
            ('i', 0) => &["n", "ns.x", "ns.y", "(-7)", "2147483647"],
            ('u', 0) => &["uint(n)", "uint(ns.z)", "3u", "0x80000001u"],
            ('b', 0) => &["(n > 2)", "(ns.x < n)"],
            ('f', 0) => &["x", "xs.x", "xs.y", "0.1", "(-2.5)"],
            (_, 0) => &["xs", "vec3(x)"],
            ('i', _) => INTS,
            ('u', _) => UINTS,
            ('b', _) => BOOLS,
            ('f', _) => FLOATS,
            _ => VECTORS,
        };

        let template = choices[self.0.random_range(0..choices.len())];
        self.fill(template, depth.saturating_sub(1))
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut parts = template.split('$');
        let start = parts.next().unwrap().to_owned();

        parts.fold(start, |text, part| {
            text + &self.of(part.as_bytes()[0].into(), depth) + &part[1..]
        })
    }
}

fn compared(sandbox: &Sandbox, file: &str, flags: &str) -> Run {
    sandbox.shell(&format!("{LAVAPIPE} $REDUCE vulkan --wrong-code {file} {flags}"))
}

#[track_caller]
fn agrees(sandbox: &Sandbox, stage: &str, flags: &str) {
    let run = compared(sandbox, "s.spv", flags);
    assert!(run.status.success(), "{}\n{}", run.stderr, sandbox.text(&format!("s.{stage}")));
}

#[test]
fn on_loops_calls_and_memory() {
    let sandbox = Sandbox::new();

    for source in seeds().flat_map(|seed| Shaders::new(seed).round(4)) {
        sandbox.compile("in.spv", "comp", &source);
        let run = compared(&sandbox, "in.spv", "");
        assert!(run.status.success(), "{}\n{source}", run.stderr);
    }
}

#[test]
fn on_every_operation_in_a_workgroup() {
    let declarations = format!(
        "layout(local_size_x = 8) in; {FUNCTIONS}
        layout(binding = 0) readonly buffer In {{ ivec3 ns; vec3 xs; }};
        layout(binding = 1) buffer Integers {{ int integers[]; }};
        layout(binding = 2) buffer Floats {{ float floats[]; }};
        layout(binding = 3) buffer Total {{ uint total; }};
        shared int tile[8];"
    );

    for seed in seeds() {
        let mut expressions = Expressions(Xoshiro256PlusPlus::seed_from_u64(seed));
        let integers =
            [INTS, UINTS].concat().into_iter().map(|one| format!("integers[at++] = int({one});\n"));
        let floats = FLOATS
            .iter()
            .map(|one| one.to_string())
            .chain(VECTORS.iter().map(|one| format!("{one}.z")));
        let statements: String =
            integers.chain(floats.map(|one| format!("floats[at++] = {one};\n"))).collect();

        let body = format!(
            "uint me = gl_LocalInvocationIndex, at = me * 100; int n = int(me * me) - 3; float x = float(n) * 0.11;
            tile[me] = $i; barrier(); n += tile[7 - me] & 3; atomicXor(total, $u);\n{statements}"
        );
        let sandbox = shader("comp", &declarations, &expressions.fill(&body, 1));
        agrees(&sandbox, "comp", "--data 0.0=-123456,77,0x7f00ff01,0.3,-1.7,2.9");
    }
}

#[test]
fn on_pictures() {
    let declarations = format!(
        "{COLOUR} {FUNCTIONS}
        layout(location = 0) in vec3 xs; layout(location = 1) flat in ivec3 ns;
        layout(binding = 0) uniform sampler2D flat_image; layout(binding = 1) uniform samplerCube cube;
        layout(binding = 2) uniform sampler2DShadow depths;"
    );
    let reds = [
        "texture(flat_image, xs.xy * 1.5).y + texelFetch(flat_image, ivec2(n & 15, 3), 0).x",
        "texture(cube, vec3(xs.x - 0.4, n % 2 * 8 - 4, xs.y + 0.2).yxz).x",
        "texture(cube, vec3(xs.x - 0.4, xs.y + 0.2, n % 2 * 8 - 4)).y - texture(cube, vec3(xs.x, n % 2 * 8 - 4, xs.y)).z",
        "texture(depths, xs)",
        "dFdx(xs.x * xs.y) * 9.0 + fwidth(x)",
    ];

    for seed in seeds() {
        let mut expressions = Expressions(Xoshiro256PlusPlus::seed_from_u64(seed));

        for red in reds {
            let body = format!(
                "int n = int(gl_FragCoord.x) + 3 * int(gl_FragCoord.y); float x = gl_FragCoord.x * 0.07;
                if (n == 9) demote; colour = vec4({red}, $f * 0.2, $v.x * 0.2, float($u & 255u) / 255.0);"
            );
            agrees(
                &shader("frag", &declarations, &expressions.fill(&body, 2)),
                "frag",
                "--size 13x9",
            );
        }
    }
}

#[test]
fn on_triangles_with_perspective_clipping_depth_and_blending() {
    let sandbox = Sandbox::new();

    for seed in seeds() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut corner = || {
            let [x, y, z, w] = [-1.5..1.5, -1.5..1.5, -0.2..1.0, -0.2..2.0]
                .map(|range| random.random_range::<f32, _>(range));
            format!("{x:.3} {y:.3} {z:.3} {w:.3}\n")
        };
        let corners: String = (0..12).map(|_| corner()).collect();

        let script = format!(
            "#!amber
            SHADER vertex place GLSL\n#version 450
            layout(location = 0) in vec4 position; layout(location = 0) out vec4 shade;
            void main() {{ gl_Position = position; shade = vec4(position.xy * 0.3 + 0.5, gl_VertexIndex % 3, 0.6); }}\nEND
            SHADER fragment paint GLSL\n#version 450
            layout(location = 0) in vec4 shade; layout(location = 0) out vec4 colour;
            void main() {{ colour = gl_FrontFacing ? shade : shade.zyxw; }}\nEND
            BUFFER corners DATA_TYPE vec4<float> DATA\n{corners}END
            BUFFER picture FORMAT B8G8R8A8_UNORM\nBUFFER depths FORMAT D32_SFLOAT
            PIPELINE graphics p\nATTACH place\nATTACH paint\nVERTEX_DATA corners LOCATION 0\nFRAMEBUFFER_SIZE 48 32
            BIND BUFFER picture AS color LOCATION 0\nBIND BUFFER depths AS depth_stencil
            DEPTH\nTEST on\nWRITE on\nCOMPARE_OP less\nEND
            BLEND\nSRC_COLOR_FACTOR src_alpha\nDST_COLOR_FACTOR one_minus_src_alpha\nCOLOR_OP add\nEND\nEND
            CLEAR_DEPTH p 1.0\nCLEAR p\nRUN p DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 12\n"
        );
        sandbox.write("case.amber", &script);

        let run = compared(&sandbox, "case.amber", "");
        assert!(run.status.success(), "{}\n{script}", run.stderr);
    }
}
