#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/analysis/counted.hpp"
#include "runtime/ir/building/builder.hpp"
#include "runtime/model/model.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::ops {

/// What kind of input a value depends on, which decides whether lowering may read it on the host. A value that depends
/// on several inputs gets the last kind that any of them has.
enum class Origin : uint8_t {
    Settings,         ///< Only constants, and inputs of a few integers or booleans whose values the host has given.
    UnknownSettings,  ///< Inputs of a few integers or booleans whose values the host has not given.
    Number,           ///< An input of a single float or, after the first segment, any input whose values are known.
    /// A larger input, a custom operator or a random operator. Lowering must not decide anything by it.
    Data,
};

/// Walks a model's graphs, lowering each operator, and holds the value of every tensor. All graphs share one tensor
/// table, so a subgraph sees the tensors around it. The model must have passed validate() and require_supported().
class GraphWalker {
public:
    GraphWalker(const Model& model, ir::Builder& builder, Decisions decisions, bool resumes)
        : model_(model),
          builder_(builder),
          decisions_(decisions),
          resumes_(resumes),
          values_(model.tensors.size()),
          reals_(model.tensors.size()) {}

    /// Lowers one operator. Throws ir::Undecided if that must wait for a result from the GPU.
    void lower(const Operator& op);
    /// Lowers all of a graph's operators, as lower() does, and returns the graph's outputs.
    std::vector<ir::Value> graph(const Graph& graph, const std::vector<ir::Value>& inputs);

    /// Returns a tensor as it is stored. An initializer becomes a constant when it is first asked for.
    const ir::Value& stored(TensorIndex index);
    /// Returns a tensor as operators see it. This differs from stored() for a low-precision tensor, which is
    /// dequantised.
    const ir::Value& value(TensorIndex index);
    /// Sets a tensor's value. For a low-precision tensor, `value` may be either real or already in the stored type.
    void define(TensorIndex index, const ir::Value& value);

    /// Like Builder::host(), but throws ir::Undecided for a value that only the GPU can compute.
    Array host(const ir::Value& value);

    Origin origin(const ir::Value& value);
    bool on_cpu() const { return decisions_ == Decisions::OnCpu; }

    /// Returns the first `count` slices of `value` along `axis`, where `count` is an int32 scalar. If the count is
    /// known now, the result has exactly that length. Otherwise it keeps its length as an upper bound, and carries the
    /// count.
    ir::Value bounded(const ir::Value& value, int axis, const ir::Value& count);

    /// Returns the input from which random operators draw (see lower_segment()).
    ir::Value random_key();
    /// Returns a new number for each use of a random operator.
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
    /// The real values of the low-precision tensors that have been read.
    std::vector<std::optional<ir::Value>> reals_;
    /// The origin of each value, by ValueId. It is filled in only as far as origin() has needed.
    std::vector<Origin> origins_;
    std::optional<ir::Value> random_key_;
    uint32_t random_streams_ = 0;
};

}  // namespace tp::ops
