#pragma once

#include "runtime/model/custom_operator.hpp"
#include "runtime/ops/graph_walker.hpp"

// Operators that import kept for the host.
namespace tp::ops {

/// Gives the model the last of `registered` for each of its kept operators. Refuses, by name, one that is missing, and
/// a node whose attributes or counts do not suit its definition.
void attach_custom_operators(Model& model, const std::vector<std::shared_ptr<const CustomOperator>>& registered);

/// Defines the outputs of a kept node. Fault::MissingInput if no definition is attached, as during import.
void lower_custom(GraphWalker& walker, const Operator& op);

}  // namespace tp::ops
