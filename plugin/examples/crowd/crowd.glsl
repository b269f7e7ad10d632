// Every shader of the crowd example; main.cpp defines one of the names below to choose a stage.
const vec2 FIELD = vec2(8, 4.5);  // Half the field's width and height.
const int OBSTACLES = 7;

layout(location = 0) uniform uint count;
layout(location = 1) uniform float time_step;
layout(location = 2) uniform vec3 obstacles[OBSTACLES];  // The centre and radius of each obstacle.

#if defined(OBSERVE) || defined(MOVE)
layout(local_size_x = 64) in;
struct Agent {
    vec2 position, velocity, goal;
};
layout(std430, binding = 0) buffer Agents { Agent agents[]; };
layout(std430, binding = 1) buffer Observations { float observations[][10]; };
layout(std430, binding = 2) buffer Actions { vec2 actions[]; };
#endif

#ifdef OBSERVE
vec2 in_sight(vec2 offset) {
    return offset * (4 / max(length(offset), 4));
}

float gap(vec3 disc) {
    return length(disc.xy) - disc.z;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;
    Agent agent = agents[i];
    vec3 first = vec3(1000, 0, 0), second = first;
    for (int k = 0; k < OBSTACLES; ++k) {
        vec3 disc = obstacles[k] - vec3(agent.position, 0);
        if (gap(disc) < gap(first)) {
            second = first;
            first = disc;
        } else if (gap(disc) < gap(second)) {
            second = disc;
        }
    }
    vec2 goal = in_sight(agent.goal - agent.position), a = in_sight(first.xy), b = in_sight(second.xy);
    observations[i] = float[](goal.x, goal.y, agent.velocity.x, agent.velocity.y, a.x, a.y, first.z, b.x, b.y, second.z);
}
#endif

#ifdef MOVE
// Moves the agents by the physics that the policy was trained on. There are no collisions: only the policy avoids
// obstacles.
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count) return;
    agents[i].velocity += (8 * actions[i] - 2 * agents[i].velocity) * time_step;
    agents[i].position += agents[i].velocity * time_step;
}
#endif

#ifdef FIELD_VERTEX
out vec2 place;

void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1);
    place = gl_Position.xy * FIELD;
}
#endif

#ifdef FIELD_FRAGMENT
in vec2 place;
out vec4 pixel;

void main() {
    float gap = 1000;
    for (int k = 0; k < OBSTACLES; ++k) gap = min(gap, distance(place, obstacles[k].xy) - obstacles[k].z);
    float inside = clamp(0.5 - gap / fwidth(place.y), 0, 1);
    pixel = vec4(mix(vec3(0.04, 0.05, 0.08), vec3(0.2, 0.24, 0.32), inside), 1);
}
#endif

#ifdef AGENT_VERTEX
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 velocity;
layout(location = 2) in vec2 goal;
layout(location = 3) in vec2 action;  // This attribute reads the model's output buffer directly.
out vec3 colour;

// Draws an arrowhead that points along the velocity. It gets whiter the harder the policy steers.
void main() {
    const vec2 CORNERS[] = {vec2(0.08, 0), vec2(-0.05, 0.03), vec2(-0.05, -0.03)};
    vec2 ahead = normalize(velocity + vec2(1e-6, 0)), left = vec2(-ahead.y, ahead.x);
    gl_Position = vec4((position + mat2(ahead, left) * CORNERS[gl_VertexID]) / FIELD, 0, 1);
    colour = mix(goal.x > 0 ? vec3(1, 0.5, 0.15) : vec3(0.15, 0.7, 1), vec3(1), 0.8 * abs(dot(action, left)));
}
#endif

#ifdef AGENT_FRAGMENT
in vec3 colour;
out vec4 pixel;

void main() {
    pixel = vec4(colour, 1);
}
#endif
