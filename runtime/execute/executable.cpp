#include "runtime/execute/executable.hpp"

namespace tp::execute {
namespace {

std::vector<std::shared_ptr<const gl::Program>> compile_programs(Context& context, const graph::Graph& graph) {
    std::vector<std::shared_ptr<const gl::Program>> programs(graph.programs.size());
    for (const graph::Pass& pass : graph.passes) {
        if (!programs[pass.program]) programs[pass.program] = context.programs().get(graph.programs[pass.program]);
    }
    return programs;
}

}  // namespace

Executable::Executable(Context& context, gl::StateGuard& state, std::shared_ptr<const compile::Plan> plan)
    : plan_(std::move(plan)),
      arenas_(context.arenas(state, plan_->graph.arenas)),
      runner_(context.gl(), plan_->graph, compile_programs(context, plan_->graph), context.limits().workgroups) {
    for (const compile::Weights& weights : plan_->weights) {
        weights_.push_back(context.weights(state, weights));
        runner_.attach(weights.resource, weights_.back()->attachment());
    }
}

void Executable::attach(const compile::Port& port, const graph::Attachment& attachment) {
    if (port.resource) runner_.attach(*port.resource, attachment);
}

// Another instance may have grown the arenas since the last run.
void Executable::attach_arenas() {
    for (size_t i = 0; i < plan_->graph.arenas.size(); ++i) runner_.attach_arena(i, arenas_->buffers[i].attachment());
}

void Executable::warm_up(gl::StateGuard& state) {
    if (std::exchange(warm_, true)) return;
    attach_arenas();
    for (size_t pass = 0; pass < plan_->graph.passes.size(); ++pass) runner_.warm_up(state, pass);
}

void Executable::run(gl::StateGuard& state) {
    attach_arenas();
    for (graph::Cursor cursor; !runner_.finished(cursor);) runner_.step(state, cursor);
}

// llvmpipe gives 0 for GL_TIME_ELAPSED round a dispatch, and the host may have such a query running: hence timestamps.
std::vector<double> Executable::run_timed(gl::StateGuard& state) {
    const gl::Api& gl = state.gl();
    std::vector<gl::Query> stamps;
    attach_arenas();
    for (graph::Cursor cursor;; runner_.step(state, cursor)) {
        if (stamps.size() == cursor.pass) gl.QueryCounter(stamps.emplace_back(gl).name(), GL_TIMESTAMP);
        if (runner_.finished(cursor)) break;
    }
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

}  // namespace tp::execute
