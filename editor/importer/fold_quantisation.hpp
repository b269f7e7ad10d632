#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// Moves constant scales and zero points into the tensor table, and refuses those that are not valid. A tensor that
/// only DequantizeLinear reads becomes narrowed, and those operators go, as does the QuantizeLinear that wrote it.
void fold_quantisation(Model& model, const std::vector<KeptOperator>& kept);

}  // namespace tp::importer
