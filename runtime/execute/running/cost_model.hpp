#pragma once

#include "runtime/compile/plan.hpp"
#include "runtime/graph/queue.hpp"

namespace tp::execute {

/// Windows resets a GPU that is busy with one submission for two seconds. No dispatch, and no series of them without a
/// flush, is predicted to take longer than this many nanoseconds, which leaves a factor of 40 for a wrong prediction.
constexpr double kLongestSubmission = 50e6;

/// What a plan's steps cost on the GPU, in nanoseconds: guessed at first, then learned from timestamps that are polled
/// and never waited for. The steps are the passes, then taking the inputs, then publishing the outputs; the last two
/// have one item each.
class CostModel {
public:
    explicit CostModel(const compile::Plan& plan);

    /// Follows the lengths of the next run, on which the cost of an item may depend.
    void resize(const compile::Plan& plan, const ir::Lengths& lengths);

    size_t input_step() const { return steps_.size() - 2; }
    size_t output_step() const { return steps_.size() - 1; }

    double predict(size_t step, int64_t items) const;

    /// How many of `ahead` items fit in `time`: all, or a whole number of slices, which may be none.
    int64_t affordable(size_t step, int64_t ahead, double time) const;
    int64_t slice(size_t step) const { return steps_[step].slice; }

    /// The most items of a pass that one dispatch may have, so that it ends within kLongestSubmission.
    int64_t most_in_dispatch(size_t pass) const;

    /// Goes back to the worst case for passes whose work depends on the data.
    void begin_run();

    /// Learns from the timestamps that have arrived, and starts timing a frame's work.
    void begin_frame(graph::Queue& queue);

    /// Times what was issued since begin_frame() or the last call.
    void issued(graph::Queue& queue, size_t step, int64_t items);

private:
    /// The time that a step took for a number of items. Both are sums that decay, so long slices count for more than
    /// short ones, and recent ones for more than old ones.
    struct Step {
        double time = 0;
        double items = 0;
        /// The fewest items that are worth a dispatch.
        int64_t slice = 1;
        bool measured = false;
        /// It has no items at the present lengths.
        bool idle = false;
    };

    /// A pass whose work dwindles (see PassNote), such as NonMaxSuppression. Earlier runs say nothing of its cost,
    /// since the next picture may be full of boxes. So each run starts from the worst case, and then takes the cost of
    /// its own latest period of items, which the later ones cannot exceed.
    struct Dwindling {
        size_t step = 0;
        int64_t period = 0;
        /// The time of one item in the worst case.
        double worst = 0;
        /// What has been measured since the step's cost was last set.
        double time = 0;
        int64_t items = 0;
    };

    struct Stamp {
        gl::Timestamp timestamp;
        size_t step = 0;
        /// This is 0 for the timestamp at the start of a frame.
        int64_t items = 0;
        uint64_t run = 0;
        double share = 1;
    };

    double item_time(size_t step) const { return steps_[step].time / steps_[step].items * shares_[step]; }
    void learn(const Stamp& stamp, double time);
    void learn_dwindling(Dwindling& pass, const Stamp& stamp, double time);

    double overhead_;
    std::vector<Step> steps_;
    /// For each step, the share of an item's greatest cost that it has at the present lengths.
    std::vector<double> shares_;
    std::vector<Dwindling> dwindling_;
    uint64_t run_ = 0;
    std::vector<Stamp> ring_;
    size_t oldest_ = 0;
    size_t pending_ = 0;
    uint64_t previous_ = 0;
    /// The rest of this frame gets no timestamps, because it is not one of the timed frames or the ring is full.
    bool untimed_ = false;
    double timed_share_ = 1;
    double phase_ = 0;
    double recently_measured_ = 0;
    double recently_predicted_ = 0;
};

}  // namespace tp::execute
