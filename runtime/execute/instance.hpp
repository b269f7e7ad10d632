#pragma once

#include "runtime/compile/report.hpp"
#include "runtime/execute/bindings/image_upload.hpp"
#include "runtime/execute/preparing/planner.hpp"
#include "runtime/execute/running/readback.hpp"
#include "runtime/execute/running/run.hpp"

namespace tp::execute {

/// One use of a model: its ports, its state, its plans and its runs. Only the GL thread may use it. A function that
/// returns false or null does so because no plan is ready, which happens only in the modes that prepare in the
/// background.
class Instance {
public:
    Instance(Context& context, const std::shared_ptr<ModelSource>& source);

    const std::shared_ptr<ModelSource>& source() const { return source_; }
    const Model& model() const { return planner_.model(); }
    Ports& ports() { return ports_; }
    States& states() { return states_; }
    Planner& planner() { return planner_; }
    const Run& run() const { return run_; }

    /// Changes how plans are made, and drops any paused run.
    void configure(const compile::Options& options, const kernels::Tuning& tuning);

    /// Gives the plan for the present shapes and bindings. It blocks for that in any mode.
    const Executable& plan();
    /// Gives that plan, followed by the later segments of the last run if that run began with it.
    std::vector<compile::Segment> segments();
    /// Gives an output's type and shape. For a model that runs in segments they are as the last run left them, and the
    /// type is Undefined before the first run.
    const compile::Form* output(size_t port);
    /// Gives the buffer that an output goes to, and makes it if it is ours.
    std::optional<graph::Attachment> output_buffer(size_t port);

    /// Takes the types and the parts of a tensor that tp_instance_write does.
    void write(size_t input, ElementType type, std::span<const std::byte> bytes);
    /// Uploads a frame, and binds it as the request's convention and flags say.
    void write_image(size_t input, const Frame& frame, const TextureRequest& request);
    /// Binds a frame that is on the GPU already, in the same way.
    void bind_image(size_t input, const UploadedFrame& frame, TextureRequest request);
    /// The frame that was last written to an input. Refuses an input that has had none.
    const UploadedFrame& image(size_t input) const;

    /// Call this after the host has bound a port anew, since its last result may be gone.
    void rebound(size_t port);

    /// Copies an output of the last finished run to the host, and waits for it.
    ReadResult read(size_t output, ElementType type, std::span<std::byte> bytes);
    bool request_readback(size_t port);
    std::optional<ReadResult> poll_readback(size_t port, ElementType type, std::span<std::byte> bytes);
    void bind_count(size_t output, gl::Name buffer, uint64_t offset);

    void bind_length(std::string_view symbol, gl::Name buffer, uint64_t offset);

    /// Sets how many rows of the batch later runs compute. With no value, they compute all.
    void set_rows(std::optional<int64_t> rows);

    /// Makes this a mirror of `other`, an instance of the same model. A mirror's runs read the other's inputs and state
    /// as they are now, and change neither. The inspector uses one to look inside a game's model.
    void mirror_inputs(const Instance& other);
    /// A mirror never blocks for a plan. It is prepared only when its owner asks, since the game may have deleted the
    /// objects that it last saw.
    bool is_mirror() const { return is_mirror_; }
    bool blocks() const { return context_.mode() == PrepareMode::Blocking && !is_mirror_; }

    /// True while a run would not use the present shapes, bindings and model. Once it is false, nothing that the host
    /// has unbound will be used again.
    bool outdated();

    void prepare();
    /// Frees the plans and buffers that the present shapes do not need.
    void trim();
    /// Does one step of preparing a plan, or of the segment that a paused run waits for.
    Progress update();
    bool enqueue();
    bool advance(double budget_ms);
    bool advance_pass();
    void set_seed(uint64_t seed) { run_.set_seed(seed); }
    void cancel();
    std::vector<double> run_timed();

    /// What the last advance() issued.
    const Run::Spent& spent() const { return spent_; }

private:
    /// Checks the ports against the plan, and makes the buffers that they lack.
    void fit(Ports& ports, const compile::Plan& plan, const compile::RunSizes& sizes);
    /// The same for the current executable. If no run is paused, it also lays out the state for it.
    void make_ready(const compile::Plan& plan);
    void require_capacity(int64_t rows) const;
    /// Gives run_ an executable and bindings, unless it is paused. Returns false if there is nothing that could run.
    bool load_run(bool block);
    /// For when the present ports have no executable yet: loads an overtaken request, or else keeps the last run.
    bool load_earlier_run();
    void load_overtaken(Overtaken& overtaken);
    void after_run();
    const DeviceTensor& result(size_t output);

    Context& context_;
    std::shared_ptr<ModelSource> source_;
    Ports ports_;
    States states_;
    Planner planner_;
    Run run_;
    /// The host shows the outputs of its last up-to-date run for as long as it is outdated. If an overtaken request
    /// writes to other objects of the host's, it therefore gets a single run, and this one is loaded again after it.
    std::optional<Run::Setup> shown_;
    Run::Spent spent_;
    std::optional<int64_t> rows_;
    bool is_mirror_ = false;
    /// The plan that the last run began with.
    std::weak_ptr<const compile::Plan> last_plan_;
    std::map<size_t, Readback> readbacks_;
    /// This is a member so that reading state back allocates nothing.
    DeviceTensor state_read_;
    std::map<size_t, ImageUpload> uploads_;
};

}  // namespace tp::execute
