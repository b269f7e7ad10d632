#pragma once

#include "runtime/compile/stages/build_program.hpp"

namespace tp::compile {

/// Makes a program compute only the first `rows` of the batch, wherever rows do not depend on one another. It also sets
/// Port::batch_axis for each output and each state input that holds the batch.
BuiltProgram crop_to_rows(const Model& model, BuiltProgram built);

}  // namespace tp::compile
