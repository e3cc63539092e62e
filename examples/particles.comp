// The source of particles.spv: glslangValidator -V particles.comp -o particles.spv
#version 450
layout(local_size_x = 64) in;

struct Particle {
    vec4 position; // w is the mass
    vec4 velocity;
};

layout(set = 0, binding = 0, std430) buffer Particles { Particle particles[]; };
layout(set = 0, binding = 1, std430) buffer Energies { float energies[]; };
layout(push_constant) uniform Step {
    uint count;
    float time;
    float softening;
} step;

vec3 pull(vec4 self, vec4 other) {
    vec3 offset = other.xyz - self.xyz;
    float squared = dot(offset, offset) + step.softening;
    return offset * (other.w / (squared * sqrt(squared)));
}

vec3 bounce(vec3 position, vec3 velocity) {
    for (int axis = 0; axis < 3; axis++) {
        if (abs(position[axis]) > 1.0) {
            velocity[axis] *= -0.9;
        }
    }
    return velocity;
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= step.count) {
        return;
    }
    Particle self = particles[index];
    vec3 force = vec3(0.0);
    for (uint other = 0u; other < step.count; other++) {
        if (other != index) {
            force += pull(self.position, particles[other].position);
        }
    }
    vec3 velocity = bounce(self.position.xyz, self.velocity.xyz + force * step.time);
    particles[index].velocity.xyz = velocity;
    energies[index] = 0.5 * self.position.w * dot(velocity, velocity);
}
