#pragma once

#include "runtime/execute/context.hpp"

namespace tp::execute {

/// A plan with its GL objects: programs, weights and transient memory.
class Executable {
public:
    /// Compiles and uploads whatever the context does not hold yet.
    Executable(Context& context, gl::StateGuard& state, std::shared_ptr<const compile::Plan> plan);

    const compile::Plan& plan() const { return *plan_; }

    /// Says where an input or output is; nothing happens for one that no pass touches.
    void attach(const compile::Port& port, const graph::Attachment& attachment);

    /// Does nothing the second time. All ports must be attached.
    void warm_up(gl::StateGuard& state);

    void run(gl::StateGuard& state);

    /// Runs and waits. Gives each pass's GPU time in milliseconds.
    std::vector<double> run_timed(gl::StateGuard& state);

private:
    void attach_arenas();

    std::shared_ptr<const compile::Plan> plan_;
    std::vector<std::shared_ptr<const Allocation>> weights_;
    std::shared_ptr<const Arenas> arenas_;
    graph::Runner runner_;
    bool warm_ = false;
};

}  // namespace tp::execute
