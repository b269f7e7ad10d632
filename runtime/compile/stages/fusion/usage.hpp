#pragma once

#include "runtime/compile/stages.hpp"

// How each value is used, and so whether fusing it away could pay.
namespace tp::compile {

struct Usage {
    /// Some output depends on it other than through a folded value.
    bool live = false;
    /// A map that may be substituted into those that read it, and never stored.
    bool candidate = false;
    /// The layout that a product asks of it, as its operand.
    std::optional<kernels::Layout> demanded;
    /// The axis that readers further on would like innermost, or -1.
    int preferred_axis = -1;
};

/// By value.
std::vector<Usage> analyse_usage(const Work& work);

/// A map's or reduction's expression; null for other primitives.
const ir::Expr* body_of(const ir::Definition& definition);

/// A product's operands, in order; none for other primitives. Winograd's transforms count as products of one.
std::vector<ir::ValueId> product_operands(const ir::Definition& definition);

/// What a product's operand is read from: its levels if it is widened in registers, or else itself.
ir::ValueId held_operand(const Work& work, ir::ValueId operand);
/// True if `body`, which defines a value of `shape`, loads `operand` only at the element's own place.
bool reads_in_place(const ir::Expr& body, const Shape& shape, const ir::Value& operand);

}  // namespace tp::compile
