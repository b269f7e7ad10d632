#pragma once

#include <map>
#include <unordered_map>

#include "runtime/model/model.hpp"

namespace tp::importer {

using Tensors = std::vector<TensorIndex>;
using Attributes = std::vector<Attribute>;

/// Adds tensors and ONNX operators to a model, which is not valid again until finish().
///
/// The order of the calls decides the asset's bytes. So nest them only within one braced list, whose order C++ fixes.
class GraphWriter {
public:
    /// The opset of the operators that it writes.
    static constexpr int64_t kOpset = 21;

    explicit GraphWriter(Model& edited);

    Model& model;
    /// The graph that operators are added to, and the start of the names that tensors get.
    uint32_t graph = 0;
    std::string stem;

    /// Adds a tensor, with a number after its name if another has that name.
    TensorIndex add(Tensor tensor);
    TensorIndex intermediate(std::string_view role) {
        return add({stem + "/" + std::string(role), TensorKind::Intermediate});
    }
    TensorIndex omitted();
    /// Returns `name`, or that with a number after it, so that no tensor has it.
    std::string unused_name(const std::string& name);

    /// Makes a tensor an initializer, which keeps its quantisation. 4-bit values must be packed.
    void set_values(TensorIndex tensor, const Array& values);
    TensorIndex constant(const Array& values);
    TensorIndex integers(const Shape& values);
    TensorIndex integer(int64_t value);
    TensorIndex number(double value, ElementType type = ElementType::Float32);
    TensorIndex reals(const Shape& shape, const std::vector<double>& values);

    void append(Operator op) { model.graphs[graph].operators.push_back(std::move(op)); }
    TensorIndex op(const std::string& type, const Tensors& inputs, Attributes attributes = {});
    Tensors op_with_outputs(size_t count, const std::string& type, const Tensors& inputs, Attributes attributes = {});
    /// The operator that was added last.
    Operator& last() { return model.graphs[graph].operators.back(); }

    TensorIndex cast(TensorIndex x, ElementType type);
    TensorIndex reshape(TensorIndex x, const Shape& shape) { return op("Reshape", {x, integers(shape)}); }
    TensorIndex transpose(TensorIndex x, const Shape& order) { return op("Transpose", {x}, {{"perm", order}}); }
    TensorIndex unsqueeze(TensorIndex x, const Shape& axes) { return op("Unsqueeze", {x, integers(axes)}); }
    TensorIndex squeeze(TensorIndex x, const Shape& axes) { return op("Squeeze", {x, integers(axes)}); }
    TensorIndex slice(TensorIndex x, int64_t axis, int64_t begin, int64_t end = INT32_MAX, int64_t step = 1);
    /// Takes one position along an axis, and drops that axis.
    TensorIndex pick(TensorIndex x, int64_t axis, int64_t position) {
        return op("Gather", {x, integer(position)}, {{"axis", axis}});
    }
    TensorIndex concat(const Tensors& parts, int64_t axis) { return op("Concat", parts, {{"axis", axis}}); }
    /// Applies a Reduce operator along one axis, and drops that axis.
    TensorIndex reduce(const std::string& type, TensorIndex x, int64_t axis);

    /// Stores the new constants and drops the unused tensors, which changes every index.
    void finish();

private:
    /// For each name in use, the last number that was put after it.
    std::unordered_map<std::string, int> names_;
    std::map<TensorIndex, Bytes> values_;
    std::optional<TensorIndex> omitted_;
};

}  // namespace tp::importer
