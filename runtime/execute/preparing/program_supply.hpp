#pragma once

#include <map>

#include "runtime/gl/programs.hpp"
#include "runtime/graph/graph.hpp"

namespace tp::execute {

/// Builds the programs of a graph that the cache lacks. Where the driver compiles on threads of its own, they are
/// started ahead of the passes that need them. Only one thread may use it.
class ProgramSupply {
public:
    ProgramSupply(gl::ProgramCache& cache, const graph::Graph& graph) : cache_(cache), graph_(graph) {}

    /// Starts the first missing program that has not been started. Returns false if there is none, or if the driver
    /// does not compile in parallel.
    bool start_next();

    /// False while the driver is still compiling the pass's program, so that build() would wait.
    bool is_complete(const graph::Pass& pass) const;

    /// Gives the pass's program, which the caller must add to the cache. This waits for the compiler if it has to.
    std::shared_ptr<const gl::Program> build(const graph::Pass& pass);

private:
    gl::ProgramCache& cache_;
    const graph::Graph& graph_;
    /// The first pass that start_next() has not looked at.
    size_t next_pass_ = 0;
    /// The keys are indices into the graph's programs.
    std::map<size_t, std::shared_ptr<gl::ProgramBuild>> started_;
};

}  // namespace tp::execute
