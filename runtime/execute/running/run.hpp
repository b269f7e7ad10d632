#pragma once

#include "runtime/execute/preparing/executable.hpp"
#include "runtime/execute/running/segments.hpp"
#include "runtime/execute/state/states.hpp"

namespace tp::execute {

/// Issues an instance's runs, one after another. It keeps the executable and bindings that a run began with. So a run
/// can pause while the host changes them, and can be repeated while a new plan is not ready.
class Run {
public:
    Run(Context& context, const std::shared_ptr<ModelSource>& source, States& states)
        : context_(context), states_(states), segments_(context, source) {
        context.memory().add_instance();
    }
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() {
        cancel();
        context_.memory().remove_instance();
    }

    /// Sets what later runs use. No run may be paused. Without `keeps_state`, they leave the state as it is.
    void load(std::shared_ptr<Executable> executable, const compile::RunSizes& sizes,
              const std::vector<Binding>& bindings, int64_t rows, bool keeps_state);
    bool loaded() const { return executable_ != nullptr; }
    void rebind(size_t port, const Binding& binding) { bindings_[port] = binding; }
    void rebind_count(size_t port, const graph::Attachment& count) { bindings_[port].count = count; }
    void unload();
    /// False if the host has deleted or resized an object that the loaded run still has to use.
    bool bindings_intact() const;

    /// What load() was given.
    struct Setup {
        std::shared_ptr<Executable> executable;
        compile::RunSizes sizes;
        std::vector<Binding> bindings;
        int64_t rows = 0;
    };
    Setup setup() const { return {executable_, sizes_, bindings_, rows_}; }

    /// Seeds the random operators, from the next run on.
    void set_seed(uint64_t seed);

    bool paused() const { return segment_ != nullptr; }
    /// The segment that the paused run is in.
    Executable& executable() const { return *segment_; }
    Segments& segments() { return segments_; }
    const Segments& segments() const { return segments_; }
    bool uses(const Executable* executable) const { return executable_.get() == executable; }
    bool has_sizes(const compile::RunSizes& sizes) const { return sizes_.lengths == sizes.lengths; }
    uint64_t finished_runs() const { return finished_; }
    float progress() const;

    /// Issues a whole run, or the rest of a paused one. Between segments it waits.
    void complete();

    /// What a call of advance() issued.
    struct Spent {
        double predicted_ns = 0;
        uint32_t slices = 0;
    };

    /// Begins or continues a run, for as long as the predicted cost stays within the budget, and for at least one
    /// slice. It returns early where the next segment waits for a readback, or for a plan unless `blocks`.
    Spent advance(double budget_ns, bool blocks);

    /// Begins or continues a run up to the end of the next pass. After the last pass, it writes the outputs.
    void advance_pass();
    size_t passes_done() const { return cursor_.pass; }

    void cancel();

    /// Issues a whole run and waits for it. Gives the GPU time of each pass of the first segment, in milliseconds.
    std::vector<double> complete_timed();

    /// An output of the last finished run, by its port; null if there is none in a buffer.
    const DeviceTensor* result(size_t port) const;
    void forget_result(size_t port);
    /// Makes a result row-major, if it is a cache that has room for more. Gives what result() does.
    const DeviceTensor* packed_result(size_t port);

    /// See States::Release.
    void release_state(graph::Queue& queue, size_t input, size_t output, bool changes);
    /// Whether the last run changed the shape of some state. Such a run must not be repeated.
    bool resized_state() const { return resized_state_; }

private:
    void begin(graph::Queue& queue, bool staged);
    void begin_segment(graph::Queue& queue, std::shared_ptr<Executable> segment);
    bool next_segment(graph::Queue& queue, Segments::Wait wait);
    void release_arenas();
    /// Issues the next dispatch, within kLongestSubmission, and gives the number of its items.
    int64_t dispatch(graph::Queue& queue, int64_t at_most = INT64_MAX);
    void run_to_end(graph::Queue& queue);
    void publish_count(graph::Queue& queue, size_t output, DeviceTensor& result);
    /// See DeviceTensor::live_rows.
    std::optional<int64_t> live_rows(const compile::Form& result, const compile::Port& port) const;
    void finish(graph::Queue& queue);
    const std::vector<Binding>& segment_bindings() const {
        return segment_ == executable_ ? bindings_ : segments_.bindings();
    }
    bool in_last_segment() const { return !segment_->plan().stop; }

    Context& context_;
    States& states_;
    std::shared_ptr<Executable> executable_;
    compile::RunSizes sizes_;
    std::vector<Binding> bindings_;
    int64_t rows_ = 0;
    bool keeps_state_ = true;
    bool resized_state_ = false;
    /// For each port, whether its result is a cache that grows. The host may change that along with the state.
    std::vector<bool> grows_;
    Segments segments_;
    std::shared_ptr<Executable> segment_;
    uint32_t segments_begun_ = 0;
    bool staged_ = false;
    Arenas* arenas_ = nullptr;
    graph::Cursor cursor_;
    /// The predicted time of the dispatches since the last flush that we know of.
    double unflushed_ns_ = 0;
    uint64_t finished_ = 0;
    uint64_t seed_ = 0;
    uint32_t begun_since_seed_ = 0;
    /// The seed and number that the paused run began with.
    std::pair<uint64_t, uint32_t> key_;
    std::vector<DeviceTensor> results_;
    /// For each counted output, the buffer in which its result keeps the count.
    std::vector<SharedBuffer> counts_;
};

}  // namespace tp::execute
