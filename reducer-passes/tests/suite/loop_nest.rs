//! The loop nest, on the shapes that reduction creates.

use reducer_passes::analysis::cfg::LoopIndex;
use reducer_passes::analysis::{BlockIndex, Snapshot};
use reducer_passes::collections::Table;
use reducer_passes::policy::Policy;

use crate::{shorthand, tools};

const KERNEL: &str = "OpCapability Kernel\nOpCapability Addresses
    OpMemoryModel Physical32 OpenCL\nOpEntryPoint Kernel %main \"main\"\n";

/// The loops of a function that is given as one block to a line, inner loops first.
///
/// A line is `NAME -> TARGETS`, or `NAME loop MERGE CONTINUE -> TARGETS`, or `NAME if MERGE ->
/// TARGETS`. The first block is `entry`; `return` and `unreachable` are targets too.
fn loops_of(preamble: &str, function: &str) -> Vec<String> {
    let mut assembly = preamble.to_string();
    let mut names = Table::default();

    for (head, targets) in function.lines().filter_map(|line| line.trim().split_once(" -> ")) {
        let head: Vec<_> = head.split(' ').collect();
        let (&name, merge) = head.split_first().unwrap();

        if !names.is_empty() {
            assembly += &format!("%{name} = OpLabel\n");
        }
        assembly += &merge_instruction(merge);
        assembly += &terminator(targets);
        names.push(name);
    }

    let module = tools::assemble(&shorthand::expand(&assembly));
    tools::validate(&module).unwrap();
    let snapshot = Snapshot::new(module, Policy::default());

    for index in snapshot.loops().all.indices() {
        check_queries_agree(&snapshot, index);
    }
    snapshot
        .loops()
        .inner_first()
        .map(|index| describe(&snapshot, index, &names))
        .collect()
}

fn merge_instruction(words: &[&str]) -> String {
    match words {
        ["loop", merge, target] => format!("OpLoopMerge %{merge} %{target} None\n"),
        ["if", merge] => format!("OpSelectionMerge %{merge} None\n"),
        _ => String::new(),
    }
}

fn terminator(targets: &str) -> String {
    match (targets, targets.split_once(' ')) {
        ("return", _) => "OpReturn\n".into(),
        ("unreachable", _) => "OpUnreachable\n".into(),
        (_, Some((first, second))) => {
            format!("OpBranchConditional %undef_bool %{first} %{second}\n")
        }
        (_, None) => format!("OpBranch %{targets}\n"),
    }
}

fn check_queries_agree(snapshot: &Snapshot, index: LoopIndex) {
    let loops = snapshot.loops();
    let blocks = loops.blocks(index);

    for block in snapshot.blocks().indices() {
        let is_inside = blocks.contains(&block);
        let is_in_child = loops[index].children.iter().any(|&child| loops.contains(child, block));

        assert_eq!(loops.contains(index, block), is_inside);
        assert_eq!(loops.innermost(block) == Some(index), is_inside && !is_in_child);
    }

    if let Some(parent) = loops[index].parent {
        assert!(loops[parent].children.contains(&index));
    }
}

fn describe(snapshot: &Snapshot, index: LoopIndex, names: &Table<BlockIndex, &str>) -> String {
    let loops = snapshot.loops();
    let found = &loops[index];
    let name = |block: Option<BlockIndex>| block.map_or("-", |block| names[block]);
    let blocks: Vec<_> = loops.blocks(index).into_iter().map(|block| names[block]).collect();

    format!(
        "{}: merge {}, continue {}, latch {}, preheader {}, parent {}, depth {}, blocks {}",
        names[found.header],
        name(found.merge),
        name(found.continue_target),
        name(found.latch),
        name(found.preheader),
        name(found.parent.map(|parent| loops[parent].header)),
        found.depth,
        blocks.join(" "),
    )
}

#[test]
fn the_latch_ends_a_continue_construct_of_several_blocks() {
    let function = "
        entry -> h
        h loop m c -> body m
        body -> c
        c if l -> x l
        x -> l
        l -> h
        m -> return";

    let h =
        "h: merge m, continue c, latch l, preheader entry, parent -, depth 1, blocks h body c x l";
    assert_eq!(loops_of("", function), [h]);
}

