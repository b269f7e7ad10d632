#pragma once

#include "runtime/compile/stages/mode.hpp"
#include "runtime/compile/stages/signature.hpp"

namespace tp::compile {

struct BuiltProgram {
    ir::Program program;
    Signature signature;
    /// For a partial batch, its rows.
    ir::Size rows;
};

/// Lowers the model's operators to primitives, and adds the conversions from and to the textures that are bound. If an
/// operator needs values that only the GPU can give, the program ends before it, and the signature has a `stop`.
BuiltProgram build_program(const Model& model, const Request& request, const Mode& mode);

}  // namespace tp::compile
