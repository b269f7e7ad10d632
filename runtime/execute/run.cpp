#include "runtime/execute/run.hpp"

#include <algorithm>

namespace tp::execute {

void Run::load(std::shared_ptr<Executable> executable, const std::vector<Binding>& bindings, int64_t rows,
               bool keeps_state) {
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

void Run::set_seed(uint64_t seed) {
    seed_ = seed;
    begun_since_seed_ = 0;
}

void Run::begin(gl::StateGuard& state, bool staged) {
    const compile::Plan& plan = executable_->plan();
    const auto enough =
        std::ranges::find_if(plan.row_limits, [&](const compile::RowLimits& limits) { return limits.rows >= rows_; });
    executable_->runner().set_limits(enough == plan.row_limits.end() ? std::span<const int64_t>() : enough->items);
    results_.resize(bindings_.size());
    states_.begin_run(plan);
    executable_->attach(state, bindings_, staged);
    executable_->set_random_key(state, seed_, begun_since_seed_++);
    arenas_ = &context_.memory().lease(state, plan.graph.arenas);
    executable_->attach(*arenas_);
    executable_->take_inputs(state, bindings_);
    cursor_ = {};
}

void Run::finish(gl::StateGuard& state) {
    const compile::Plan& plan = executable_->plan();
    executable_->publish(state, bindings_);
    if (keeps_state_) states_.feed_back(state, plan, bindings_, rows_);
    GLbitfield barriers = 0;
    for (size_t i = plan.inputs.size(); i < bindings_.size(); ++i) {
        barriers |= bindings_[i].barriers;
        Held& result = results_[i];
        result.type = bindings_[i].textures.empty() ? executable_->port(i).type : ElementType::Undefined;
        result.shape = executable_->port(i).shape;
        result.place = bindings_[i].buffer();
        result.own = bindings_[i].own;
    }
    state.gl().MemoryBarrier(barriers);
    ++finished_;
    cancel();
}

void Run::cancel() {
    if (arenas_ != nullptr) std::exchange(arenas_, nullptr)->leased = false;
    cursor_ = {};
}

void Run::complete() {
    gl::StateGuard state = context_.guard();
    const gl::DebugGroup group(state.gl(), "Tensorpass");
    if (!paused()) begin(state, false);
    graph::Runner& runner = executable_->runner();
    while (!runner.finished(cursor_)) runner.step(state, cursor_);
    finish(state);
}

Run::Spent Run::advance(double budget_ns) {
    gl::StateGuard state = context_.guard();
    const gl::DebugGroup group(state.gl(), "Tensorpass");
    graph::Runner& runner = executable_->runner();
    Costs& costs = executable_->costs();
    Spent spent;
    const auto account = [&](size_t step, int64_t items) {
        spent.predicted_ns += costs.predict(step, items);
        ++spent.slices;
        costs.issued(state.gl(), step, items);
    };
    costs.begin_frame(state.gl());
    if (!paused()) {
        begin(state, true);
        account(costs.intake(), 1);
    }
    while (!runner.finished(cursor_)) {
        const size_t pass = cursor_.pass;
        const int64_t ahead = runner.items_ahead(cursor_);
        int64_t items = costs.affordable(pass, ahead, budget_ns - spent.predicted_ns);
        if (items == 0 && spent.slices > 0) return spent;
        if (items == 0) items = std::min(ahead, costs.slice());
        runner.step(state, cursor_, items);
        account(pass, items);
    }
    if (spent.slices == 0 || spent.predicted_ns + costs.predict(costs.publish(), 1) <= budget_ns) {
        finish(state);
        account(costs.publish(), 1);
    }
    return spent;
}

void Run::advance_pass() {
    gl::StateGuard state = context_.guard();
    if (!paused()) begin(state, true);
    graph::Runner& runner = executable_->runner();
    if (runner.finished(cursor_)) return finish(state);
    for (const size_t pass = cursor_.pass; cursor_.pass == pass;) runner.step(state, cursor_);
}

float Run::progress() const {
    if (!paused()) return 0;
    const std::vector<graph::Pass>& passes = executable_->plan().graph.passes;
    const Costs& costs = executable_->costs();
    double done = costs.predict(costs.intake(), 1);
    double total = done + costs.predict(costs.publish(), 1);
    for (size_t i = 0; i < passes.size(); ++i) {
        const int64_t items = executable_->runner().items(passes[i]);
        const int64_t behind = i < cursor_.pass   ? items
                               : i > cursor_.pass ? 0
                                                  : passes[i].bands[cursor_.band].first + cursor_.done;
        total += costs.predict(i, items);
        done += costs.predict(i, items) * static_cast<double>(behind) / static_cast<double>(items);
    }
    return static_cast<float>(done / total);
}

// llvmpipe gives 0 for GL_TIME_ELAPSED round a dispatch, and the host may have such a query running: hence timestamps.
std::vector<double> Run::complete_timed() {
    gl::StateGuard state = context_.guard();
    const gl::Api& gl = state.gl();
    graph::Runner& runner = executable_->runner();
    std::vector<gl::Query> stamps;
    for (begin(state, false);; runner.step(state, cursor_)) {
        if (stamps.size() == cursor_.pass) gl.QueryCounter(stamps.emplace_back(gl).name(), GL_TIMESTAMP);
        if (runner.finished(cursor_)) break;
    }
    finish(state);
    std::vector<double> times;
    GLuint64 before = 0;
    for (const gl::Query& stamp : stamps) {
        GLuint64 now = 0;
        gl.GetQueryObjectui64v(stamp.name(), GL_QUERY_RESULT, &now);
        if (&stamp != stamps.data()) times.push_back(static_cast<double>(now - before) * 1e-6);
        before = now;
    }
    return times;
}

const Held* Run::result(size_t port) const {
    return port < results_.size() && results_[port].type != ElementType::Undefined ? &results_[port] : nullptr;
}

void Run::forget_result(size_t port) {
    if (port >= results_.size()) return;
    results_[port].type = ElementType::Undefined;
    results_[port].own.reset();
}

Held Run::partial_result(size_t port) const {
    return {executable_->port(port).type, executable_->port(port).shape, executable_->place(port, bindings_[port])};
}

}  // namespace tp::execute
