#pragma once

#include <list>

#include "runtime/execute/running/control_flow.hpp"

namespace tp::execute {

/// Supplies a run with its segments after the first: from a cache of their own, or by preparing them.
class Segments {
public:
    /// What a call may block for. Each includes those before it.
    enum class Wait : uint8_t { Nothing, Plans, Readbacks };

    Segments(Context& context, std::shared_ptr<ModelSource> source)
        : context_(context), source_(std::move(source)), flow_(context) {}
    Segments(const Segments&) = delete;
    Segments& operator=(const Segments&) = delete;
    ~Segments() { end(); }

    /// The segment after `done`, whose passes have been issued; null while that is not ready. `first` is the run's
    /// first segment, and `ports` the instance's bindings for it.
    std::shared_ptr<Executable> next(graph::Queue& queue, Executable& done, const Executable& first,
                                     const std::vector<Binding>& ports, Wait wait);

    /// The bindings of the segment that next() gave: its inputs and, if it is the last, the outputs of the model.
    const std::vector<Binding>& bindings() const { return bindings_; }

    /// Does one step of building the segment that next() waits for. A failure is kept for next() to throw.
    Progress update();

    /// The different segments that next() has given since the last run began, in order.
    const std::vector<std::shared_ptr<Executable>>& visited() const { return visited_; }
    /// Drops the segments that the last run did not use.
    void trim();

    /// Lets go of the run's tensors.
    void end();

    float progress() const { return flow_.progress(); }

private:
    void plan(const Executable& first, std::span<const Binding> outputs, bool block);
    void bind_outputs(graph::Queue& queue, const Executable& first, std::span<const Binding> outputs);

    Context& context_;
    std::shared_ptr<ModelSource> source_;
    ControlFlow flow_;
    bool absorbed_ = false;
    std::shared_ptr<Preparation> preparing_;
    std::shared_ptr<Executable> pending_;
    std::exception_ptr failure_;
    std::vector<Binding> bindings_;
    compile::RunSizes sizes_;
    std::vector<std::shared_ptr<Executable>> visited_;
    /// The segments that were used last, the most recent first.
    std::list<std::shared_ptr<Executable>> cache_;
};

}  // namespace tp::execute
