#pragma once

#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// What can be known about running a model without its shapes.
namespace tp::ops {

struct Refusal {
    /// Null where the cause is a tensor and not an operator.
    const Operator* op = nullptr;
    /// Does not name the operator's node, so that nodes with the same cause can be listed together.
    std::string reason;
};

/// Every unsupported operator, opset, attribute, attribute value and element type, subgraphs included.
std::vector<Refusal> find_unsupported(const Model& model);

/// Throws one report of all that find_unsupported() gives, with the nodes' names, if there is any.
void require_supported(const Model& model);

}  // namespace tp::ops
