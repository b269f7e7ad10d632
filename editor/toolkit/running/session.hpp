#pragma once

#include <random>
#include <string>
#include <vector>

#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/running/plan_options.hpp"
#include "plugin/headless/headless_context.hpp"
#include "tensorpass.hpp"

// Runs a model with no window, using only the plugin's public headers.
namespace tp::toolkit {

/// A current GL context with no window, and the plugin's context in it.
struct Device {
    explicit Device(const DeviceOptions& options = {});

    HeadlessContext gl;
    tensorpass::Context context;
};

/// Makes a random array that is the same on every system. Floats run from 0 to 1, and 8-bit integers take any value.
/// Wider integers are often indices, so they are 0 or 1.
Array seeded_array(ElementType type, const Shape& shape, std::mt19937& random);

/// Makes a seeded_array() for each of the graph's inputs, with these shapes.
std::vector<Array> seeded_inputs(const Model& model, const std::vector<Shape>& shapes);

Array read_output(tensorpass::Instance& instance, const std::string& output);

/// Lists the variants that the context can run on top of a kernel set.
std::vector<std::string> variant_names(const tensorpass::Context& context, tp_kernel_set kernel_set);

tensorpass::Model load_in(const tensorpass::Context& context, const ModelFile& file);

void configure(tp_instance instance, const PlanOptions& options);

/// An instance of a model, whose inputs and outputs are arrays in the graph's order.
class Session {
public:
    Session(const tensorpass::Context& context, const ModelFile& file, const PlanOptions& options);

    void set_shapes(const std::vector<Shape>& shapes);

    /// Sets the inputs' shapes and values, which hold for all later runs.
    void write(const std::vector<Array>& inputs);

    /// Issues a run, and does not wait for it.
    void enqueue() { instance_.enqueue(); }

    /// These run, and read the outputs back. The second writes the inputs first.
    std::vector<Array> run();
    std::vector<Array> run(const std::vector<Array>& inputs);

    /// Returns the plan's report. `flags` holds tp_report_flags bits.
    std::string report(uint32_t flags);

private:
    std::vector<std::string> inputs_;
    std::vector<std::string> outputs_;
    tensorpass::Instance instance_;
};

}  // namespace tp::toolkit
