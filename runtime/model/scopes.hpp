#pragma once

#include <vector>

#include "runtime/model/model.hpp"

// Which tensors a stretch of a graph touches, its subgraphs included. Results have an entry for each row of the table.
namespace tp {

std::vector<GraphRef> subgraphs(const Operator& op);

/// By the operators from `first` to before `end`.
std::vector<bool> tensors_read(const Model& model, const Graph& graph, size_t first, size_t end);
std::vector<bool> tensors_written(const Model& model, const Graph& graph, size_t first, size_t end);

/// What the operators from `first` on read, and the graph's outputs.
std::vector<bool> tensors_needed(const Model& model, const Graph& graph, size_t first);

/// The inputs and outputs of subgraphs, and of the operators that own them.
std::vector<bool> tensors_crossing(const Model& model);

}  // namespace tp
