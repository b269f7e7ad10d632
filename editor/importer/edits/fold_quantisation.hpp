#pragma once

#include "editor/importer/expansion.hpp"
#include "runtime/model/model.hpp"

namespace tp::importer {

/// Moves constant scales and zero points into the tensor table, and refuses those that are not valid. A tensor that
/// only DequantizeLinear reads becomes a low-precision tensor. Those operators are then removed, as is the
/// QuantizeLinear that wrote it. Tensors that share scales get a copy each, which is charged to `expansion`.
void fold_quantisation(Model& model, const std::vector<KeptOperator>& kept, Expansion& expansion);

}  // namespace tp::importer
