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

/// Returns a view of the model that an instance runs. Throws tensorpass::Error on failure.
ModelView view_of(tp_instance instance);

/// Whether a free extent's symbol says what it is, unlike those that exporters make up, such as "unk__68".
bool is_meaningful(std::string_view symbol);

/// A model with its cross-references. Tensors, operators and graphs are indices into its tables, and -1 means none.
class Catalogue {
public:
    struct TensorFacts {
        /// The declared type and shape until the model is planned, and the true ones afterwards.
        tp_array array{};
        bool planned = false;
        int producer = -1;
        int graph = 0;
        std::vector<int> consumers;
        /// The tensor that this is a copy of, through any number of Identity operators, or else itself.
        int source = -1;
    };
    /// An operator that refuses the present inputs.
    struct Refusal {
        int op = -1;
        /// The true type and shape of each tensor before it. The others have the rank -1.
        std::vector<tp_array> reached;
    };

    explicit Catalogue(ModelView given);

    /// Records the true type and shape of each tensor. A rank of -1 marks a tensor that has none.
    void set_shapes(const std::vector<tp_array>& arrays);

    const tp_graph_view& main() const { return graphs.front(); }

    /// Returns the tensor of that name, or -1.
    int find(std::string_view name) const;

    /// Returns a tensor's type and shape, as far as they are known for the present inputs.
    const tp_array& array(int tensor) const;
    /// Returns a tensor's shape as text, or "" if it is not known.
    std::string shape(int tensor) const;
    const char* type(int tensor) const;
    const char* kind(int tensor) const;
    /// Returns a tensor's size, or -1 while one of its dimensions is free.
    int64_t bytes(int tensor) const;

    /// Returns an operator's name, or that of its first output if it has none.
    const char* operator_name(int op) const;

    const ModelView view;
    const std::span<const tp_tensor_view> tensors;
    const std::span<const tp_operator_view> operators;
    const std::span<const tp_graph_view> graphs;
    std::vector<TensorFacts> facts;
    std::vector<int> graph_of_operator;
    /// For each graph, the operator that has it as an attribute.
    std::vector<int> owner_of_graph;
    std::vector<int> unsupported;
    Refusal refusal;
    /// Counts the calls of set_shapes().
    int revision = 0;

private:
    std::unordered_map<std::string_view, int> by_name_;
};

}  // namespace tp::inspector
