#include "plugin/src/boundary.hpp"
#include "runtime/compile/report.hpp"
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

}  // namespace

tp_status tp_inspect_configure(tp_instance instance, const tp_inspect_options* options, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const tp_inspect_options given = read_struct(options, "options");
        const auto on = [&](tp_optimisation optimisation) { return (given.disabled & optimisation) == 0; };
        compile::Options settings{on(TP_OPTIMISE_FOLDING), on(TP_OPTIMISE_FUSION), on(TP_OPTIMISE_LAYOUT),
                                  on(TP_OPTIMISE_KERNELS), on(TP_OPTIMISE_ALIASING)};
        for (uint32_t i = 0; i < given.pinned_count; ++i) {
            settings.pinned.push_back(find_tensor(self.model(), required(given.pinned, "options->pinned")[i]));
        }
        const bool software = given.kernel_set == TP_KERNELS_DEFAULT ? instance.context->runtime.gl().software
                                                                     : given.kernel_set == TP_KERNELS_SOFTWARE;
        self.configure(settings, software ? kernels::software_tuning() : kernels::hardware_tuning());
    });
}

tp_status tp_inspect_report(tp_instance instance, uint32_t flags, void (*sink)(void* user, const char* text),
                            void* user, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        required(sink, "sink");
        const std::vector<double> times = flags & TP_REPORT_TIMES ? self.run_timed() : std::vector<double>{};
        const compile::ReportOptions options{(flags & TP_REPORT_JSON) != 0, (flags & TP_REPORT_GLSL) != 0,
                                             (flags & TP_REPORT_PRIMITIVES) != 0, times};
        const execute::Executable& planned = self.plan();
        sink(user, compile::report(*planned.model(), planned.plan(), options).c_str());
    });
}
