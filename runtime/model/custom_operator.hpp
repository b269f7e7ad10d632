#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// Describes an operator that the host supplies. docs/guides/custom-operators.md gives the contract.
namespace tp {

constexpr size_t kMaxCustomInputs = 7;
constexpr size_t kMaxCustomOutputs = 8;
constexpr size_t kMaxCustomList = 256;

struct CustomAttribute {
    /// The name that the host gave. It becomes part of a GLSL identifier.
    std::string name;
    bool is_integer = false;
    bool is_list = false;
    bool is_required = false;
    /// The value for a node that lacks the attribute. A missing list is empty instead.
    double fallback = 0;
};

/// A tensor's type and shape, without its data. An omitted tensor has the type Undefined.
struct TensorType {
    ElementType type = ElementType::Undefined;
    Shape shape;
};

/// The inputs, attributes and outputs of one node of a custom operator, with concrete shapes.
struct CustomSignature {
    std::vector<TensorType> inputs;
    /// The node's values for each of CustomOperator::attributes, in the same order.
    std::vector<std::vector<double>> attributes;
    std::vector<TensorType> outputs;
};

struct CustomOperator {
    KeptOperator name;
    std::vector<CustomAttribute> attributes;
    /// Sets the types and shapes of the outputs, which start as copies of the first input's, or throws Error. It may be
    /// empty, and may be called on any thread.
    std::function<void(CustomSignature&)> infer;
    std::string glsl;
};

}  // namespace tp
