// Two crowds cross a field of obstacles, steered by the sample policy. Observations, actions and positions never leave
// the GPU: the host decides only who is born and who dies.

#include <imgui.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <tensorpass.hpp>

#include "plugin/demo/samples.hpp"
#include "plugin/examples/common/window.hpp"

namespace {

using namespace tp::example;
namespace demo = tp::demo;

constexpr const char* kGlsl =
#include "crowd.glsl.inc"
    ;

constexpr int kCapacity = 16384;
constexpr float kLifetime = 5.5F;
constexpr float kLongestStep = 0.05F;

// These definitions must match those in crowd.glsl.
constexpr float kHalfWidth = 8;
constexpr float kHalfHeight = 4.5F;
enum Uniform : GLint { kCount, kTimeStep, kObstacles };
struct Agent {
    float position[2], velocity[2], goal[2];
};
struct Disc {
    float x, y, radius;
};
using Obstacles = std::array<Disc, 7>;

demo::Program::Stage stage(GLenum type, const char* name) {
    return {type, {"#version 430 core\n#define ", name, "\n", kGlsl}};
}

/// The agents and their policy. The buffers never change size, and the living agents occupy their first rows.
class Crowd {
public:
    Crowd(const Window& window, const std::string& model)
        : gl_(window.gl()), policy_(tensorpass::Model(tensorpass::Context(window.loader()), model.c_str())) {
        policy_.set_shape("observation", {kCapacity, 10});
        policy_.bind_buffer("observation", observations_.name());
        policy_.bind_buffer("action", {sizeof(tp_buffer_desc), actions_.name(), 0, TP_USE_STORAGE | TP_USE_DRAW});
        policy_.set_rows(kCapacity);
        policy_.prepare();

        gl_.GenVertexArrays(1, &vertex_array_);
        gl_.BindVertexArray(vertex_array_);
        for (GLuint i = 0; i < 4; ++i) {
            if (i < 3) gl_.BindVertexBuffer(i, agents_.name(), sizeof(float[2]) * i, sizeof(Agent));
            if (i == 3) gl_.BindVertexBuffer(i, actions_.name(), 0, sizeof(float[2]));
            gl_.VertexAttribFormat(i, 2, GL_FLOAT, GL_FALSE, 0);
            gl_.VertexBindingDivisor(i, 1);
            gl_.EnableVertexAttribArray(i);
        }
    }
    ~Crowd() { gl_.DeleteVertexArrays(1, &vertex_array_); }

    /// Removes the agents that die and adds new ones. The last agent moves into a dead one's row, and new agents are
    /// appended.
    void renew(float step, int population) {
        gl_.BindBuffer(GL_COPY_WRITE_BUFFER, agents_.name());
        for (size_t row = lives_.size(); row-- > 0;) {
            lives_[row] -= step;
            if (lives_[row] > 0) continue;
            if (const size_t last = lives_.size() - 1; last != row) {
                gl_.CopyBufferSubData(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER, last * sizeof(Agent),
                                      row * sizeof(Agent), sizeof(Agent));
            }
            lives_[row] = lives_.back();
            lives_.pop_back();
            ++deaths_;
        }
        due_ += static_cast<float>(population) * step / kLifetime;
        std::vector<Agent> born(std::min(static_cast<int>(due_), kCapacity - alive()));
        due_ -= std::floor(due_);
        for (Agent& agent : born) {
            const float x = std::copysign(kHalfWidth + 0.3F, noise());
            agent = {{x + 0.2F * noise(), kHalfHeight * noise()}, {}, {-x, kHalfHeight * noise()}};
        }
        gl_.BufferSubData(GL_COPY_WRITE_BUFFER, alive() * sizeof(Agent), born.size() * sizeof(Agent), born.data());
        for (size_t i = 0; i < born.size(); ++i) lives_.push_back(kLifetime + 0.5F * noise());
    }

