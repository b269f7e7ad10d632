#pragma once

#include "editor/toolkit/selftest/model_builder.hpp"

namespace tp::toolkit {

/// A model of elementwise operators, with one input and one output, on values that drivers are known to get wrong.
struct ArithmeticCase {
    std::string name;
    Model model;
    Array input;
    /// Each result may differ by this share of its own magnitude. It is 0 where results must be exact.
    double tolerance = 0;

    /// Describes the first wrong result and its input, if there is one.
    std::optional<std::string> compare(const Array& actual, const Array& expected) const;
};

std::vector<ArithmeticCase> arithmetic_cases();

}  // namespace tp::toolkit
