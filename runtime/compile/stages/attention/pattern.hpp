#pragma once

#include "runtime/ir/primitives/attention.hpp"
#include "runtime/ir/program.hpp"

namespace tp::compile {

/// An attention that ends in some matrix product, in terms of the values of its program.
struct AttentionPattern {
    /// The elements of the operands of ir::Attention, as expressions of their coordinates.
    ir::Expr query;
    ir::Expr key;
    ir::Expr value;
    ir::Size positions;
    int64_t depth = 0;
    ir::Expr score;
    ir::Attention::Zeros zeros = ir::Attention::Zeros::Never;
};

/// Returns the attentions of a program, by the value of their last product. One whose scores or weights have any other
/// use is left out.
std::unordered_map<ir::ValueId, AttentionPattern> find_attentions(const ir::Program& program);

}  // namespace tp::compile
