#include "runtime/execute/running/run.hpp"

#include <algorithm>
#include <exception>

namespace tp::execute {
namespace {

/// Drops the run if its scope is left by an exception.
class CancelOnFailure {
public:
    explicit CancelOnFailure(Run& run) : run_(run) {}
    ~CancelOnFailure() {
        if (std::uncaught_exceptions() > exceptions_) run_.cancel();
    }

private:
    Run& run_;
    int exceptions_ = std::uncaught_exceptions();
};

}  // namespace

void Run::load(std::shared_ptr<Executable> executable, const compile::RunSizes& sizes,
               const std::vector<Binding>& bindings, int64_t rows, bool keeps_state) {
    sizes_ = sizes;
    bindings_ = bindings;
    executable_ = std::move(executable);
    rows_ = rows;
    keeps_state_ = keeps_state;
}

void Run::unload() {
    cancel();
    executable_.reset();
    for (Binding& binding : bindings_) binding.own.reset();
}

bool Run::bindings_intact() const {
    graph::Queue queue = context_.open_queue();
    const compile::Plan& plan = executable_->plan();
    for (size_t port = 0; port < bindings_.size(); ++port) {
        // A paused run has its own copies of the inputs, and returns only to state and to textures that GL cannot copy.
        const bool uncopyable = std::ranges::any_of(bindings_[port].textures,
                                                    [](const TextureBinding& each) { return each.level.uncopyable; });
        if (port < plan.inputs.size() && paused() && !states_.is_state(port) && !uncopyable) continue;
        if (!describe_change(queue, bindings_[port], bytes_needed(plan, sizes_, port, bindings_[port])).empty())
            return false;
    }
    return true;
}

void Run::set_seed(uint64_t seed) {
    seed_ = seed;
    begun_since_seed_ = 0;
}

void Run::begin(graph::Queue& queue, bool staged) {
    const compile::Plan& plan = executable_->plan();
    executable_->resize(sizes_);
    resized_state_ = false;
    grows_.resize(bindings_.size());
    results_.resize(bindings_.size());
    counts_.resize(bindings_.size());
    if (keeps_state_) states_.begin_run(queue, plan, sizes_, bindings_, results_, staged);
    key_ = {seed_, begun_since_seed_++};
    staged_ = staged;
    segments_begun_ = 0;
    unflushed_ns_ = 0;
    begin_segment(queue, executable_);
}

void Run::begin_segment(graph::Queue& queue, std::shared_ptr<Executable> segment) {
    segment_ = std::move(segment);
    cursor_ = segment_->runner().start();
    segment_->costs().begin_run();
    states_.check(sizes_, segment_->plan(), segment_->sizes());
    // Only the first and the last segment touch the host's objects, so only they need staging copies.
    segment_->attach(queue, segment_bindings(), staged_ && (segment_ == executable_ || in_last_segment()));
    segment_->set_random_key(queue, key_.first, key_.second, segments_begun_++);
    arenas_ = &context_.memory().lease(queue, segment_->plan().graph.arenas);
    segment_->attach(*arenas_);
    segment_->take_inputs(queue, segment_bindings());
}

bool Run::next_segment(graph::Queue& queue, Segments::Wait wait) {
    release_arenas();
    std::shared_ptr<Executable> next = segments_.next(queue, *segment_, *executable_, bindings_, wait);
    if (!next) return false;
    begin_segment(queue, std::move(next));
    return true;
}

void Run::publish_count(graph::Queue& queue, size_t output, DeviceTensor& result) {
    const size_t port = segment_->plan().inputs.size() + output;
    const graph::Attachment& wanted = segment_bindings()[port].count;
    const SharedBuffer& count = segment_->count(port);
    if (!count) result.count.reset();
    if (!count && wanted.name == 0) return;
    if (!count) {
        const auto extent = static_cast<int32_t>(result.shape.empty() ? 1 : result.shape[0]);
        return context_.memory().upload(queue, wanted, std::as_bytes(std::span(&extent, 1)));
    }
    result.count = counts_[output];
    queue.run(graph::Copy{count->attachment(), result.count->attachment(), sizeof(int32_t)});
    if (wanted.name != 0) queue.run(graph::Copy{count->attachment(), wanted, sizeof(int32_t)});
}

std::optional<int64_t> Run::live_rows(const compile::Form& result, const compile::Port& port) const {
    if (!executable_->plan().request.rows || result.shape.empty() || result.counted_axis >= 0) return std::nullopt;
    const Shape& first = sizes_.ports[0].shape;
    if (first.empty() || first[0] != result.shape[0]) return std::nullopt;
    return port.batch_axis == 0 ? std::min(rows_, first[0]) : first[0];
}

void Run::finish(graph::Queue& queue) {
    const compile::Plan& last = segment_->plan();
    const size_t inputs = executable_->plan().inputs.size();
    // Everything that can fail is done before anything that the host could see.
    for (size_t i = 0; i < last.outputs.size(); ++i) {
        results_[inputs + i].shape.reserve(kMaxRank);
        if (segment_->count(last.inputs.size() + i) && !counts_[i])
            counts_[i] = context_.memory().temporary(queue, sizeof(int32_t));
    }
    segment_->publish(queue, segment_bindings());
    gl::Barriers barriers = 0;
    for (size_t i = 0; i < last.outputs.size(); ++i) {
        const Binding& binding = segment_bindings()[last.inputs.size() + i];
        barriers |= binding.barriers;
        DeviceTensor& result = results_[inputs + i];
        static_cast<compile::Form&>(result) = segment_->sizes().ports[last.inputs.size() + i];
        if (!binding.textures.empty()) result.type = ElementType::Undefined;
        result.place = binding.buffer();
        result.own = bindings_[inputs + i].own = binding.own;
        result.stored = {};
        result.live_rows = live_rows(result, last.outputs[i]);
        grows_[inputs + i] = false;
        if (const std::optional<compile::InPlace>& in_place = last.outputs[i].in_place) {
            if (!bindings_[in_place->input].direct) result.own = segment_->staged(in_place->input);
            result.place = result.own->attachment();
            result.stored = Box(result.shape).with(in_place->axis, sizes_.lengths(in_place->stored[in_place->axis]));
            grows_[inputs + i] = !last.inputs[in_place->input].sizes.is(last.outputs[i].sizes);
        }
        publish_count(queue, i, result);
    }
    resized_state_ = keeps_state_ && states_.feed_back(queue, executable_->plan(), sizes_, bindings_, results_, rows_);
    queue.hand_over(barriers);
    ++finished_;
    cancel();
}

void Run::release_state(graph::Queue& queue, size_t input, size_t output, bool changes) {
    if (paused() && segment_ == executable_ && std::exchange(bindings_[input].direct, false))
        segment_->stage_input(queue, bindings_, input);
    // The result is in the state's buffer if the two were swapped, or if it was written in place.
    if (changes && result(output) != nullptr && !grows_[output] && states_.holds(input, results_[output]))
        make_own_copy(queue, context_.memory(), results_[output]);
}

const DeviceTensor* Run::packed_result(size_t port) {
    if (result(port) != nullptr && !is_packed(results_[port])) {
        graph::Queue queue = context_.open_queue();
        make_own_copy(queue, context_.memory(), results_[port]);
    }
    return result(port);
}

void Run::release_arenas() {
    if (arenas_ != nullptr) std::exchange(arenas_, nullptr)->leased = false;
}

void Run::cancel() {
    release_arenas();
    segments_.end();
    segment_.reset();
    cursor_ = {};
}

int64_t Run::dispatch(graph::Queue& queue, int64_t at_most) {
    graph::Runner& runner = segment_->runner();
    const CostModel& costs = segment_->costs();
    const int64_t items = std::min({at_most, runner.items_ahead(cursor_), costs.most_in_dispatch(cursor_.pass)});
    const double time = costs.predict(cursor_.pass, items);
    if (unflushed_ns_ + time > kLongestSubmission) {
        queue.flush();
        unflushed_ns_ = 0;
    }
    unflushed_ns_ += time;
    runner.step(queue, cursor_, items);
    return items;
}

void Run::run_to_end(graph::Queue& queue) {
    do {
        while (!segment_->runner().finished(cursor_)) dispatch(queue);
    } while (!in_last_segment() && next_segment(queue, Segments::Wait::Readbacks));
    finish(queue);
}

void Run::complete() {
    graph::Queue queue = context_.open_queue();
    const CancelOnFailure dropper(*this);
    const gl::DebugGroup group(queue.state(), "Tensorpass");
    if (!paused()) begin(queue, false);
    run_to_end(queue);
}

Run::Spent Run::advance(double budget_ns, bool blocks) {
    graph::Queue queue = context_.open_queue();
    const CancelOnFailure dropper(*this);
    const gl::DebugGroup group(queue.state(), "Tensorpass");
    Spent spent;
    unflushed_ns_ = 0;
    CostModel* costs = &(paused() ? segment_ : executable_)->costs();
    const auto account = [&](size_t step, int64_t items) {
        spent.predicted_ns += costs->predict(step, items);
        ++spent.slices;
        costs->issued(queue, step, items);
    };
    const auto affords = [&](size_t step) {
        return spent.slices == 0 || spent.predicted_ns + costs->predict(step, 1) <= budget_ns;
    };

    costs->begin_frame(queue);
    if (!paused()) {
        begin(queue, true);
        account(costs->input_step(), 1);
    }
    for (;;) {
        graph::Runner& runner = segment_->runner();
        while (!runner.finished(cursor_)) {
            const size_t pass = cursor_.pass;
            const int64_t ahead = runner.items_ahead(cursor_);
            int64_t items = costs->affordable(pass, ahead, budget_ns - spent.predicted_ns);
            if (items == 0 && spent.slices > 0) return spent;
            if (items == 0) items = std::min(ahead, costs->slice(pass));
            account(pass, dispatch(queue, items));
        }
        if (in_last_segment()) break;
        if (!affords(costs->input_step()) ||
            !next_segment(queue, blocks ? Segments::Wait::Plans : Segments::Wait::Nothing))
            return spent;
        costs = &segment_->costs();
        costs->begin_frame(queue);
        account(costs->input_step(), 1);
    }
    if (affords(costs->output_step())) {
        const std::shared_ptr<Executable> last = segment_;
        finish(queue);
        account(costs->output_step(), 1);
    }
    return spent;
}

void Run::advance_pass() {
    graph::Queue queue = context_.open_queue();
    const CancelOnFailure dropper(*this);
    if (!paused()) begin(queue, true);
    while (segment_->runner().finished(cursor_)) {
        if (in_last_segment()) return finish(queue);
        next_segment(queue, Segments::Wait::Readbacks);
    }
    for (const size_t pass = cursor_.pass; cursor_.pass == pass;) dispatch(queue);
}

float Run::progress() const {
    if (!paused()) return 0;
    if (executable_->plan().stop) return segments_.progress();
    const std::vector<graph::Pass>& passes = executable_->plan().graph.passes;
    const CostModel& costs = executable_->costs();
    double done = costs.predict(costs.input_step(), 1);
    double total = done + costs.predict(costs.output_step(), 1);
    for (size_t i = 0; i < passes.size(); ++i) {
        const int64_t first = passes[i].bands.front().first;
        const int64_t items = executable_->runner().end_of(passes[i]) - first;
        if (items == 0) continue;
        const auto iterations = static_cast<double>(executable_->runner().iterations_of(passes[i]));
        const bool in_loop =
            passes[i].loop && passes[i].loop->first <= cursor_.pass && cursor_.pass <= passes[i].loop->second;
        double behind = in_loop ? static_cast<double>(cursor_.iteration) : 0;
        if (i < cursor_.pass) behind += in_loop ? 1 : iterations;
        if (i == cursor_.pass)
            behind += static_cast<double>(passes[i].bands[cursor_.band].first + cursor_.done - first) /
                      static_cast<double>(items);
        total += costs.predict(i, items) * iterations;
        done += costs.predict(i, items) * behind;
    }
    return static_cast<float>(done / total);
}

std::vector<double> Run::complete_timed() {
    graph::Queue queue = context_.open_queue();
    const CancelOnFailure dropper(*this);
    graph::Runner& runner = executable_->runner();
    // Each stamp is taken when its pass begins.
    std::vector<std::pair<size_t, gl::Timestamp>> stamps;
    for (begin(queue, false);; dispatch(queue)) {
        if (stamps.empty() || stamps.back().first != cursor_.pass)
            queue.stamp_apart(stamps.emplace_back(cursor_.pass, queue.state()).second);
        if (runner.finished(cursor_)) break;
    }
    std::vector<double> times(cursor_.pass);
    run_to_end(queue);

    const auto time_of = [&](size_t i) { return stamps[i].second.read(queue.state(), true).value(); };
    for (size_t i = 1; i < stamps.size(); ++i)
        times[stamps[i - 1].first] += static_cast<double>(time_of(i) - time_of(i - 1)) * 1e-6;
    return times;
}

const DeviceTensor* Run::result(size_t port) const {
    return port < results_.size() && results_[port].type != ElementType::Undefined ? &results_[port] : nullptr;
}

void Run::forget_result(size_t port) {
    if (port >= results_.size()) return;
    results_[port].type = ElementType::Undefined;
    results_[port].own.reset();
    results_[port].count.reset();
}

}  // namespace tp::execute
