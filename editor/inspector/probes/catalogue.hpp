#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "values.hpp"

namespace tp::inspector {

inline std::span<const uint32_t> items(const tp_indices& indices) {
    return {indices.data, indices.count};
}

inline std::span<const tp_attribute_view> attributes(const tp_operator_view& op) {
    return {op.attributes, op.attribute_count};
}

using ModelView = std::shared_ptr<const tp_model_view>;

/// Throws tensorpass::Error.
ModelView view_of(tp_instance instance);

/// A model with its cross-references. Tensors, operators and graphs are indices into its tables; -1 is none.
class Catalogue {
public:
    struct TensorFacts {
        /// As declared, until the model is planned; then the truth.
        tp_array array{};
        bool planned = false;
        int producer = -1;
        int graph = 0;
        std::vector<int> consumers;
    };

    explicit Catalogue(ModelView given);

    /// Takes the true types and shapes, one for each tensor, of rank -1 where there is none.
    void set_shapes(const std::vector<tp_array>& arrays);

    const tp_graph_view& main() const { return graphs.front(); }

    /// A tensor by its name, or -1.
    int find(std::string_view name) const;

    /// "" if nothing is known.
    std::string shape(int tensor) const;
    const char* type(int tensor) const;
    const char* kind(int tensor) const;
    /// -1 while a dimension is free.
    int64_t bytes(int tensor) const;

    /// Its name, or failing that its first output's.
    const char* operator_name(int op) const;

    const ModelView view;
    const std::span<const tp_tensor_view> tensors;
    const std::span<const tp_operator_view> operators;
    const std::span<const tp_graph_view> graphs;
    std::vector<TensorFacts> facts;
    std::vector<int> graph_of_operator;
    /// The operator whose attribute a graph is.
    std::vector<int> owner_of_graph;
    std::vector<int> unsupported;
    /// Counts the calls of set_shapes().
    int revision = 0;

private:
    std::unordered_map<std::string_view, int> by_name_;
};

}  // namespace tp::inspector
