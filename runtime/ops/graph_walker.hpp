#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/analysis/counted.hpp"
#include "runtime/ir/building/builder.hpp"
#include "runtime/model/model.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::ops {

/// The model's inputs that a value follows from, by the last of these that describes one of them.
enum class Origin : uint8_t {
    Settings,         ///< None, or a few integers or booleans whose values the host has given.
    UnknownSettings,  ///< Such inputs, whose values the host has not given.
    Number,           ///< A single float, or in a later segment any input whose values are known.
    Data,             ///< Anything larger, a custom operator, or chance. The CPU must not steer by it.
};

/// Walks a model's graphs and holds the value of each row of its tensor table. All graphs share that table, so a
/// subgraph sees the scopes around it. The model must have passed validate() and require_supported().
class GraphWalker {
public:
    GraphWalker(const Model& model, ir::Builder& builder, Decisions decisions, bool resumes)
        : model_(model),
          builder_(builder),
          decisions_(decisions),
          resumes_(resumes),
          values_(model.tensors.size()),
          reals_(model.tensors.size()) {}

    /// These throw ir::Undecided for an operator that must wait for the GPU. The second gives the graph's outputs.
    void lower(const Operator& op);
    std::vector<ir::Value> graph(const Graph& graph, const std::vector<ir::Value>& inputs);

    /// A tensor as it is stored, and as operators see it. An initializer becomes a constant when it is first asked for.
    const ir::Value& stored(TensorIndex index);
    const ir::Value& value(TensorIndex index);
    /// Takes either form.
    void define(TensorIndex index, const ir::Value& value);

    /// As Builder::host(), but what follows from data is undecided.
    Array host(const ir::Value& value);

    Origin origin(const ir::Value& value);
    bool on_cpu() const { return decisions_ == Decisions::OnCpu; }

    /// The first `count` (an int32 scalar) slices of `value` along `axis`: exactly, if that is known now.
    ir::Value bounded(const ir::Value& value, int axis, const ir::Value& count);

    /// The input that random operators draw from (see lower_segment), and a new number for each use of one.
    ir::Value random_key();
    uint32_t next_random_stream() { return random_streams_++; }

    const Model& model() const { return model_; }
    ir::Builder& builder() const { return builder_; }
    const std::vector<std::optional<ir::Value>>& values() const { return values_; }

private:
    void apply(const Operator& op);
    void apply_to_counted(const Operator& op);
    bool is_counted(TensorIndex index) const { return values_[index] && builder_.counted(*values_[index]); }

    const Model& model_;
    ir::Builder& builder_;
    Decisions decisions_;
    bool resumes_;

    std::vector<std::optional<ir::Value>> values_;
    /// Of narrowed tensors.
    std::vector<std::optional<ir::Value>> reals_;
    /// By ValueId, as far as it has been asked for.
    std::vector<Origin> origins_;
    std::optional<ir::Value> random_key_;
    uint32_t random_streams_ = 0;
};

}  // namespace tp::ops
