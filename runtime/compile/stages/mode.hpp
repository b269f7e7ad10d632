#pragma once

#include "runtime/kernels/kernel.hpp"

namespace tp::compile {

/// The kind of plan that is being made. compile() decides this, and the stages only read it.
struct Mode {
    /// The model may be run at other shapes too, so the present extents should not decide a shader's text.
    bool free_extents = false;
    /// The host may run only the first rows of a batch.
    bool partial_batches = false;
    /// The plan is to be streamed, so images are stored and computed row by row.
    bool by_rows = false;
    /// Convolutions may use Winograd's method.
    bool winograd = false;
};

/// What kernels are written against in this mode.
inline kernels::Target kernel_target(const ir::Program& program, const std::vector<kernels::Placement>& placements,
                                     const kernels::Device& device, const Mode& mode) {
    return {program, placements, device, mode.free_extents, mode.partial_batches || mode.by_rows, mode.by_rows};
}

}  // namespace tp::compile
