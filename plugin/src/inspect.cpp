#include <fmt/ranges.h>

#include "plugin/src/boundary.hpp"
#include "runtime/compile/report.hpp"
#include "runtime/kernels/devices/variants.hpp"
#include "tensorpass_inspect.h"

using namespace tp;
using namespace tp::plugin;
using execute::Instance;

namespace {

TensorIndex find_tensor(const Model& model, const char* name) {
    const auto found = std::ranges::find(model.tensors, required(name, "options->pinned[i]"), &Tensor::name);
    if (found == model.tensors.end()) fail(Fault::UnknownName, "the model has no tensor named {} to pin", quote(name));
    return found - model.tensors.begin();
}

kernels::Device device_with(const tp_context& context, const tp_kernel_set& kernel_set) {
    kernels::Device device = context.runtime.device();
    const gl::DriverInfo& driver = context.runtime.driver().info();
    using enum kernels::Profile;
    const kernels::Profile hardware =
        driver.software ? Unknown : kernels::hardware_profile(driver.vendor, driver.renderer, driver.es);
    // These follow the order of tp_kernel_set, from TP_KERNELS_SOFTWARE on.
    const std::array profiles{Software, hardware, Amd, Intel, Nvidia, Mobile, Unknown};
    const auto set = checked_enum<tp_kernel_set>(kernel_set, TP_KERNELS_UNKNOWN, "kernel_set");
    if (set != TP_KERNELS_DEFAULT) device.tuning = tuning_of(profiles.at(set - TP_KERNELS_SOFTWARE), device.limits);
    return device;
}

}  // namespace

tp_status tp_inspect_configure(tp_instance instance, const tp_inspect_options* options, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const tp_inspect_options given = read_struct(options, "options");
        checked_flags(given.disabled, TP_OPTIMISE_WINOGRAD, "options->disabled");
        const auto on = [&](tp_optimisation optimisation) { return (given.disabled & optimisation) == 0; };
        compile::Options settings{on(TP_OPTIMISE_FOLDING), on(TP_OPTIMISE_FUSION),   on(TP_OPTIMISE_LAYOUT),
                                  on(TP_OPTIMISE_KERNELS), on(TP_OPTIMISE_ALIASING), on(TP_OPTIMISE_WINOGRAD)};
        for (uint32_t i = 0; i < given.pinned_count; ++i) {
            settings.pinned.push_back(find_tensor(self.model(), required(given.pinned, "options->pinned")[i]));
        }
        const kernels::Device device = device_with(*instance.context, given.kernel_set);
        if (given.variant != nullptr) {
            settings.variant = given.variant;
            if (!kernels::is_variant(settings.variant))
                fail(Fault::UnknownName, "this device has no variant {}; it has {}", quote(settings.variant),
                     fmt::join(variant_names(device), ", "));
        }
        self.configure(settings, device.tuning);
    });
}

tp_status tp_inspect_variant(tp_context* context, tp_kernel_set kernel_set, uint32_t index, const char** name,
                             tp_error* error) {
    return on_gl_thread(context, error, [&] {
        const std::vector<const char*> names = variant_names(device_with(*required(context, "context"), kernel_set));
        *required(name, "name") = index < names.size() ? names[index] : nullptr;
    });
}

tp_status tp_inspect_report(tp_instance instance, uint32_t flags, void (*sink)(void* user, const char* text),
                            void* user, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        required(sink, "sink");
        checked_flags(flags, TP_REPORT_TIMES, "flags");
        const std::vector<double> times = flags & TP_REPORT_TIMES ? self.run_timed() : std::vector<double>{};
        const compile::ReportOptions options{(flags & TP_REPORT_JSON) != 0, (flags & TP_REPORT_GLSL) != 0,
                                             (flags & TP_REPORT_PRIMITIVES) != 0, times};
        const execute::Executable& planned = self.plan();
        sink(user, compile::report(*planned.model(), self.segments(), options).c_str());
    });
}
