#include "runtime/kernels/kernel.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/tiling.hpp"
#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

/// Up to this many rows, the kernel for one row is quicker than a tile that is mostly empty.
constexpr int64_t kRowsByTurns = 3;

std::optional<Kernel> write_once(const Target& target, const Task& task, bool scattered) {
    if (!task.anchor)
        return task.inner.empty() ? write_map(target, task, scattered) : write_rows(target, task, scattered);
    const ir::Definition& anchor = target.program.definitions[*task.anchor];
    const Family& family = family_of(anchor);
    const auto write = scattered ? family.write_scattered : family.write;
    return write != nullptr ? write(target, task, anchor) : std::nullopt;
}

}  // namespace

const Family& family_of(const ir::Definition& definition) {
    const ir::Primitive& primitive = *definition.primitive;
    for (const Family* family : kFamilies) {
        if (family->primitive == typeid(primitive)) return *family;
    }
    throw std::logic_error("kFamilies has no kernel for " + primitive.text());
}

std::set<ir::ValueId> stored_operands(const Task& task) {
    std::set<ir::ValueId> ids;
    const auto add = [&](const Task& part) {
        std::vector<ir::Expr> roots = part.operands;
        roots.push_back(part.body);
        if (part.sibling) roots.push_back(part.sibling->body);
        for (const ir::Expr& node : ir::post_order(roots)) {
            if (node->op == ir::Op::Load && part.anchor != node->immediate.integer) ids.insert(node->immediate.integer);
        }
    };
    add(task);
    std::ranges::for_each(task.inner, add);
    for (const Task& part : task.inner) ids.erase(part.result);
    return ids;
}

std::optional<Kernel> try_kernel(const Target& target, const Task& task) {
    std::optional<Kernel> kernel = write_once(target, task, false);
    return kernel ? kernel : write_once(target, task, true);
}

Kernel write_kernel(const Target& target, const Task& task) {
    if (std::optional<Kernel> kernel = try_kernel(target, task)) return std::move(*kernel);
    fail(Fault::Unsupported,
         "it reaches across a tensor that is larger than this device's storage blocks of {} MiB; use a smaller input "
         "or model, or a driver with larger blocks",
         target.device.limits.block_bytes >> 20);
}

std::vector<Kernel> write_kernels(const Target& target, const Task& task) {
    const ir::Definition* anchor = task.anchor ? &target.program.definitions[*task.anchor] : nullptr;
    const auto rows_of = anchor != nullptr ? family_of(*anchor).rows : nullptr;
    const Size rows = rows_of != nullptr ? rows_of(target.program, *anchor) : Size(0);
    // The fewest rows that a run can have, other than none: those of one token, or of one agent.
    Target few = target;
    for (int64_t each = 1; each <= 2 * kFewRows; ++each) {
        if (exact_quotient(rows, each)) few.few_rows = each;
    }
    const int64_t most = few.few_rows * std::max<int64_t>(kRowsByTurns / few.few_rows, 1);
    if (rows.is_fixed() || rows.is_counted() || few.few_rows > kFewRows || surely(rows > most) || !task.inner.empty() ||
        task.computed_operand || target.track_footprints)
        return {write_kernel(target, task)};
    std::vector<Kernel> kernels{write_kernel(few, task)};
    if (rows.capacity() <= most) return kernels;
    kernels.push_back(write_kernel(target, task));
    if (kernels[0].source == kernels[1].source) return {kernels[1]};
    kernels[0].sizing.only_if = rows <= most;
    kernels[0].variant += fmt::format(", up to {} rows", most);
    kernels[1].sizing.only_if = rows > most;
    return kernels;
}

Kernel write_launch(const Target& target, const Size& workgroups) {
    Writer writer(target);
    writer.define_extent("WORKGROUPS", workgroups);
    Kernel kernel = writer.finish("launch.comp", 1, 1).value();
    kernel.name = "launch";
    return kernel;
}

bool has_tiled_kernel(const ir::Program& program, const ir::Definition& definition) {
    const Family& family = family_of(definition);
    return family.accepts == nullptr || family.accepts(program, definition);
}

ir::Expr epilogue(const Task& task, const ir::Coords& coords, const ir::Expr& anchor) {
    return ir::rewrite(ir::substitute(task.body, coords), [&](const ir::Expr& leaf) -> std::optional<ir::Expr> {
        if (leaf->op == ir::Op::Load && task.anchor == leaf->immediate.integer) return anchor;
        return std::nullopt;
    });
}

}  // namespace tp::kernels
