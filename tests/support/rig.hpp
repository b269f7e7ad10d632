#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <span>

#include "plugin/headless/headless_context.hpp"
#include "runtime/model/model.hpp"
#include "tensorpass.hpp"
#include "tensorpass_inspect.h"
#include "tests/support/gl_monitor.hpp"

// A host for tests of the plugin.
namespace tp::test {

/// A GL context under a monitor, with the plugin's context in it. The test fails if the monitor has found a problem by
/// the time the rig is destroyed. With TP_CONTEXT_MINIMAL_DEVICE, commands must keep within that device's limits.
struct Rig {
    explicit Rig(uint32_t flags = 0) : Rig(tp_context_desc{sizeof(tp_context_desc), flags}) {}
    /// The rig fills in the descriptor's loader.
    explicit Rig(tp_context_desc desc);
    ~Rig();

    /// Encodes the model as an asset, and loads that through the plugin.
    tensorpass::Model load(const Model& model) const;
    tensorpass::Instance instantiate(const Model& model) const { return tensorpass::Instance(load(model)); }

    /// Makes a buffer as a host would. It lasts as long as the rig.
    GLuint buffer(std::span<const std::byte> contents) const;
    GLuint buffer(size_t bytes) const { return buffer(std::vector<std::byte>(bytes)); }
    Array read_buffer(GLuint name, int64_t offset, ElementType type, const Shape& shape) const;

    /// Compiles a compute shader as a host would. `glsl` is the text after the #version line.
    GLuint program(const std::string& glsl) const;

    HeadlessContext headless;
    GlMonitor monitor;
    /// The functions for the host's own commands, which the monitor also sees.
    GladGLContext gl{};
    tensorpass::Context context;
};

void configure(tensorpass::Instance& instance, uint32_t disabled, tp_kernel_set kernels = TP_KERNELS_DEFAULT,
               const std::vector<const char*>& pinned = {}, const char* variant = nullptr);

/// Returns the report of the instance's plan. `flags` are tp_report_flags.
std::string plan_report(tensorpass::Instance& instance, uint32_t flags = 0);

/// Sets an input's shape and writes its values.
void write(tensorpass::Instance& instance, const std::string& input, const Array& values);
Array read(tensorpass::Instance& instance, const std::string& output);

/// In these three, inputs and outputs are in the graph's order.
void write_inputs(tensorpass::Instance& instance, const Model& model, const std::vector<Array>& inputs);
std::vector<Array> read_outputs(tensorpass::Instance& instance, const Model& model);
std::vector<Array> run(tensorpass::Instance& instance, const Model& model, const std::vector<Array>& inputs);

/// Checks that floats differ by at most 1e-6 plus `share` of the largest expected magnitude. Summing in another order
/// needs a share of about 1e-6.
void check_close(const Array& actual, const Array& expected, double share = 2e-5);
void check_close(const std::vector<Array>& actual, const std::vector<Array>& expected, double share = 2e-5);

/// Returns true if the arrays are equal bit for bit.
bool identical(const Array& a, const Array& b);

/// Checks that `action` throws this status, with a message that holds `text`.
void check_fails(tp_status status, const std::string& text, const std::function<void()>& action);

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

}  // namespace tp::test
