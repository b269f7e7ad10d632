#pragma once

#include <optional>
#include <vector>

#include <span>
#include "runtime/ir/building/builder.hpp"
#include "runtime/model/model.hpp"

namespace tp::ops {

/// The limits of the ir::LoweringBudget for one segment. One more step is allowed for each byte of the model's weights.
constexpr int64_t kMaxLoweringWork = int64_t{1} << 24;
constexpr int64_t kMaxLoweringSteps = int64_t{1} << 28;

/// Where the sizes, branches and trip counts that depend on data are decided.
enum class Decisions : uint8_t {
    /// On the GPU. Such a size is a count that shaders read. Lowering stops where it would have to know one.
    OnGpu,
    /// The same, but lowering stops at the first operator that is given such a size.
    BetweenSegments,
    /// During lowering, from the values of all inputs. This is for the CPU reference, and its steps are not limited.
    OnCpu,
};

/// The graph and the operator at which lowering starts.
struct Start {
    uint32_t graph = 0;
    size_t op = 0;
    /// If the graph is a subgraph, the operator of the main graph that contains it.
    int owner = ir::kNoOperator;
    /// True if this segment follows a readback, so that its inputs are the results of earlier segments.
    bool resumes = false;

    bool operator==(const Start&) const = default;
};

/// An input that is state, and that an operator may therefore update in place instead of copying it.
struct Cache {
    ir::ValueId input = 0;
    /// If an operator did, these are its result, and the ir::Update of which that is the start along the axis.
    std::optional<ir::Value> contents;
    ir::Value whole;
};

struct Lowered {
    /// The stored form of each tensor in Model::tensors that was defined or used.
    std::vector<std::optional<ir::Value>> values;
    /// The first operator that was not lowered, or the number of operators if all were.
    size_t end = 0;
    /// Why lowering stopped early, including that operator's name. It is empty if lowering reached the end.
    std::string reason;
};

/// Lowers operators into `builder` until the graph ends or an operator needs a result from the GPU. Such a stretch of
/// operators is a segment. `given` has the tensors that it needs from earlier. An error names the operator at fault.
///
/// Random operators add one input to the program. It has four uint32: the seed's two words, the run's number, and the
/// segment's number within the run. On the CPU they are all zero.
Lowered lower_segment(const Model& model, ir::Builder& builder, const Start& start,
                      const std::vector<std::pair<TensorIndex, ir::Value>>& given,
                      Decisions decisions = Decisions::OnGpu, std::span<Cache> caches = {});

/// Lowers the first segment of the main graph, given a value for each of its inputs in order.
Lowered lower_graph(const Model& model, ir::Builder& builder, const std::vector<ir::Value>& inputs,
                    Decisions decisions = Decisions::OnGpu);

struct InputSpec {
    Shape shape;
    /// These are needed only if they decide a shape. Lowering then throws Fault::MissingInput without them.
    std::optional<Array> values;
};

/// Lowers the whole main graph into a program with the same inputs and outputs. Throws Fault::MissingInput if lowering
/// stops early.
ir::Program lower(const Model& model, const std::vector<InputSpec>& inputs, Decisions decisions = Decisions::OnGpu);

}  // namespace tp::ops
