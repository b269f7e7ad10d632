#pragma once

#include <unordered_map>

#include "runtime/ir/program.hpp"

// Runs expressions on the CPU, for the evaluator.
namespace tp::ir {

/// `known` holds every value that the body loads.
Array interpret(const Value& result, const Map& map, const std::unordered_map<ValueId, Array>& known);
Array interpret(const Value& result, const Reduce& reduce, const std::unordered_map<ValueId, Array>& known);

Scalar element(const Array& array, int64_t index);

}  // namespace tp::ir
