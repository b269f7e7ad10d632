#pragma once

#include <random>
#include <string>
#include <vector>

#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/running/plan_options.hpp"
#include "plugin/headless/headless_context.hpp"
#include "tensorpass.hpp"

// The command line's use of the plugin, through its public headers alone.
namespace tp::toolkit {

/// A current GL context with no window, and the plugin's context in it.
struct Device {
    explicit Device(const DeviceOptions& options = {});

    HeadlessContext gl;
    tensorpass::Context context;
};

/// The same noise on every system: floats from 0 to 1, and any bytes. Wider integers are often indices, so they are
/// 0 or 1.
Array seeded_array(ElementType type, const Shape& shape, std::mt19937& random);

/// That noise for the graph's inputs, at these shapes.
std::vector<Array> seeded_inputs(const Model& model, const std::vector<Shape>& shapes);

Array read_output(tensorpass::Instance& instance, const std::string& output);

/// An instance of a model, whose inputs and outputs are arrays in the graph's order.
class Session {
public:
    Session(const tensorpass::Context& context, const ModelFile& file, const PlanOptions& options);

    void set_shapes(const std::vector<Shape>& shapes);

    /// Writes the inputs, runs, and reads the outputs back.
    std::vector<Array> run(const std::vector<Array>& inputs);

    /// `flags` are tp_report_flags.
    std::string report(uint32_t flags);

private:
    std::vector<std::string> inputs_;
    std::vector<std::string> outputs_;
    tensorpass::Instance instance_;
};

}  // namespace tp::toolkit
