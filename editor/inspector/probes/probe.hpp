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
    /// The heaviest, which the rest were fused into, or -1. The pass's time counts for it.
    std::vector<int> operator_of_pass;
    std::vector<double> operator_ms;
    std::vector<int> tensor_of_resource;
    std::vector<int> resource_of_tensor;
    /// Negative until measured.
    double total_ms = -1;
};

/// The CPU evaluator for these inputs. Throws tensorpass::Error.
std::shared_ptr<tp_reference> make_reference(const tp_model_view& model, std::span<const tp_array> inputs);

/// All that the panels know of a running model. It only ever copies the live instance's inputs: plans, times, steps
/// and values come from mirrors.
class Probe {
public:
    /// With a zero handle, only weights can be read.
    Probe(tp_instance live, Catalogue& catalogue);

    /// The live instance's inputs have changed.
    void refresh();

    /// Does a frame's work toward what was asked for since the last call.
    void update(float budget_ms);

    struct Answer {
        /// The latest, which may be from earlier inputs while a run is under way.
        std::shared_ptr<const Reading> reading;
        /// Why there is none.
        std::string reason;
    };
    /// Ask in every frame in which the tensor is shown.
    Answer read(int tensor);

    /// Times each pass, as soon as the plan is ready. That waits for one whole run.
    void measure() { measuring_ = true; }
    /// Does so for each new plan that is cheap.
    bool measures_unasked = false;

    /// Runs one more pass, starting a run if none is paused.
    void step() { ++steps_due_; }
    void stop_stepping();
    /// The passes that the paused run has behind it, or -1.
    int steps_done() const { return steps_done_; }

    /// Known once there is a plan. In a model that runs in segments, only a run tells for sure.
    bool may_have_values(int tensor) const;

    const PlanFacts& plan() const { return plan_; }
    tp_instance live() const { return live_; }
    bool can_run() const { return live_.id != 0; }
    bool busy() const;
    /// What it is busy with.
    std::string activity() const;
    const std::string& failure() const { return failure_; }
    /// The live instance now runs another model.
    bool stale() const { return stale_; }

private:
    void update_plan();
    void adopt_plan(uint32_t flags);
    void update_steps();
    void update_values(float budget_ms);
    bool is_current(int tensor) const;
    bool awaits_step(int tensor) const;

    tp_instance live_;
    Catalogue& catalogue_;
    /// Planned as the live instance is, with no pins.
    std::optional<Mirror> twin_;
    std::optional<Mirror> reader_;
    PlanFacts plan_;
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
    int twin_generation_ = 0;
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
