#pragma once

#include "runtime/model/model.hpp"

namespace tp::test {

/// The indices of sample_model()'s tensors.
enum Row : TensorIndex { kInput, kWeights, kOmitted, kSum, kOutput, kInThen, kInElse };

/// A valid model that holds every kind of property.
inline Model sample_model() {
    Model model;
    model.blob = Array::from_integers(ElementType::Int8, {4}, {1, -2, 3, -4}).bytes;
    const std::vector<Dimension> free_shape{{Dimension::kFree, "batch"}, {0, ""}, {}, {2, ""}};
    const Quantisation per_channel{Quantisation::Kind::PerChannel, {0.5F, 0.25F}, {-1, 1}, 1, 0, -2, 2};
    model.tensors = {
        {"input", TensorKind::Input, ElementType::Float32, free_shape, TensorLayout::Nhwc},
        {"weights", TensorKind::Initializer, ElementType::Int8, {{{2, ""}, {2, ""}}}, {}, per_channel, 0, 4},
        {"", TensorKind::Empty},
        {"sum", TensorKind::Intermediate, static_cast<ElementType>(16), std::vector<Dimension>()},
        {"output", TensorKind::Output},
        {"in then"},
        {std::string("in\0else\xff", 8)},
    };
    const std::vector<Attribute> attributes{
        {"int", INT64_MIN},
        {"zero", int64_t{0}},
        {"float", 0.0F},
        {"text", std::string("same")},
        {"tensor", TensorRef{kWeights}},
        {"ints", std::vector<int64_t>{1, -1}},
        {"floats", std::vector<float>()},
        {"texts", std::vector<std::string>{"", "b"}},
        {"tensors", std::vector<TensorRef>{{kWeights}}},
    };
    const Operator mix{"mix", "Mix", "example", 3, {kInput, kOmitted, kWeights}, {kSum, kOmitted}, attributes};
    const Operator branch{
        "branch", "If", "", 17, {kInput}, {kOutput}, {{"then", GraphRef{1}}, {"others", std::vector<GraphRef>{{2}}}}};
    model.graphs = {
        {"main", {kInput}, {kOutput, kInput, kOutput}, {mix, branch}},
        {"then", {}, {kInThen}, {{"", "Relu", "", 17, {kSum}, {kInThen}}}},
        {"else", {kInElse}, {kInElse, kSum}},
    };
    model.settings = {"sample.onnx", UINT64_MAX - 1, {{"input", free_shape}}};
    const ImageConvention image{TensorLayout::Nhwc, true,         false,    true, true, ColourSpace::Linear, 255,
                                {1, 2, 3, 4},       {5, 6, 7, 8}, Fit::Pad, 32};
    model.settings.images = {{"input", image}, {"output", {.luma = true}}};
    model.settings.state_pairs = {{"output", "input", 2}};
    model.settings.kept_operators = {{"example", "Mix"}};
    return model;
}

}  // namespace tp::test
