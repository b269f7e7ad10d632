#include "runtime/compile/stages/merging/merge_tasks.hpp"

#include "runtime/compile/stages/merging/task_list.hpp"
#include "runtime/ir/building/builder.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

/// Makes one pass store two outputs of the same shape that come one after the other, such as an LSTM's final states.
bool merge_outputs(const kernels::Target& target, TaskList& tasks, size_t index) {
    const auto suits = [&](const kernels::Task& task) {
        const kernels::Placement& placement = target.placements[task.result];
        return !task.anchor && task.inner.empty() && placement.storage == kernels::Storage::Exact &&
               tasks.readers(task.result) == 1 && !kernels::glsl::has_loop(task.body) &&
               !kernels::glsl::computes_in_float64(task.body) &&
               target.program.value(task.result).shape.is(target.program.value(tasks[index].result).shape);
    };
    if (index == 0 || target.by_rows || !tasks.is_live(index - 1) || !suits(tasks[index]) || !suits(tasks[index - 1]))
        return false;
    const kernels::Task& earlier = tasks[index - 1];
    kernels::Task merged = tasks[index];
    merged.sibling = {earlier.result, earlier.body};
    // Two maps that read the same tensor save its loads as well as a dispatch.
    if (stored_operands(merged).size() == stored_operands(earlier).size() + stored_operands(tasks[index]).size() ||
        !try_kernel(target, merged))
        return false;
    tasks.replace(index, std::move(merged), {earlier.result});
    return true;
}

}  // namespace

Tasks merge_tasks(const FoldedProgram& folded, Tasks tasks, const LayerTuning& tuning, const Mode& mode) {
    TaskList list(folded, std::move(tasks.tasks));
    // A task takes in earlier ones, so going backwards lets the last of a chain take the whole chain.
    for (size_t index = list.size(); index-- > 0;) {
        if (!list.is_live(index)) continue;
        const kernels::Task& task = list[index];
        const kernels::Device device =
            tuning.device_for(folded.program.definitions[task.anchor.value_or(task.result)].source);
        const kernels::Target target = kernel_target(folded.program, tasks.placements, device, mode);
        for (const auto merge : {merge_statistics, merge_dense_layers, merge_depthwise, merge_outputs}) {
            if (merge(target, list, index)) break;
        }
    }
    tasks.tasks = list.take_live();
    return tasks;
}

}  // namespace tp::compile
