#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/builder.hpp"
#include "runtime/model/model.hpp"

namespace tp::ops {

/// Lowers the main graph into `builder`, given a value for each of its inputs in order. Returns the value of every row
/// of the tensor table that the main graph defines or uses. A refusal names the operator at fault.
///
/// Random operators add one input to the program: four uint32 that hold the seed's two words, the run's number, and 0.
/// On the CPU they are all zero.
std::vector<std::optional<ir::Value>> lower_graph(const Model& model, ir::Builder& builder,
                                                  const std::vector<ir::Value>& inputs);

struct InputSpec {
    Shape shape;
    /// Needed only if the values decide a shape; Fault::MissingInput then says so.
    std::optional<Array> values;
};

/// A whole program, whose inputs and outputs are the main graph's.
ir::Program lower(const Model& model, const std::vector<InputSpec>& inputs);

}  // namespace tp::ops
