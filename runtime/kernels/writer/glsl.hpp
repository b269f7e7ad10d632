#pragma once

#include <string>
#include <vector>

#include "runtime/ir/expressions/expr.hpp"

// How element types and scalar operations are spelt in GLSL, with the help of the library in shaders/.
namespace tp::kernels::glsl {

/// The type that holds an element in registers.
const char* type(ElementType element);

std::string literal(ElementType element, ir::Scalar value);

/// A node from Op::Cast on, given its arguments' text.
std::string operation(const ir::Expr& node, const std::vector<std::string>& args);

/// True for float arithmetic and comparisons that GLSL's own operators do. Unless their result goes into a `precise`
/// variable, a compiler may reorder them, and assume that they never meet NaN.
bool needs_precise(const ir::Expr& node);

/// The library files that a node needs, as bits, and the files for such bits in the order they are included.
unsigned libraries_for(const ir::Expr& node);
std::vector<const char*> library_files(unsigned libraries);

/// True if the library computes some part of `expr` with a loop. Those turns count against kMaxLoopSteps, so such
/// expressions are never fused into another loop.
bool has_loop(const ir::Expr& expr);

/// What a binding is an array of: `count` elements, which fill whole 32-bit words.
struct Unit {
    ElementType element = ElementType::Float32;
    int count = 4;

    /// Each takes four bits.
    bool nibbles = false;

    int bytes() const { return nibbles ? count / 2 : element_size(element) * count; }
    bool is_float() const { return element == ElementType::Float32; }
    const char* type() const;

    /// Element number `lane` (an int expression) of a unit. If `quickly`, a driver may take a subnormal float16 as 0.
    std::string extract(const std::string& unit, const std::string& lane, bool quickly) const;
    std::string assemble(const std::vector<std::string>& elements) const;
};

}  // namespace tp::kernels::glsl
