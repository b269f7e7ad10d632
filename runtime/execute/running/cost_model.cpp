#include "runtime/execute/running/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tp::execute {
namespace {

/// Room for the stamps of a few frames in flight.
constexpr size_t kFramesInFlight = 4;

/// The weight that earlier measurements keep at each new one.
constexpr double kMemory = 0.7;

/// A measurement counts as at most this many times the prediction: one preemption should not slow many frames.
constexpr double kLargestSurprise = 2;

/// Every frame is timed while recent measurements are off their predictions by more than this factor.
constexpr double kLargestDrift = 1.2;
constexpr double kDriftMemory = 0.9;

double port_bytes(const std::vector<compile::Port>& ports) {
    int64_t bytes = 0;
    for (const compile::Port& port : ports) bytes += port.in_place ? 0 : port.bytes();
    return static_cast<double>(bytes);
}

}  // namespace

CostModel::CostModel(const compile::Plan& plan) {
    const kernels::Tuning& tuning = plan.request.device.tuning;
    overhead_ = tuning.dispatch_ns;
    timed_share_ = tuning.timed_share;
    for (const graph::Pass& pass : plan.graph.passes) {
        const compile::PassNote& note = plan.notes[pass.tag];
        const double time =
            static_cast<double>(std::max(note.multiply_adds, note.operations)) / tuning.multiply_adds_per_ns +
            static_cast<double>(note.bytes) / tuning.bytes_per_ns;
        const auto items = static_cast<double>(pass.items());
        if (note.dwindles) dwindling_.push_back({steps_.size(), pass.launch.period, time / items});
        steps_.push_back({time, items, std::max<int64_t>(tuning.slice_items / pass.launch.team, 1)});
    }
    steps_.push_back({port_bytes(plan.inputs) / tuning.bytes_per_ns, 1});
    steps_.push_back({port_bytes(plan.outputs) / tuning.bytes_per_ns, 1});
    shares_.assign(steps_.size(), 1);
}

void CostModel::resize(const compile::Plan& plan, const ir::Lengths& lengths) {
    for (size_t i = 0; i < plan.graph.passes.size(); ++i) {
        const graph::Pass& pass = plan.graph.passes[i];
        steps_[i].idle = plan.work(pass, lengths).items == 0;
        // An item costs a few steps however short its loop is.
        constexpr double kFixedSteps = 2;
        shares_[i] = (static_cast<double>(lengths(plan.sizings[pass.kernel].depth)) + kFixedSteps) /
                     (static_cast<double>(plan.notes[pass.tag].depth) + kFixedSteps);
    }
}

double CostModel::predict(size_t step, int64_t items) const {
    return overhead_ + item_time(step) * static_cast<double>(items);
}

int64_t CostModel::affordable(size_t step, int64_t ahead, double time) const {
    if (predict(step, ahead) <= time) return ahead;
    // A slice that is mostly overhead wastes more than it gains.
    if (time < 4 * overhead_) return 0;
    const double items = (time - overhead_) / item_time(step);
    return static_cast<int64_t>(items) / slice(step) * slice(step);
}

int64_t CostModel::most_in_dispatch(size_t pass) const {
    const double items = std::min(kLongestSubmission / item_time(pass), double{INT32_MAX});
    return std::max<int64_t>(static_cast<int64_t>(items) / slice(pass), 1) * slice(pass);
}

void CostModel::begin_run() {
    ++run_;
    for (Dwindling& pass : dwindling_) {
        steps_[pass.step] = {pass.worst, 1, slice(pass.step)};
        pass.time = 0;
        pass.items = 0;
    }
}

// The step never counts as measured, so every frame is timed.
void CostModel::learn_dwindling(Dwindling& pass, const Stamp& stamp, double time) {
    const double work = std::max({time - overhead_, time / 8, 1.0});
    pass.worst = std::clamp(work / static_cast<double>(stamp.items), pass.worst, kLargestSurprise * pass.worst);
    if (stamp.run != run_) return;
    pass.time += work;
    pass.items += stamp.items;
    if (pass.items < pass.period) return;
    steps_[pass.step] = {pass.time, static_cast<double>(pass.items - pass.items % pass.period), slice(pass.step)};
    pass.time = 0;
    pass.items = 0;
}

void CostModel::learn(const Stamp& stamp, double time) {
    const size_t index = stamp.step;
    const int64_t items = stamp.items;
    if (const auto pass = std::ranges::find(dwindling_, index, &Dwindling::step); pass != dwindling_.end())
        return learn_dwindling(*pass, stamp, time);
    Step& step = steps_[index];
    const double work = static_cast<double>(items) * stamp.share;
    const double predicted = overhead_ + step.time / step.items * work;
    if (step.measured) time = std::min(time, kLargestSurprise * predicted);
    recently_measured_ = recently_measured_ * kDriftMemory + time;
    recently_predicted_ = recently_predicted_ * kDriftMemory + predicted;
    const double kept = step.measured ? kMemory : 0;
    step = {step.time * kept + std::max({time - overhead_, time / 8, 1.0}), step.items * kept + work, step.slice, true};
}

void CostModel::begin_frame(graph::Queue& queue) {
    // The ring then stays empty, and the first guesses stand.
    if (!gl::Timestamp::is_native(queue.state())) return;
    if (ring_.empty()) {
        std::vector<Stamp> stamps;
        while (stamps.size() < kFramesInFlight * (steps_.size() + 8)) stamps.push_back({gl::Timestamp(queue.state())});
        ring_ = std::move(stamps);
    }
    for (; pending_ > 0; --pending_, oldest_ = (oldest_ + 1) % ring_.size()) {
        const Stamp& stamp = ring_[oldest_];
        const std::optional<uint64_t> now = stamp.timestamp.read(queue.state(), false);
        if (!now) break;
        if (stamp.items > 0 && *now > previous_) learn(stamp, static_cast<double>(*now - previous_));
        previous_ = *now;
    }
    const bool settled = std::ranges::all_of(steps_, [](const Step& step) { return step.measured || step.idle; }) &&
                         std::max(recently_measured_, recently_predicted_) <
                             kLargestDrift * std::min(recently_measured_, recently_predicted_);
    // The phase moves by the golden ratio, so the timed frames never keep in step with the length of a run, and every
    // pass gets timed.
    phase_ = std::fmod(phase_ + std::numbers::phi, 1);
    untimed_ = settled && phase_ >= timed_share_;
    issued(queue, 0, 0);
}

void CostModel::issued(graph::Queue& queue, size_t step, int64_t items) {
    untimed_ = untimed_ || pending_ == ring_.size();
    if (untimed_) return;
    Stamp& stamp = ring_[(oldest_ + pending_++) % ring_.size()];
    stamp.step = step;
    stamp.items = items;
    stamp.run = run_;
    stamp.share = shares_[step];
    stamp.timestamp.insert(queue.state());
}

}  // namespace tp::execute
