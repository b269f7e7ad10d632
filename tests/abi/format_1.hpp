#pragma once

#include "tests/asset/sample_model.hpp"

namespace tp::test {

/// What assets/every_property.tpass holds: every property of format version 1, with a value that is not its default.
inline Model format_1_model() {
    Model model = sample_model();
    const Quantisation blocks{Quantisation::Kind::PerBlock, {0.5F, 2}, {1, -1}, 0, 2, -4, 4, ElementType::Float32};
    model.tensors.push_back({"blocks", TensorKind::Initializer, ElementType::Int4, {{{4, ""}}}, {}, blocks, 4, 2});
    model.blob = Array::from_integers(ElementType::Int8, {6}, {1, -2, 3, -4, 0x21, 0x7f}).bytes;
    model.settings.shrinking = {Shrinking::Precision::Int4Weights, "samples", {"mix"}};
    return model;
}

}  // namespace tp::test
