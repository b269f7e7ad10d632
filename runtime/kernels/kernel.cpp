#include "runtime/kernels/kernel.hpp"

#include <stdexcept>

#include "runtime/kernels/families.hpp"
#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

std::optional<Kernel> try_kernel(const Target& target, const Task& task, bool scattered) {
    if (!task.anchor) return write_map(target, task, scattered);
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

Kernel write_kernel(const Target& target, const Task& task) {
    for (const bool scattered : {false, true}) {
        if (auto kernel = try_kernel(target, task, scattered)) return std::move(*kernel);
    }
    fail(Fault::Unsupported,
         "it reaches across a tensor that is larger than this device's storage blocks of {} MiB; use a smaller input "
         "or model, or a driver with larger blocks",
         target.device.limits.block_bytes >> 20);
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
