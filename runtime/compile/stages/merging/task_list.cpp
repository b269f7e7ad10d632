#include "runtime/compile/stages/merging/task_list.hpp"

namespace tp::compile {

TaskList::TaskList(const FoldedProgram& folded, std::vector<FusedTask> tasks)
    : folded_(folded),
      tasks_(std::move(tasks)),
      live_(tasks_.size(), true),
      writers_(folded.program.definitions.size(), -1),
      readers_(writers_.size()) {
    for (size_t i = 0; i < tasks_.size(); ++i) {
        writers_[tasks_[i].task.result] = static_cast<int64_t>(i);
        count_reads(tasks_[i].task, 1);
    }
    for (const ir::ValueId id : folded.program.roots()) ++readers_[id];
}

void TaskList::count_reads(const kernels::Task& task, int change) {
    for (const ir::ValueId id : stored_operands(task)) readers_[id] += change;
}

void TaskList::replace(size_t index, kernels::Task merged, const std::vector<ir::ValueId>& absorbed) {
    FusedTask& fused = tasks_[index];
    count_reads(fused.task, -1);
    fused.task = std::move(merged);
    count_reads(fused.task, 1);
    for (const ir::ValueId id : absorbed) {
        const FusedTask& other = tasks_[writers_[id]];
        unite(fused.operators, other.operators);
        const bool is_sibling = fused.task.sibling && fused.task.sibling->result == id;
        if (readers_[id] > 0 && !is_sibling) continue;
        live_[writers_[id]] = false;
        count_reads(other.task, -1);
    }
}

std::vector<FusedTask> TaskList::take_live() {
    std::vector<FusedTask> kept;
    for (size_t i = 0; i < tasks_.size(); ++i) {
        if (live_[i]) kept.push_back(std::move(tasks_[i]));
    }
    return kept;
}

}  // namespace tp::compile
