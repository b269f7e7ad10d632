// Which of a float32 model's tensors are worth narrowing, and the model with them narrowed.
#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// A convolution or a matrix product.
bool is_product(const Operator& op);

/// An intermediate that a plan would store: one between two products, at the end of a chain of elementwise operators.
struct Activation {
    TensorIndex tensor = 0;
    /// The main graph's operator at the head of that chain.
    size_t head = 0;
    int64_t elements = 0;
};

/// In running order, for inputs like these.
std::vector<Activation> find_activations(Model model, const std::vector<Array>& inputs);

/// The values that a tensor took; infinite if one was not finite.
struct Range {
    double low = 0;
    double high = 0;

    void include(const Array& values);
};

/// What --keep-float calls an operator: its name, or else its first output's.
const std::string& operator_name(const Model& model, const Operator& op);

struct Narrowed {
    Model model;
    /// A sentence for each tensor that had to stay in float32.
    std::vector<std::string> notes;
};

/// `ranges` has one for each activation.
Narrowed narrow(Model model, const Shrinking& shrinking, const std::vector<Activation>& activations,
                const std::vector<Range>& ranges);

}  // namespace tp::importer
