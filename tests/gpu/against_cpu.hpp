#pragma once

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {

/// How a model is planned.
struct Variant {
    tp_kernel_set kernels = TP_KERNELS_SOFTWARE;
    /// Declares the batch and the axes after the second as free, so that shaders take them as uniforms.
    bool free_extents = false;
    /// The optimisations to turn off, as tp_optimisation bits.
    uint32_t disabled = 0;
    /// The name of one of the tuner's variants, or null.
    const char* name = nullptr;
};

using Variants = std::vector<Variant>;

/// Each of these pairs covers both kernel sets, and both fixed and free extents.
inline const Variants kTwoVariants{{TP_KERNELS_SOFTWARE, false}, {TP_KERNELS_HARDWARE, true}};
inline const Variants kOtherTwoVariants{{TP_KERNELS_SOFTWARE, true}, {TP_KERNELS_HARDWARE, false}};
inline const Variants kAllVariants{kTwoVariants[0], kTwoVariants[1], kOtherTwoVariants[0], kOtherTwoVariants[1]};

inline tensorpass::Instance instantiate(const Rig& rig, Model model, const Variant& variant) {
    if (variant.free_extents) model = toolkit::with_free_extents(std::move(model));
    tensorpass::Instance instance = rig.instantiate(model);
    configure(instance, variant.disabled, variant.kernels, {}, variant.name);
    return instance;
}

/// Runs the model on random inputs in each variant, and compares the results with the CPU evaluator's. Each plan's
/// report must contain `planned`, which proves that the test reaches the kernel that it means to.
inline void check_against_cpu(Rig& rig, const Model& model, const Variants& variants, const std::string& planned = "",
                              double share = 2e-5) {
    rig.monitor.check_shared_memory();
    const std::vector<Array> inputs = random_inputs(model);
    const std::vector<Array> expected = evaluate(model, inputs);
    for (const Variant& variant : variants) {
        INFO("kernel set ", variant.kernels, ", free extents ", variant.free_extents, ", disabled ", variant.disabled,
             ", variant ", std::string(variant.name ? variant.name : "none"));
        tensorpass::Instance instance = instantiate(rig, model, variant);
        try {
            check_close(run(instance, model, inputs), expected, share);
            const std::string report = plan_report(instance);
            CHECK_MESSAGE(contains(report, planned), planned, " is not in\n", report);
        } catch (const tensorpass::Error& error) {
            FAIL_CHECK(std::string(error.what()));
        }
        CHECK(rig.monitor.take_problems() == "");
    }
}

}  // namespace tp::test
