#pragma once

#include <string>
#include <vector>

#include "runtime/ir/expressions/expr.hpp"

// Writes element types and scalar operations as GLSL. What GLSL lacks is a call into shaders/library.
namespace tp::kernels::glsl {

/// Returns the GLSL type that holds an element in registers.
const char* type(ElementType element);

std::string literal(ElementType element, ir::Scalar value);

/// Returns the GLSL of an arithmetic node (Op::Cast or any later Op), given the GLSL of its arguments.
std::string operation(const ir::Expr& node, const std::vector<std::string>& args);

/// Returns true for float arithmetic and comparisons that are written with GLSL's own operators. Unless the result goes
/// into a `precise` variable, a compiler may reorder them and assume that no operand is NaN.
bool needs_precise(const ir::Expr& node);

/// Returns the set of library files that a node needs, as a bit mask.
unsigned libraries_for(const ir::Expr& node);
/// Returns the files in such a bit mask, in the order in which they must be included.
std::vector<const char*> library_files(unsigned libraries);

/// Returns true if the library computes some part of `expr` with a loop. Such a loop's steps count against
/// kMaxLoopSteps, so the expression is never fused into another loop.
bool has_loop(const ir::Expr& expr);

/// Returns true if `expr` does arithmetic on float64, beyond moving and converting it. Where a GPU emulates float64,
/// each copy of such an expression is slow to compile, so a kernel should write only one.
bool computes_in_float64(const ir::Expr& expr);

/// The array element of a binding, and so the amount that one load or store moves. It holds `count` of the tensor's
/// elements, which fill whole 32-bit words.
struct Unit {
    ElementType element = ElementType::Float32;
    int count = 4;

    /// Each element takes four bits.
    bool nibbles = false;

    int bytes() const { return nibbles ? count / 2 : element_size(element) * count; }
    bool is_float() const { return element == ElementType::Float32; }
    const char* type() const;

    /// Returns the GLSL for element `lane` (an int expression) of `unit`. With `quickly`, float16 is unpacked by a
    /// built-in function, which may flush subnormals to zero.
    std::string extract(const std::string& unit, const std::string& lane, bool quickly) const;
    /// Returns the GLSL that packs `count` elements into one unit.
    std::string assemble(const std::vector<std::string>& elements) const;
};

}  // namespace tp::kernels::glsl
