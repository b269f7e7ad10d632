#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/builder.hpp"
#include "runtime/model/model.hpp"

namespace tp::ops {

/// The model's inputs that a value follows from, by the last of these that describes one of them.
enum class Origin : uint8_t {
    Settings,         ///< None, or a few integers or booleans whose values the host has given.
    UnknownSettings,  ///< Such inputs, whose values the host has not given.
    Number,           ///< A single float.
    Data,             ///< Anything larger, a custom operator, or chance. The CPU must not steer by it.
};

/// Walks a model's graphs and holds the value of each row of its tensor table. All graphs share that table, so a
/// subgraph sees the scopes around it. The model must have passed validate() and require_supported().
class Lowering {
public:
    Lowering(const Model& model, ir::Builder& builder)
        : model_(model), builder_(builder), values_(model.tensors.size()) {}

    /// Lowers a graph's operators and gives its outputs.
    std::vector<ir::Value> graph(const Graph& graph, const std::vector<ir::Value>& inputs);

    /// An initializer becomes a constant when it is first asked for.
    const ir::Value& value(TensorIndex index);
    void define(TensorIndex index, const ir::Value& value);

    /// Builder::host(), which first refuses a value that would take the CPU too long.
    Array host(const ir::Value& value);

    Origin origin(const ir::Value& value);

    /// The input that random operators draw from (see lower_graph), and a new number for each use of one.
    ir::Value random_key();
    uint32_t next_random_stream() { return random_streams_++; }

    const Model& model() const { return model_; }
    ir::Builder& builder() const { return builder_; }
    const std::vector<std::optional<ir::Value>>& values() const { return values_; }

private:
    void lower_operator(const Operator& op);

    const Model& model_;
    ir::Builder& builder_;
    std::vector<std::optional<ir::Value>> values_;
    /// By ValueId: known to be cheap enough for the CPU.
    std::vector<bool> affordable_;
    /// By ValueId, as far as it has been asked for.
    std::vector<Origin> origins_;
    std::optional<ir::Value> random_key_;
    uint32_t random_streams_ = 0;
};

}  // namespace tp::ops
