#pragma once

#include "runtime/compile/stages/fusion/fuse.hpp"

namespace tp::compile {

/// The tasks of a plan while they are being merged. It knows which task stores each value, and how many read it.
class TaskList {
public:
    TaskList(const FoldedProgram& folded, std::vector<FusedTask> tasks);

    size_t size() const { return tasks_.size(); }
    const kernels::Task& operator[](size_t index) const { return tasks_[index].task; }
    /// False once the task has been merged into others.
    bool is_live(size_t index) const { return live_[index]; }

    /// The task that stores a value, or null.
    const kernels::Task* writer(ir::ValueId id) const { return writers_[id] < 0 ? nullptr : &(*this)[writers_[id]]; }
    /// The number of tasks that read a value. Being an output counts as one more.
    int readers(ir::ValueId id) const { return readers_[id]; }
    bool is_constant(ir::ValueId id) const { return folded_.folded[id]; }

    /// Replaces a task by one that also does the work of the tasks that store `absorbed`. Those that nothing reads any
    /// more are dropped, as is one that `merged` stores as its sibling. `absorbed` must have later tasks first.
    void replace(size_t index, kernels::Task merged, const std::vector<ir::ValueId>& absorbed);

    std::vector<FusedTask> take_live();

private:
    void count_reads(const kernels::Task& task, int change);

    const FoldedProgram& folded_;
    std::vector<FusedTask> tasks_;
    std::vector<bool> live_;
    std::vector<int64_t> writers_;
    std::vector<int> readers_;
};

// Each of these tries one kind of merge on the task at `index`, and returns whether it was made.

/// Makes a map or a reduction compute the statistics of its rows itself.
bool merge_statistics(const kernels::Target& target, TaskList& tasks, size_t index);

/// Makes a small dense layer compute the small dense layers before it.
bool merge_dense_layers(const kernels::Target& target, TaskList& tasks, size_t index);

/// Makes a pointwise convolution compute the depthwise one before it, as it loads its input.
bool merge_depthwise(const kernels::Target& target, TaskList& tasks, size_t index);

}  // namespace tp::compile
