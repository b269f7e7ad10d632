#include "editor/toolkit/selftest/selftest.hpp"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "editor/toolkit/selftest/arithmetic_cases.hpp"
#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "editor/toolkit/selftest/measuring.hpp"
#include "editor/toolkit/selftest/timed_cases.hpp"
#include "editor/toolkit/selftest/trial.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/error.hpp"

namespace tp::toolkit {
namespace {

constexpr const char* kDefaults = "kernels";
constexpr const char* kFreeExtents = "free extents";
constexpr const char* kArithmetic = "arithmetic";
constexpr const char* kRealistic = "realistic sizes";

/// A device whose peak is above this many operations a second is timed at the large sizes.
constexpr double kFastDevice = 1e12;
/// The tolerance at realistic sizes, where sums are long and Winograd's method may be used.
constexpr double kRealisticTolerance = 1e-4;

std::vector<std::pair<std::string, int64_t>> limits_of(const GladGLContext& gl) {
    // glad does not load this for OpenGL ES 3.1.
    const auto get = reinterpret_cast<PFNGLGETINTEGER64VPROC>(HeadlessContext::loader("glGetInteger64v"));
    std::vector<std::pair<std::string, int64_t>> limits;
    for (const auto& [name, query] : {std::pair("storage_block_bytes", GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
                                      {"storage_blocks", GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS},
                                      {"storage_alignment", GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT},
                                      {"buffer_texels", GL_MAX_TEXTURE_BUFFER_SIZE},
                                      {"shared_memory_bytes", GL_MAX_COMPUTE_SHARED_MEMORY_SIZE},
                                      {"workgroup_invocations", GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS}}) {
        GLint64 value = 0;
        get(query, &value);
        // OpenGL ES may have no buffer textures.
        limits.emplace_back(name, gl.GetError() == GL_NO_ERROR ? value : 0);
    }
    return limits;
}

class SelfTest {
public:
    SelfTest(tensorpass::Context& context, const SelfTestOptions& options, const Watcher& watcher)
        : context_(context), options_(options), watcher_(watcher) {
        gladLoadGLContext(&gl_, HeadlessContext::loader);
    }

    SelfTestReport run() {
        const auto start = std::chrono::steady_clock::now();
        describe_device();
        const std::vector<KernelCase> kernels = chosen(kernel_cases());
        const std::vector<ArithmeticCase> arithmetic = chosen(arithmetic_cases());
        const std::vector<TimedCase> timed = chosen(timed_cases());
        if (kernels.empty() && arithmetic.empty() && timed.empty())
            fail(Fault::UnknownName, "no case of the self-test has {} in its name", quote(options_.only));

        // The fractions are roughly those of the time on a software driver.
        each(kernels, 0, 0.6F, &SelfTest::check_kernel);
        each(arithmetic, 0.6F, 0.63F, &SelfTest::check_arithmetic);
        if (!timed.empty()) report_.peaks = measure_peaks(context_, gl_, report_);
        each(timed, 0.68F, 1, &SelfTest::check_and_time);
        watcher_(1);
        report_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return report_;
    }

private:
    /// Only a plan says which profile the plugin has chosen, so this makes a trivial one.
    std::string profile_name() const {
        const Model model = x_to_y({1}, [](ModelBuilder& m, TensorIndex x) { return m.op("Neg", {x}); });
        Session session(context_, ModelFile{model, asset::encode(model)}, {.kernel_set = options_.plan.kernel_set});
        return nlohmann::json::parse(session.report(TP_REPORT_JSON))["profile"];
    }

    void describe_device() {
        const tp_context_info info = context_.info();
        const uint32_t version = tp_version();
        report_ = {fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100),
                   info.renderer,
                   info.version,
                   info.software != 0,
                   profile_name(),
                   options_.flags,
                   limits_of(gl_)};

        variants_ = variant_names(context_, options_.plan.kernel_set);
        if (options_.plan.variant.empty()) return;
        if (std::ranges::count(variants_, options_.plan.variant) == 0)
            fail(Fault::UnknownName, "this device has no variant {}", quote(options_.plan.variant));
        variants_.clear();
    }

    template <typename Case>
    std::vector<Case> chosen(std::vector<Case> cases) const {
        std::erase_if(cases, [&](const Case& each) { return each.name.find(options_.only) == std::string::npos; });
        return cases;
    }

    template <typename Case>
    void each(const std::vector<Case>& cases, float from, float to, void (SelfTest::*step)(const Case&)) {
        for (size_t i = 0; i < cases.size(); ++i) {
            share_ = from + (to - from) * static_cast<float>(i) / static_cast<float>(cases.size());
            stop_if_cancelled();
            (this->*step)(cases[i]);
        }
    }

    void stop_if_cancelled() const {
        if (!watcher_(share_)) fail(Fault::InvalidArgument, "the self-test was cancelled");
    }

    /// Checks the case as it is planned by default, and then with free extents and in each variant. Compiling all of
    /// those would take many minutes, so each is run only on the first case in which it changes each kernel's shader.
    /// Returns the default's trial if that was right.
    std::optional<Trial> check_every_way(const KernelCase& kernel, const char* group) {
        const std::vector<Array> inputs = random_inputs(kernel.model);
        const Trial::Judge judge = close_to(evaluate(kernel.model, inputs), kernel.tolerance);
        Trial usual(context_, kernel.name, kernel.model, inputs, options_.plan);
        const bool right = usual.check(report_, group, judge);

        const auto check_if_new = [&](const std::string& way, const Model& model, const PlanOptions& options) {
            stop_if_cancelled();
            group_named(report_, way);
            Trial trial(context_, kernel.name, model, inputs, options);
            bool is_new = usual.planned() && !trial.planned();
            for (const auto& [source, name] : trial.shaders) {
                if (!usual.shaders.contains(source) && changed_.emplace(way, name).second) is_new = true;
            }
            if (is_new) trial.check(report_, way, judge);
        };
        check_if_new(kFreeExtents, with_free_extents(kernel.model), options_.plan);
        for (const std::string& variant : variants_) {
            PlanOptions options = options_.plan;
            options.variant = variant;
            check_if_new("variant " + variant, kernel.model, options);
        }
        return right ? std::optional(std::move(usual)) : std::nullopt;
    }

    void check_kernel(const KernelCase& kernel) { check_every_way(kernel, kDefaults); }

    void check_arithmetic(const ArithmeticCase& each) {
        const Array expected = evaluate(each.model, {each.input})[0];
        Trial(context_, each.name, each.model, {each.input}, options_.plan)
            .check(report_, kArithmetic, [&](const Array& actual, size_t) { return each.compare(actual, expected); });
    }

    /// Checks the small size against the CPU evaluator, and then times the size that suits the device.
    void check_and_time(const TimedCase& timed) {
        Workload work = timed.make(false);
        std::optional<Trial> trial = check_every_way({timed.name, "", work.model, kRealisticTolerance}, kRealistic);
        if (!trial || !report_.peaks) return;

        const SelfTestReport::Peaks peaks = *report_.peaks;
        if (peaks.flops > kFastDevice) {
            stop_if_cancelled();
            work = timed.make(true);
            trial.emplace(context_, timed.name, work.model, random_inputs(work.model), options_.plan);
        }
        const std::optional<double> seconds = trial->time(
            report_, kRealistic, [&](Session& session) { return seconds_for(gl_, [&] { session.enqueue(); }); });
        if (!seconds) return;
        const bool by_bytes = work.flops == 0;
        const double rate = (by_bytes ? work.bytes : work.flops) / *seconds;
        report_.timings.push_back({timed.name, work.size, trial->passes, *seconds, by_bytes, rate,
                                   rate / (by_bytes ? peaks.bytes : peaks.flops)});
    }

    tensorpass::Context& context_;
    const SelfTestOptions& options_;
    const Watcher& watcher_;
    GladGLContext gl_{};
    std::vector<std::string> variants_;
    /// Each group, paired with each kernel whose shader it has been seen to change.
    std::set<std::pair<std::string, std::string>> changed_;
    float share_ = 0;
    SelfTestReport report_;
};

}  // namespace

SelfTestReport self_test(tensorpass::Context& context, const SelfTestOptions& options, const Watcher& watcher) {
    return SelfTest(context, options, watcher).run();
}

}  // namespace tp::toolkit
