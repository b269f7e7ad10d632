#pragma once

#include <map>

#include <deque>
#include "runtime/execute/preparing/helpers.hpp"
#include "runtime/gl/programs.hpp"
#include "runtime/graph/graph.hpp"

namespace tp::execute {

/// Builds the programs of a graph that the cache lacks. Where the driver compiles on threads of its own, they are
/// started ahead of the passes that need them. Only one thread may use it.
class ProgramSupply {
public:
    /// `shared` is null unless helpers are building the same programs.
    ProgramSupply(gl::ProgramCache& cache, const graph::Graph& graph, std::shared_ptr<SharedPrograms> shared);

    /// Whether every pass has been given its program.
    bool done() const { return waiting_.empty(); }
    /// The pass to build next. It avoids one whose program a helper is at work on, as long as there are others.
    size_t next();
    /// Call this when that pass has its program.
    void pop() { waiting_.pop_front(); }

    /// Starts the first missing program that has not been started. Returns false if there is none, if there are
    /// helpers, or if the driver does not compile in parallel.
    bool start_next();

    /// False while the driver or a helper is still compiling the pass's program, so that build() would wait.
    bool is_complete(const graph::Pass& pass) const;

    /// Gives the pass's program, which the caller must add to the cache. This waits for the compiler if it has to.
    std::shared_ptr<const gl::Program> build(const graph::Pass& pass);

private:
    gl::ProgramCache& cache_;
    const graph::Graph& graph_;
    std::shared_ptr<SharedPrograms> shared_;
    std::deque<size_t> waiting_;
    /// The first pass that start_next() has not looked at.
    size_t next_pass_ = 0;
    /// The keys are indices into the graph's programs.
    std::map<size_t, std::shared_ptr<gl::ProgramBuild>> started_;
};

}  // namespace tp::execute
