// Chooses the tensors of a float32 model that are worth storing in low precision, and converts them.
#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// Whether the operator is a convolution or a matrix product.
bool is_product(const Operator& op);

/// An intermediate tensor that a plan would store in memory. It lies between two products, at the end of a chain of
/// elementwise operators.
struct Activation {
    TensorIndex tensor = 0;
    /// The index in the main graph of the operator that starts that chain.
    size_t head = 0;
    int64_t elements = 0;
};

/// Finds the activations that the model has for inputs like these, in running order.
std::vector<Activation> find_activations(Model model, const std::vector<Array>& inputs);

/// The range of a tensor's values, widened to include 0. It is infinite if any value was not finite.
struct Range {
    double low = 0;
    double high = 0;

    void include(const Array& values);
};

/// Returns the name by which --full-precision knows an operator: its own, or else that of its first output.
const std::string& operator_name(const Model& model, const Operator& op);

struct LowPrecisionModel {
    Model model;
    /// A sentence for each tensor that had to stay in float32.
    std::vector<std::string> notes;
};

/// Converts the weights, and the activations if the precision covers them. `ranges` has an entry for each activation.
LowPrecisionModel reduce_precision(Model model, const Shrinking& shrinking, const std::vector<Activation>& activations,
                                   const std::vector<Range>& ranges);

}  // namespace tp::importer
