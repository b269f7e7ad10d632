#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/kernels/kernel.hpp"

namespace tp::compile {

/// The kind of plan that is being made. compile() decides this, and the stages only read it.
struct Mode {
    Room room = Room::Wanted;
    ops::Decisions decisions = ops::Decisions::OnGpu;
    /// The plan is to be streamed, so images are stored and computed row by row.
    bool by_rows = false;
    /// Convolutions may use Winograd's method.
    bool winograd = false;
};

/// See ir::Builder::rolled_bytes(). A table is bound whole, and the passes of a streamed plan run once.
inline int64_t rolled_bytes(const kernels::Device& device, const Mode& mode) {
    return mode.by_rows ? 0 : device.limits.block_bytes / 2;
}

/// What kernels are written against in this mode.
inline kernels::Target kernel_target(const ir::Program& program, const std::vector<kernels::Placement>& placements,
                                     const kernels::Device& device, const Mode& mode) {
    return {program, placements, device, mode.by_rows, mode.by_rows};
}

}  // namespace tp::compile
