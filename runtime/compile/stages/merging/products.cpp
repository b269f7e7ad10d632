// Merges a product with the product before it, where the result of the first need never leave the workgroup.
#include <algorithm>

#include "runtime/compile/stages/merging/task_list.hpp"
#include "runtime/ir/primitives/conv.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/kernels/families.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::ValueId;
using kernels::Task;

/// One team reads all the weights of a merged layer. Past these sizes, a dispatch of its own would be quicker.
constexpr int64_t kWidestLayer = 128;
constexpr int64_t kMostWeights = 128 * 128;
constexpr size_t kMostLayers = 6;
/// The loads of a merged depthwise convolution are all in flight at once, so a larger filter would spill.
constexpr int64_t kMostTaps = 9;

bool is_real(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16;
}

/// The task whose result is exactly the left operand of `task`, if nothing else reads that result.
const Task* only_source(const kernels::Target& target, const TaskList& tasks, const Task& task) {
    const Expr& left = task.operands[0];
    if (left->op != ir::Op::Load) return nullptr;
    const ir::Value& value = target.program.value(left->immediate.integer);
    const ir::Value& operand = target.program.value(target.program.definitions[*task.anchor].primitive->operands()[0]);
    if (!value.shape.is(operand.shape) || left.key() != load(value, ir::coordinates(value.shape)).key()) return nullptr;
    // The epilogue may read it too, as a residual.
    for (const Expr& other : {task.body, task.operands[1]}) {
        if (std::ranges::count(ir::operands(other), value.id) > 0) return nullptr;
    }
    return tasks.readers(value.id) == 1 ? tasks.writer(value.id) : nullptr;
}

bool is_small_dense_layer(const kernels::Target& target, const TaskList& tasks, const Task& task) {
    if (!task.anchor) return false;
    const ir::Definition& anchor = target.program.definitions[*task.anchor];
    const auto* product = anchor.as<ir::Product>();
    if (product == nullptr || !target.program.value(product->operands()[1]).shape.is_fixed()) return false;
    const int64_t columns = anchor.value.shape[product->channel_axis(anchor.value)];
    if (columns > kWidestLayer || !is_real(anchor.value.type)) return false;
    const ir::Size rows = anchor.value.count() / columns;
    const ir::Value& weights = target.program.value(anchor.primitive->operands()[1]);
    const auto* conv = anchor.as<ir::Conv>();
    // A convolution is a dense layer if it sees one pixel, as those of a squeeze-and-excitation block do.
    const bool dense =
        conv == nullptr
            ? weights.rank() == 2
            : !conv->geometry.transposed && conv->geometry.groups == 1 && rows.is(anchor.value.shape[0]) &&
                  std::ranges::all_of(conv->geometry.pads_begin, [](const ir::Size& pad) { return pad.is(0); }) &&
                  std::ranges::all_of(conv->geometry.strides, [](int64_t stride) { return stride == 1; }) &&
                  target.program.value(conv->input).count().is(rows * weights.shape[1]) &&
                  weights.count() == columns * weights.shape[1];
    return dense && weights.count() <= kMostWeights && rows.capacity() <= target.device.tuning.mlp_rows &&
           std::ranges::all_of(ir::operands(task.operands[1]), [&](ValueId id) { return tasks.is_constant(id); });
}

/// Returns the expression for an element of a depthwise convolution's result, with its epilogue.
Expr unrolled_depthwise(const ir::Program& program, const Task& task) {
    const ir::Definition& anchor = program.definitions[*task.anchor];
    const ir::ElementExpression element = element_expression(program, anchor).value();
    const Coords at = ir::coordinates(anchor.value.shape);
    const Expr term = ir::rewrite(element.body, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != ir::Op::Load) return std::nullopt;
        const bool is_input = leaf->immediate.integer == anchor.as<ir::Conv>()->input;
        return ir::substitute(task.operands[is_input ? 0 : 1], Coords(leaf->args.begin(), leaf->args.end()));
    });
    std::optional<Expr> sum;
    for (int64_t tap = 0; tap < element_count(element.extents); ++tap) {
        Coords coords = at;
        for (const ir::Index& over : ir::unflatten(tap, element.extents)) coords.push_back(over);
        const Expr next = ir::substitute(term, coords);
        sum = sum ? *sum + next : next;
    }
    return epilogue(task, at, sum.value());
}

}  // namespace

bool merge_dense_layers(const kernels::Target& target, TaskList& tasks, size_t index) {
    if (!is_small_dense_layer(target, tasks, tasks[index])) return false;
    Task merged = tasks[index];
    std::vector<ValueId> absorbed;
    while (absorbed.size() + 1 < kMostLayers) {
        const Task* source = only_source(target, tasks, merged.inner.empty() ? merged : merged.inner.front());
        if (source == nullptr || !is_small_dense_layer(target, tasks, *source)) break;
        const auto channel_axis = [&](const Task& task) {
            const ir::Definition& anchor = target.program.definitions[*task.anchor];
            return anchor.as<ir::Product>()->channel_axis(anchor.value);
        };
        if (channel_axis(*source) != channel_axis(merged)) break;
        Task longer = merged;
        longer.inner.insert(longer.inner.begin(), *source);
        if (!try_kernel(target, longer)) break;
        merged = std::move(longer);
        absorbed.push_back(source->result);
    }
    if (absorbed.empty()) return false;

    // Rearranging so small an input costs less in the first layer's loads than in a dispatch of its own.
    const Task* copy = only_source(target, tasks, merged.inner.front());
    if (copy != nullptr && !copy->anchor && copy->inner.empty() && !copy->sibling && only_moves(copy->body)) {
        Task direct = merged;
        direct.inner.front().operands[0] = copy->body;
        if (try_kernel(target, direct)) {
            merged = std::move(direct);
            absorbed.push_back(copy->result);
        }
    }
    tasks.replace(index, std::move(merged), absorbed);
    return true;
}

// It pays where one workgroup covers all output channels, because each depthwise result is then still computed once.
bool merge_depthwise(const kernels::Target& target, TaskList& tasks, size_t index) {
    const Task& task = tasks[index];
    if (!task.anchor || target.program.definitions[*task.anchor].as<ir::Conv>() == nullptr || target.by_rows)
        return false;
    const Task* source = only_source(target, tasks, task);
    if (source == nullptr || !source->anchor) return false;
    const ir::Definition& anchor = target.program.definitions[*source->anchor];
    const auto* conv = anchor.as<ir::Conv>();
    if (conv == nullptr || conv->geometry.transposed || anchor.value.type != ElementType::Float32) return false;
    const ir::Value& weights = target.program.value(conv->weights);
    const int64_t channels = anchor.value.shape[1];
    if (conv->geometry.groups != channels || weights.shape[1] != 1 || conv->input == conv->weights ||
        weights.count() > channels * kMostTaps || !loads_left_once(target, task))
        return false;
    Task merged = task;
    merged.operands[0] = unrolled_depthwise(target.program, *source);
    merged.computed_operand = source->anchor;
    if (!try_kernel(target, merged)) return false;
    tasks.replace(index, std::move(merged), {source->result});
    return true;
}

}  // namespace tp::compile
