#pragma once

#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// Checks a model against the operator table. This finds what is unsupported without needing any shapes.
namespace tp::ops {

struct Refusal {
    /// Null if the cause is a tensor instead of an operator.
    const Operator* op = nullptr;
    /// The reason does not name the node, so that nodes with the same cause can be listed together.
    std::string reason;
};

/// Returns every unsupported operator, opset, attribute, attribute value and element type, including those in
/// subgraphs.
std::vector<Refusal> find_unsupported(const Model& model);

/// If find_unsupported() finds anything, throws one error that lists it all, with the nodes' names.
void require_supported(const Model& model);

}  // namespace tp::ops