    void steer(float step, const Obstacles& obstacles) {
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, agents_.name());
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, observations_.name());
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 2, actions_.name());
        observe_.use();
        gl_.Uniform3fv(kObstacles, obstacles.size(), &obstacles[0].x);
        dispatch();

        // Tensorpass issues the barriers on both sides of its run, and leaves our bindings alone.
        policy_.set_rows(alive());
        policy_.enqueue();

        move_.use();
        gl_.Uniform1f(kTimeStep, step);
        dispatch();
        gl_.MemoryBarrier(GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT |
                          GL_SHADER_STORAGE_BARRIER_BIT);
    }

    void draw(const Obstacles& obstacles) const {
        gl_.BindVertexArray(vertex_array_);
        field_.use();
        gl_.Uniform3fv(kObstacles, obstacles.size(), &obstacles[0].x);
        gl_.DrawArrays(GL_TRIANGLES, 0, 3);
        arrows_.use();
        gl_.DrawArraysInstanced(GL_TRIANGLES, 0, 3, alive());
    }

    int alive() const { return static_cast<int>(lives_.size()); }
    long deaths() const { return deaths_; }

private:
    float noise() { return std::uniform_real_distribution<float>(-1, 1)(random_); }

    void dispatch() const {
        gl_.Uniform1ui(kCount, alive());
        gl_.DispatchCompute((alive() + 63) / 64, 1, 1);
    }

    const demo::Gl& gl_;
    demo::Buffer agents_{gl_, kCapacity * sizeof(Agent)};
    demo::Buffer observations_{gl_, kCapacity * sizeof(float[10])};
    demo::Buffer actions_{gl_, kCapacity * sizeof(float[2])};
    demo::Program observe_{gl_, {stage(GL_COMPUTE_SHADER, "OBSERVE")}};
    demo::Program move_{gl_, {stage(GL_COMPUTE_SHADER, "MOVE")}};
    demo::Program field_{gl_, {stage(GL_VERTEX_SHADER, "FIELD_VERTEX"), stage(GL_FRAGMENT_SHADER, "FIELD_FRAGMENT")}};
    demo::Program arrows_{gl_, {stage(GL_VERTEX_SHADER, "AGENT_VERTEX"), stage(GL_FRAGMENT_SHADER, "AGENT_FRAGMENT")}};
    GLuint vertex_array_ = 0;
    tensorpass::Instance policy_;
    /// The seconds that each agent has left.
    std::vector<float> lives_;
    /// The fraction of a birth that earlier frames left over.
    float due_ = 0;
    long deaths_ = 0;
    std::mt19937 random_;
};

void drag_nearest(Obstacles& obstacles) {
    const ImGuiIO& io = ImGui::GetIO();
    if (!ImGui::IsMouseDown(ImGuiMouseButton_Left) || io.WantCaptureMouse || !ImGui::IsMousePosValid()) return;
    const float x = (2 * io.MousePos.x / io.DisplaySize.x - 1) * kHalfWidth;
    const float y = (1 - 2 * io.MousePos.y / io.DisplaySize.y) * kHalfHeight;
    Disc& nearest = *std::ranges::min_element(obstacles, {}, [&](Disc d) { return std::hypot(d.x - x, d.y - y); });
    nearest = {x, y, nearest.radius};
}

void run(const Options& options) {
    Window window(options);
    Crowd crowd(window, options.model);
    demo::GpuTimer timer(window.gl());
    Obstacles obstacles{{{-4.8F, 1.8F, 0.9F},
                         {-4, -1.9F, 1.1F},
                         {-1.2F, 3, 0.6F},
                         {0, 0, 1.3F},
                         {1.4F, -3, 0.7F},
                         {3.6F, 2.2F, 1},
                         {5, -1.3F, 0.8F}}};
    int population = 5000;

    while (window.begin_frame()) {
        const float step = std::min(window.time_step(), kLongestStep);
        drag_nearest(obstacles);
        crowd.renew(step, population);
        timer.measure([&] { crowd.steer(step, obstacles); });
        window.bind();
        crowd.draw(obstacles);

        begin_box("Crowd", {10, ImGui::GetIO().DisplaySize.y - 10}, {0, 1});
        ImGui::Text("%d agents, steered in %.2f ms", crowd.alive(), timer.milliseconds());
        ImGui::SliderInt("Population", &population, 0, kCapacity, "%d", ImGuiSliderFlags_AlwaysClamp);
        ImGui::TextDisabled("Drag to move an obstacle");
        ImGui::End();
        window.end_frame();
    }
    std::printf("%d agents alive, %ld died.\n", crowd.alive(), crowd.deaths());
}

}  // namespace

int main(int argc, char** argv) {
    const Options defaults{.name = "tensorpass-crowd",
                           .summary = "Steers thousands of agents with a trained policy, with no readback.",
                           .model = demo::sample_path("crowd_policy.tpass"),
                           .screenshot_frames = 400};
    return run_example(argc, argv, defaults, run);
}
