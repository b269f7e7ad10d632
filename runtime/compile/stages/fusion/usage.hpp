#pragma once

#include "runtime/compile/stages/fold.hpp"
#include "runtime/kernels/memory_layout.hpp"

namespace tp::compile {

/// How a value is used, and so whether fusing it into its readers could pay.
struct Usage {
    /// Some output depends on it, other than through a folded value.
    bool live = false;
    /// It is an output or a count, and so must be stored as it is.
    bool is_root = false;
    /// It is a map that may be substituted into its readers, and then never stored.
    bool candidate = false;
    /// The layout that a tiled kernel asks for, if the value is an operand of one.
    std::optional<kernels::Layout> demanded;
    /// The axis that later readers would like innermost, or -1.
    int preferred_axis = -1;
};

/// Finds the usage of each value. If `fuse` is false, the only candidates are those that must never be stored, and the
/// copies that legalise() made for tiled kernels.
std::vector<Usage> analyse_usage(const FoldedProgram& folded, bool fuse, bool weights_by_depth);

/// The value that a tiled kernel reads from memory for an operand. That is the quantised value if the operand is
/// dequantised in registers, and otherwise the operand itself.
ir::ValueId stored_operand(const FoldedProgram& folded, ir::ValueId operand);

/// Whether `body`, which defines a value of `shape`, loads `operand` only at the element's own coordinates.
bool reads_in_place(const ir::Expr& body, const ir::Sizes& shape, const ir::Value& operand);

}  // namespace tp::compile
