#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <tensorpass.hpp>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/importer.hpp"
#include "plugin/demo/graphics.hpp"
#include "runtime/model/error.hpp"

// Helpers for the benchmarks that measure a host's frames. They run a model such as style_mosaic, which maps a picture
// to another of the same size, from texture to texture.
namespace tp::bench {

using Clock = std::chrono::steady_clock;
using demo::Gl;
using demo::Size;

inline double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// Times the work by the wall clock until the driver has finished, which counts both the CPU and the GPU.
template <typename Work>
double time_frame(const Gl& gl, const Work& work) {
    const Clock::time_point start = Clock::now();
    work();
    gl.Finish();
    return milliseconds_since(start);
}

/// Returns a percentile by the nearest-rank method.
inline double percentile(std::vector<double> values, double share) {
    std::ranges::sort(values);
    return values.at(static_cast<size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

struct PictureModel {
    /// The model, with the picture's extents made free and with colours from 0 to 255.
    Model model;
    std::string input;
    std::string output;
    /// The size of picture that the file specifies.
    Size size;
};

inline PictureModel import_picture_model(const char* path) {
    const Model model = importer::read_source(path);
    const Graph& graph = model.main();
    const auto shape = graph.inputs.size() == 1 ? fixed_shape(model.tensors[graph.inputs[0]]) : std::nullopt;
    if (!shape || shape->size() != 4 || graph.outputs.size() != 1) {
        fail(Fault::Shape, "the model must have one NCHW input of fixed size, and one output");
    }
    const std::string& input = model.tensors[graph.inputs[0]].name;
    const std::string& output = model.tensors[graph.outputs[0]].name;
    const importer::ImportOptions options{{importer::parse_pinned_shape(input + "=1,3,height,width")},
                                          {{input, {.scale = 255}}, {output, {.scale = 255}}}};
    return {importer::finish_import(importer::apply_options(model, options)), input, output,
            Size{static_cast<int>((*shape)[3]), static_cast<int>((*shape)[2])}};
}

struct Textures {
    Textures(const Gl& gl, Size size) : source(gl), result(gl) {
        result.resize(size);
        source.resize(size);
        std::vector<uint8_t> noise(size_t{4} * size.width * size.height);
        for (size_t i = 0; i < noise.size(); ++i) noise[i] = static_cast<uint8_t>(i * i / 251);
        gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, noise.data());
    }

    void bind(tensorpass::Instance& instance, const PictureModel& model) const {
        instance.bind_texture(model.input.c_str(), source.texture());
        instance.bind_texture(model.output.c_str(), result.texture());
    }

    demo::Target source;
    demo::Target result;
};

}  // namespace tp::bench
