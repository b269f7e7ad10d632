#pragma once

#include "runtime/execute/bindings/binding.hpp"
#include "runtime/execute/preparing/preparation.hpp"
#include "runtime/execute/preparing/program_supply.hpp"
#include "runtime/execute/running/cost_model.hpp"

namespace tp::execute {

/// What a step of preparing did: nothing, some quick work, or the slow work of building a program.
enum class Progress : uint8_t { None, Some, Program };

/// A plan with the GL objects that running it takes: weights, programs and staging copies. It gains them a step at a
/// time.
class Executable {
public:
    /// The preparation must have made its plan, but may still be compiling.
    Executable(Context& context, std::shared_ptr<Preparation> preparation);
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;
    ~Executable();

    const std::shared_ptr<const Model>& model() const { return model_; }
    const compile::Plan& plan() const { return *plan_; }
    const std::shared_ptr<const compile::Plan>& shared_plan() const { return plan_; }
    size_t port_count() const { return plan_->inputs.size() + plan_->outputs.size(); }
    const compile::Port& port(size_t index) const { return plan_->port(index); }

    /// Sets the sizes of the next run, which hold until this is called again.
    void resize(const compile::RunSizes& sizes);
    const compile::RunSizes& sizes() const { return sizes_; }

    /// How many of the plan's programs are ready to run.
    size_t programs_ready() const { return ready() ? plan_->graph.programs.size() : programs_set_; }
    bool ready() const { return !preparation_; }

    /// True while the worker thread compiles its programs.
    bool waiting() const;
    /// Tells the worker thread to stop compiling, which leaves the rest to build_step().
    void abandon();

    /// Uploads one tensor of weights, or builds and warms up one pass. True if that took a program which the context
    /// did not have. With `block`, it first starts every missing program, and waits for the one that it needs.
    /// Otherwise it starts at most one, and leaves the pass for a later step if the driver is still compiling its
    /// program.
    bool build_step(graph::Queue& queue, const std::vector<Binding>& bindings, bool block);

    /// The same without `block`, for bindings whose objects the host may have deleted: the warm-up binds copies of ours
    /// in their place.
    bool build_step_on_copies(graph::Queue& queue, std::vector<Binding> bindings);

    /// Points the passes at the bindings. If `staged`, they work on staging copies of ours instead, so that the host
    /// can use its own objects while the run is paused. The outputs of a plan that stops have no bindings, and go to
    /// temporaries.
    void attach(graph::Queue& queue, const std::vector<Binding>& bindings, bool staged);
    /// Points the passes at the memory for their intermediates.
    void attach(const Arenas& arenas);
    /// Fills the staging copies of the inputs.
    void take_inputs(graph::Queue& queue, const std::vector<Binding>& bindings);

    /// Makes a paused run go on with a copy of an input that was Binding::direct until now.
    void stage_input(graph::Queue& queue, const std::vector<Binding>& bindings, size_t input);
    /// Sets the key from which the random operators of the next run draw their numbers. Call it after attach().
    void set_random_key(graph::Queue& queue, uint64_t seed, uint32_t run, uint32_t segment);

    /// Copies the outputs that the passes wrote to staging copies on to their bindings.
    void publish(graph::Queue& queue, const std::vector<Binding>& bindings);

    /// Where the passes find a port's buffer.
    graph::Attachment place(size_t index, const std::vector<Binding>& bindings) const;
    /// The staging copy of a port, or null.
    const SharedBuffer& staged(size_t index) const { return staging_[index].buffer; }
    /// The buffer in which the passes leave the true extent of a counted output, or null.
    const SharedBuffer& count(size_t index) const { return staging_[index].count; }

    /// Gives up the buffer of an output of a plan that stops, for the next segment to read.
    DeviceTensor take_output(size_t output);

    graph::Runner& runner() { return runner_; }
    CostModel& costs() { return costs_; }

private:
    /// Our stand-in for one of the host's textures, and the uniform block that describes the texture to shaders.
    struct TextureStaging {
        SharedTexture picture;
        bool in_use = false;
        SharedBuffer view;
        std::optional<TextureView> uploaded;
    };

    /// The buffers and textures of our own that one port needs.
    struct Staging {
        SharedBuffer buffer;
        SharedBuffer count;
        std::vector<TextureStaging> textures;
    };

    /// True for an output that goes to a later segment, and not to the host.
    bool is_passed_on(size_t port) const { return plan_->stop && port >= plan_->inputs.size(); }
    bool is_staged(size_t index, const std::vector<Binding>& bindings) const;
    void attach_buffer(graph::Queue& queue, const std::vector<Binding>& bindings, size_t index);
    bool build_next(graph::Queue& queue, bool block);
    bool is_written(size_t port, size_t texture) const { return port >= plan_->inputs.size() && texture == 0; }
    void attach_texture(graph::Queue& queue, const std::vector<Binding>& bindings, size_t port_index, size_t index);
    void upload_view(graph::Queue& queue, const Binding& binding, size_t port_index, size_t index);
    void copy_texture(graph::Queue& queue, const TextureBinding& texture, size_t port_index, const OwnTexture& staged,
                      bool outward);
    void copy_staging(graph::Queue& queue, const std::vector<Binding>& bindings, bool outward);

    Context& context_;
    std::shared_ptr<const Model> model_;
    std::shared_ptr<const compile::Plan> plan_;
    std::shared_ptr<Preparation> preparation_;
    /// This is empty once the executable is ready.
    std::optional<ProgramSupply> supply_;
    graph::Runner runner_;
    CostModel costs_;
    std::vector<SharedBuffer> weights_;
    size_t programs_set_ = 0;
    compile::RunSizes sizes_;
    std::vector<Staging> staging_;
    SharedBuffer random_key_;
    bool staged_ = false;
};

}  // namespace tp::execute
