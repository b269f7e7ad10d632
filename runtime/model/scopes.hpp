#pragma once

#include <vector>

#include "runtime/model/model.hpp"

// Finds the tensors that a range of a graph's operators uses, including within their subgraphs. Each result has a flag
// for every tensor in Model::tensors.
namespace tp {

std::vector<GraphRef> subgraphs(const Operator& op);

/// These mark the tensors that the operators from `first` up to, but not including, `end` read or write.
std::vector<bool> tensors_read(const Model& model, const Graph& graph, size_t first, size_t end);
std::vector<bool> tensors_written(const Model& model, const Graph& graph, size_t first, size_t end);

/// Marks the tensors that the operators from `first` on read, and the graph's outputs.
std::vector<bool> tensors_needed(const Model& model, const Graph& graph, size_t first);

/// Marks the tensors that cross into or out of a subgraph: the inputs and outputs of subgraphs and of the operators
/// that own them.
std::vector<bool> tensors_crossing(const Model& model);

}  // namespace tp
