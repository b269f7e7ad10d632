#pragma once

#include "runtime/compile/stages/signature.hpp"
#include "runtime/compile/stages/write_passes.hpp"

namespace tp::compile {

/// Returns the signature with Port::batch_axis set for each output and each state input that holds the batch.
Signature find_batch_axes(const Model& model, const ir::Program& program, Signature signature);

/// For several numbers of rows, works out how many items of each pass those first rows of the outputs depend on. It
/// returns nothing if the plan stops early or has a counted output.
std::vector<RowLimits> limit_rows(const Passes& passes, const Signature& signature);

}  // namespace tp::compile