#[test]
fn a_loop_has_no_preheader_if_its_entrance_forks_or_it_has_two() {
    let forked = "
        entry if end -> h end
        h loop m c -> c m
        c -> h
        m -> end
        end -> return";
    let twice_entered = "
        entry if h -> a b
        a -> h
        b -> h
        h loop m c -> c m
        c -> h
        m -> return";

    let h = "h: merge m, continue c, latch c, preheader -, parent -, depth 1, blocks h c";
    assert_eq!(loops_of("", forked), [h]);
    assert_eq!(loops_of("", twice_entered), [h]);
}

#[test]
fn an_unreachable_predecessor_does_not_cost_the_preheader() {
    let function = "
        entry -> h
        dead -> h
        h loop m c -> c m
        c -> h
        m -> return";

    let h = "h: merge m, continue c, latch c, preheader entry, parent -, depth 1, blocks h c";
    assert_eq!(loops_of("", function), [h]);
}

#[test]
fn a_merge_block_can_head_a_sibling() {
    let function = "
        entry -> a
        a loop b ac -> ac b
        ac -> a
        b loop m bc -> bc m
        bc -> b
        m -> return";

    let b = "b: merge m, continue bc, latch bc, preheader -, parent -, depth 1, blocks b bc";
    let a = "a: merge b, continue ac, latch ac, preheader entry, parent -, depth 1, blocks a ac";
    assert_eq!(loops_of("", function), [b, a]);
}

#[test]
fn a_triple_nest_is_walked_from_the_inside() {
    let function = "
        entry -> a
        a loop am ac -> b
        b loop bm bc -> c bm
        c loop cm cc -> cc cm
        cc -> c
        cm -> bc
        bc -> b
        bm -> ac
        ac -> a am
        am -> return";

    let expected = [
        "c: merge cm, continue cc, latch cc, preheader -, parent b, depth 3, blocks c cc",
        "b: merge bm, continue bc, latch bc, preheader a, parent a, depth 2, blocks b c cc cm bc",
        "a: merge am, continue ac, latch ac, preheader entry, parent -, depth 1, \
         blocks a b c cc cm bc bm ac",
    ];
    assert_eq!(loops_of("", function), expected);
}

#[test]
fn a_header_can_be_its_own_continue_target() {
    let function = "
        entry -> h
        h loop m h -> h m
        m -> return";

    let h = "h: merge m, continue h, latch h, preheader entry, parent -, depth 1, blocks h";
    assert_eq!(loops_of("", function), [h]);
}

#[test]
fn an_unreachable_continue_target_is_in_its_loop_and_an_unreachable_merge_is_not() {
    let function = "
        entry -> h
        h loop m c -> body
        body -> return
        c -> h
        m -> unreachable";

    let h = "h: merge m, continue c, latch c, preheader entry, parent -, depth 1, blocks h body c";
    assert_eq!(loops_of("", function), [h]);
}

#[test]
fn a_kernel_has_natural_loops() {
    let function = "
        entry -> a
        a -> b after
        b -> x y
        x -> b
        y -> b latch
        latch -> a
        after -> s
        s -> s end
        end -> return";

    let expected = [
        "s: merge -, continue -, latch s, preheader after, parent -, depth 1, blocks s",
        "b: merge -, continue -, latch -, preheader -, parent a, depth 2, blocks b x y",
        "a: merge -, continue -, latch latch, preheader entry, parent -, depth 1, \
         blocks a b x y latch",
    ];

    let mut found = loops_of(KERNEL, function);
    found.sort_by(|a, b| b.cmp(a));
    assert_eq!(found, expected);
}

#[test]
fn a_cycle_with_two_entrances_is_no_loop() {
    let function = "
        entry -> a b
        a -> b
        b -> a end
        end -> return";

    assert!(loops_of(KERNEL, function).is_empty());
}
