#pragma once

#include <functional>
#include <optional>

#include "runtime/ir/program.hpp"
#include "runtime/model/model.hpp"

// Lowers a model at import, to learn the true types and shapes of its outputs.
namespace tp::importer {

/// Returns nothing if the result depends on something that is known only at run time: an input's shape or values, or a
/// host's operator.
std::optional<ir::Program> try_lowering(const Model& model);

/// Gives the extent to try for a free dimension.
using Extents = std::function<int64_t(TensorIndex input, size_t axis)>;

/// Lowers the model with these extents for its free dimensions. Returns nothing if that fails.
std::optional<ir::Program> trial_program(Model model, const Extents& extents);

/// Gives outputs that lack a type or a shape those that trials show. An extent is fixed only if it is the same for two
/// different sizes of the inputs.
void declare_outputs(Model& model);

}  // namespace tp::importer
