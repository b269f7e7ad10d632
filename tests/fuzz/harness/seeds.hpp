#pragma once

#include <vector>

#include "runtime/model/model.hpp"
#include "tests/fuzz/harness/target.hpp"

// Small valid models to start from.
namespace tp::fuzz {

/// Returns a model of one operator for every row of the operator table, except those with subgraphs.
const std::vector<Model>& operator_seeds();

/// Returns ONNX files of several nodes. They cover control flow, functions, quantisation, sizes that the GPU decides,
/// and the ways to store a tensor.
std::vector<File> graph_seeds();

/// Returns all the seeds above as imported models.
std::vector<Model> seed_models();

}  // namespace tp::fuzz
