#pragma once

#include "runtime/graph/transfers.hpp"

namespace tp::graph {

/// Issues the passes of one call from the host, in order, and every memory barrier that they need. The host's GL state
/// is put back when the queue is destroyed. It never allocates.
///
/// A compute pass brings the barrier that baking derived for it. A transfer gets one only for those of its accesses
/// that no barrier has covered since the last dispatch. The host may have run shaders of its own, so a new queue
/// assumes that nothing is covered.
class Queue {
public:
    /// `restore_state` is as for gl::StateGuard.
    Queue(const gl::Driver& driver, bool restore_state) : state_(driver, restore_state) {}

    /// For making objects and asking about them, which needs no barrier.
    gl::StateGuard& state() { return state_; }

    /// Issues one of the passes of transfers.hpp.
    template <typename Transfer>
    void run(const Transfer& pass) {
        barrier(pass.accesses() & uncovered_);
        pass.issue(state_);
    }

    /// Declares how the host will next use what the passes so far have written.
    void hand_over(gl::Barriers host_accesses) { barrier(host_accesses); }

    /// Records the time between two compute passes, and keeps them apart. Where they need no barrier of their own, the
    /// second could otherwise begin before the time is taken.
    void stamp_apart(const gl::Timestamp& timestamp) {
        timestamp.insert(state_);
        barrier(gl::barrier::kStorage);
    }

    /// Hands the passes so far to the GPU.
    void flush() { gl::flush(state_); }

private:
    friend class Runner;

    /// Issues a barrier, unless `accesses` is empty.
    void barrier(gl::Barriers accesses) {
        if (accesses != 0) gl::memory_barrier(state_, accesses);
        uncovered_ &= ~accesses;
    }

    /// Comes before each dispatch.
    void begin_dispatch(gl::Barriers accesses) {
        barrier(accesses);
        uncovered_ = gl::barrier::kAll;
    }

    gl::StateGuard state_;
    /// The kinds of access that might not yet see all that shaders have written.
    gl::Barriers uncovered_ = gl::barrier::kAll;
};

}  // namespace tp::graph
