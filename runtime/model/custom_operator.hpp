#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model/model.hpp"

// An operator that the host supplies; docs/guides/custom-operators.md gives the contract.
namespace tp {

constexpr size_t kMaxCustomInputs = 7;
constexpr size_t kMaxCustomOutputs = 8;
constexpr size_t kMaxCustomList = 256;

struct CustomAttribute {
    /// The host's text, and part of a GLSL identifier.
    std::string name;
    bool is_integer = false;
    bool is_list = false;
    bool is_required = false;
    /// For a node that lacks it. A list is then empty.
    double fallback = 0;
};

/// A tensor without its data. An omitted one has the type Undefined.
struct TensorType {
    ElementType type = ElementType::Undefined;
    Shape shape;
};

/// One node of a custom operator, for concrete shapes.
struct CustomSignature {
    std::vector<TensorType> inputs;
    /// The numbers of each of CustomOperator::attributes.
    std::vector<std::vector<double>> attributes;
    std::vector<TensorType> outputs;
};

struct CustomOperator {
    KeptOperator name;
    std::vector<CustomAttribute> attributes;
    /// Sets the outputs, which arrive as copies of the first input, or throws Error. It may be empty, and may be called
    /// on any thread.
    std::function<void(CustomSignature&)> infer;
    std::string glsl;
};

}  // namespace tp
