#pragma once

#include "runtime/compile/compile.hpp"
#include "runtime/compile/report.hpp"
#include "tests/support/networks.hpp"

// Helpers that plan a model which has one input.
namespace tp::test {

inline const kernels::Device kSoftware{{.block_bytes = 1 << 27, .offset_alignment = 16, .buffer_texels = 1 << 27},
                                       tuning_of(kernels::Profile::Software)};

inline Shape declared_shape(const Model& model) {
    return fixed_shape(model.tensors[model.main().inputs[0]]).value();
}

inline compile::Plan plan_for(const Model& model, const Shape& shape, const compile::Options& options = {},
                              const kernels::Device& device = kSoftware) {
    compile::Request request{.options = options, .device = device};
    request.inputs.resize(1);
    request.inputs[0].tensor.shape = shape;
    return compile::compile(model, request);
}

inline std::string report(const Model& model, const compile::Plan& plan, const compile::ReportOptions& options) {
    return compile::report(model, std::vector<compile::Segment>{{&plan, plan.planned_sizes}}, options);
}

inline bool mentions(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace tp::test
