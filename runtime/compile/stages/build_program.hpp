#pragma once

#include "runtime/compile/stages/signature.hpp"

namespace tp::compile {

struct BuiltProgram {
    ir::Program program;
    Signature signature;
};

/// Lowers the model's operators to primitives, and adds the conversions from and to the textures that are bound. If an
/// operator needs values that only the GPU can give, the program ends before it, and the signature has a `stop`.
BuiltProgram build_program(const Model& model, const Request& request);

/// Whether all dimensions that have this one's symbol must have the same extent. That is not so for "?" and "None",
/// which exporters write for any free dimension.
inline bool names_one_extent(const Dimension& dimension) {
    return dimension.is_free() && !dimension.symbol.empty() && dimension.symbol != "?" && dimension.symbol != "None";
}

}  // namespace tp::compile
