#version 450
#extension GL_ARB_gpu_shader_int64 : require

layout(constant_id = 0) const int LIGHTS = 2;

struct Light { vec3 direction; float power; mat2 twist; };

layout(location = 0) in vec2 uv;
layout(location = 1) flat in int kind;
layout(location = 0) out mediump vec4 colour;
layout(binding = 0) uniform Scene { Light lights[4]; uint64_t frame; } scene;
layout(binding = 1) uniform texture2D albedo;
layout(binding = 2) uniform sampler nearest;
layout(push_constant) uniform Tint { vec4 value; } tint;

float weight = 0.5;

float shade(Light light, vec3 normal, out bool lit) {
  float amount = dot(light.direction, normal);
  lit = amount > 0.0;
  if (!lit) return 0.0;
  return amount * light.power * (light.twist * uv).x;
}

void fade() { weight *= 0.5; }

void main() {
  mediump vec4 base = textureOffset(sampler2D(albedo, nearest), uv, ivec2(1, 0));
  if (base.a < 0.1) discard;
  float total = 0.0;
  for (int i = 0; i < LIGHTS; i++) {
    bool lit;
    float amount = shade(scene.lights[i], normalize(vec3(dFdx(uv), 1.0)), lit);
    if (!lit) continue;
    do { total += amount; fade(); } while (weight > 0.2 && total < 1.0);
    if (total > 4.0) break;
  }
  switch (kind) {
    case 0: total += float(scene.frame & 3ul);
    case 1: base.rg = base.gr; break;
    default: base *= vec4(1.0, 2.0, 3.0, 4.0);
  }
  colour = total > 1.0 ? base : mix(base, tint.value, total);
}
