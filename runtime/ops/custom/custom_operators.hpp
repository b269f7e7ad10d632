#pragma once

#include "runtime/model/custom_operator.hpp"
#include "runtime/ops/graph_walker.hpp"

// Lowers custom operators, which import keeps in the model for the host to define.
namespace tp::ops {

/// Attaches a definition to each of the model's kept operators. If several in `registered` match, the last is used.
/// Refuses a missing definition by name, and a node whose attributes, inputs or outputs do not suit its definition.
void attach_custom_operators(Model& model, const std::vector<std::shared_ptr<const CustomOperator>>& registered);

/// Lowers one node of a custom operator. Throws Fault::MissingInput if no definition is attached, as during import.
void lower_custom(GraphWalker& walker, const Operator& op);

}  // namespace tp::ops
