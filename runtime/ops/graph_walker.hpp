#pragma once

#include <optional>
#include <vector>

#include <map>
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

    /// The same for Builder::host_sizes().
    ir::Sizes host_sizes(const ir::Value& value);

    /// The same for Builder::whole_size().
    std::optional<ir::Size> whole_size(const ir::Value& scalar);

    Origin origin(const ir::Value& value);
    bool on_cpu() const { return decisions_ == Decisions::OnCpu; }

    /// Makes a size of an int32 scalar that lies from 0 to `limit`. Unless it is known now, it stays on the GPU.
    ir::Size counted(const ir::Value& count, const ir::Size& limit);

    bool counts_on_gpu() const { return decisions_ == Decisions::OnGpu; }

    /// A place for what operators compute from a value, so that the others which need the same `purpose` reuse it.
    std::optional<ir::Value>& shared_result(const std::string& purpose, const ir::Value& value) {
        return shared_results_[{purpose, value.id}];
    }

    /// A place for the elements of the sequence that two values make up, so that it need not be taken apart again.
    std::optional<std::vector<ir::Value>>& sequence(const ir::Value& values, const ir::Value& shapes) {
        return sequences_[{values.id, shapes.id}];
    }

    /// Lets operators update these inputs in place. They must outlive the walker.
    void set_caches(std::span<Cache> caches) { caches_ = caches; }
    /// The cache that a value is the input of, or null.
    Cache* cache(const ir::Value& value) const;

    /// Returns the input from which random operators draw (see lower_segment()).
    ir::Value random_key();
    /// Returns a new number for each use of a random operator.
    uint32_t next_random_stream() { return random_streams_++; }

    const Model& model() const { return model_; }
    ir::Builder& builder() const { return builder_; }
    const std::vector<std::optional<ir::Value>>& values() const { return values_; }

private:
    void apply(const Operator& op);
    /// Throws ir::Undecided for a value that the host may not read.
    void require_on_host(const ir::Value& value);

    const Model& model_;
    ir::Builder& builder_;
    Decisions decisions_;
    bool resumes_;

    std::vector<std::optional<ir::Value>> values_;
    /// The real values of the low-precision tensors that have been read.
    std::vector<std::optional<ir::Value>> reals_;
    /// The origin of each value, by ValueId. It is filled in only as far as origin() has needed.
    std::vector<Origin> origins_;
    std::map<std::pair<std::string, ir::ValueId>, std::optional<ir::Value>> shared_results_;
    std::map<std::pair<ir::ValueId, ir::ValueId>, std::optional<std::vector<ir::Value>>> sequences_;
    std::span<Cache> caches_;
    std::optional<ir::Value> random_key_;
    uint32_t random_streams_ = 0;
};

}  // namespace tp::ops
