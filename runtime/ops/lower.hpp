#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/building/builder.hpp"
#include "runtime/model/model.hpp"

namespace tp::ops {

/// The budget for lowering one segment: see ir::LoweringBudget. It has a further step for each byte of the model's
/// weights.
constexpr int64_t kMaxLoweringWork = int64_t{1} << 24;
constexpr int64_t kMaxLoweringSteps = int64_t{1} << 28;

/// Where the sizes, branches and trip counts that follow from data are worked out.
enum class Decisions : uint8_t {
    /// A size is a bound with a count, and where that cannot serve, lowering stops.
    OnGpu,
    /// While lowering, from the values of all inputs: for the CPU reference. Its steps are not limited.
    OnCpu,
};

/// Where in a model lowering starts.
struct Start {
    uint32_t graph = 0;
    size_t op = 0;
    /// For a subgraph: the main graph's operator that it belongs to.
    int owner = ir::kNoOperator;
    /// It follows a readback, and its inputs are what earlier segments left.
    bool resumes = false;

    bool operator==(const Start&) const = default;
};

struct Lowered {
    /// As stored, for each row of the tensor table that was defined or used.
    std::vector<std::optional<ir::Value>> values;
    /// The operator that lowering stopped before, or the number of them.
    size_t end = 0;
    /// Why it stopped short, with that operator's name; else empty.
    std::string reason;
};

/// Lowers operators into `builder` for as long as it can, given the tensors that they need from before. A refusal
/// names the operator at fault.
///
/// Random operators add one input to the program: four uint32 that hold the seed's two words, the run's number, and the
/// segment's number in the run. On the CPU they are all zero.
Lowered lower_segment(const Model& model, ir::Builder& builder, const Start& start,
                      const std::vector<std::pair<TensorIndex, ir::Value>>& given,
                      Decisions decisions = Decisions::OnGpu);

/// The main graph from its beginning, given a value for each of its inputs in order.
Lowered lower_graph(const Model& model, ir::Builder& builder, const std::vector<ir::Value>& inputs,
                    Decisions decisions = Decisions::OnGpu);

struct InputSpec {
    Shape shape;
    /// Needed only if the values decide a shape; Fault::MissingInput then says so.
    std::optional<Array> values;
};

/// A whole program, whose inputs and outputs are the main graph's. If lowering stops short, Fault::MissingInput.
ir::Program lower(const Model& model, const std::vector<InputSpec>& inputs, Decisions decisions = Decisions::OnGpu);

}  // namespace tp::ops
