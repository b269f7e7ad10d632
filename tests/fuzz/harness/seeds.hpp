#pragma once

#include <vector>

#include "runtime/model/model.hpp"
#include "tests/fuzz/harness/target.hpp"

// Small valid models to start from.
namespace tp::fuzz {

/// One operator each, for every row of the table but those with subgraphs.
const std::vector<Model>& operator_seeds();

/// ONNX files of several nodes: control flow, functions, quantisation, counted sizes, and the ways to store a tensor.
std::vector<File> graph_seeds();

/// All of those, imported.
std::vector<Model> seed_models();

}  // namespace tp::fuzz
