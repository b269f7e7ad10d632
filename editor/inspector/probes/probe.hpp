#pragma once

#include <optional>
#include <set>

#include "../support/task.hpp"
#include "mirror.hpp"

namespace tp::inspector {

/// A plan with its cross-references.
struct PlanFacts {
    std::shared_ptr<const tp_plan_view> view;
    std::span<const tp_pass_view> passes;
    std::span<const tp_resource_view> resources;
    std::vector<std::vector<int>> passes_of_operator;
    /// For each pass, its heaviest operator, into which the others were fused, or -1. The pass's time is credited to
    /// that operator.
    std::vector<int> operator_of_pass;
    std::vector<double> operator_ms;
    std::vector<int> tensor_of_resource;
    std::vector<int> resource_of_tensor;
    /// The time of all passes, which is negative until it has been measured.
    double total_ms = -1;
};

/// Creates the CPU evaluator for these inputs. Throws tensorpass::Error on failure.
std::shared_ptr<tp_reference> make_reference(const tp_model_view& model, std::span<const tp_array> inputs);

/// Gathers what the panels show of a running model. All it does to the live instance is copy its inputs. Plans, times,
/// steps and values come from mirrors.
class Probe {
public:
    /// If `live` is a zero handle, only weights can be read.
    Probe(tp_instance live, Catalogue& catalogue);

    /// Tells the probe that the live instance's inputs have changed.
    void refresh();

    /// Does one frame's work on the requests made since the last call.
    void update(float budget_ms);

    struct Answer {
        /// The latest values. While a run is in progress, they may be from earlier inputs.
        std::shared_ptr<const Reading> reading;
        /// Why there are no values, if `reading` is null.
        std::string reason;
    };
    /// Requests a tensor's values, and returns those that are available. Call it in every frame in which the tensor is
    /// shown.
    Answer read(int tensor);

    /// Times each pass as soon as the plan is ready. Doing so waits for one whole run.
    void measure() { measuring_ = true; }
    /// If set, each new plan that is cheap to run is measured automatically.
    bool measures_unasked = false;

    /// Runs one more pass, starting a run if none is paused.
    void step() { ++steps_due_; }
    void stop_stepping();
    /// Returns the number of passes that the paused run has done, or -1 if no run is paused.
    int steps_done() const { return steps_done_; }

    /// Whether a run can give values for this tensor. That is known once there is a plan, but in a model that runs in
    /// segments only a run can tell for sure.
    bool may_have_values(int tensor) const;

    /// The number of segments that a run goes through, or 0 until that is known. Finding out takes a run, so call this
    /// in every frame in which the answer is shown.
    int segment_count();
    /// Makes plan() another segment. Stepping overrides this.
    void show_segment(int index);
    int shown_segment() const { return shown_segment_; }

    const PlanFacts& plan() const { return plan_; }
    tp_instance live() const { return live_; }
    bool can_run() const { return live_.id != 0; }
    bool busy() const;
    /// Describes the work in progress, for the user.
    std::string activity() const;
    /// Gives the status of the mirror whose programs the panels are waiting for, if there is one.
    std::optional<tp_instance_status> compiling() const;
    const std::string& failure() const { return failure_; }
    /// Whether the live instance has switched to another model.
    bool stale() const { return stale_; }

private:
    void update_plan();
    void adopt_plan(uint32_t flags);
    void update_steps();
    void update_segments(float budget_ms);
    void update_values(float budget_ms);
    bool is_current(int tensor) const;
    bool awaits_step(int tensor) const;

    tp_instance live_;
    Catalogue& catalogue_;
    /// This mirror has no pins, so its plan is the same as the live instance's. `reader_` pins the tensors to read.
    std::optional<Mirror> unpinned_;
    std::optional<Mirror> reader_;
    PlanFacts plan_;
    /// The first segment, and the others once `segments_known_`.
    std::vector<std::shared_ptr<const tp_plan_view>> segments_;
    bool segments_known_ = false;
    bool segments_asked_ = false;
    int shown_segment_ = 0;
    Task<std::vector<tp_array>> shapes_;

    struct Entry {
        std::shared_ptr<const Reading> reading;
        int generation = 0;
    };
    std::map<int, Entry> readings_;
    std::map<int, std::shared_ptr<const Reading>> stepped_;
    std::set<int> asked_;
    /// Counts the refreshes.
    int generation_ = 0;
    int unpinned_generation_ = 0;
    int reader_generation_ = 0;
    bool planning_ = false;
    bool segmented_ = false;
    bool measuring_ = false;
    int steps_due_ = 0;
    int steps_done_ = -1;
    bool stale_ = false;
    std::string failure_;
};

}  // namespace tp::inspector
