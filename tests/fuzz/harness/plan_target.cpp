// Fuzzes planning, with the models that the asset reader accepts.
#include "runtime/compile/compile.hpp"
#include "runtime/compile/report.hpp"
#include "runtime/ir/building/lowering_budget.hpp"
#include "runtime/kernels/devices/variants.hpp"
#include "runtime/ops/custom/custom_operators.hpp"
#include "tests/fuzz/harness/checks.hpp"

namespace tp::fuzz {
namespace {

/// Fitting a memory limit plans a model dozens of times. For a long sort that takes a second, or a minute under the
/// sanitizers.
constexpr size_t kMaxPassesToTile = 24;

/// Planning may spend seconds on constants, which would leave the fuzzer no time for anything else, so such models are
/// skipped.
bool is_quick_to_plan(const Model& model) {
    ir::Builder builder;
    lower_briefly(model, builder, ops::Decisions::OnGpu);
    double steps = 0;
    for (const ir::Definition& definition : builder.program().definitions) {
        if (builder.is_constant(definition.value)) steps += ir::steps_to_evaluate(builder.program(), definition);
    }
    return steps <= kSteps;
}

compile::Request some_request(const Model& model, Random& random) {
    const kernels::Limits generous{1 << 27, 16, 1 << 27, 65535, true, 8};
    compile::Request request;
    if (random.one_in(4)) request.rows = 1;
    request.device.limits = random.one_in(2) ? generous : kernels::Limits{};
    request.device.tuning = tuning_of(random.pick(kernels::kProfiles));
    const std::vector<const char*> variants = kernels::variant_names(request.device);
    if (random.one_in(2)) request.options.variant = random.pick(variants);
    for (ops::InputSpec& input : small_inputs(model)) request.inputs.push_back({std::move(input)});
    return request;
}

void check_pass(const graph::Graph& graph, const graph::Pass& pass, const kernels::Limits& limits) {
    for (const graph::Band& band : pass.bands) {
        promise(0 <= band.first && band.first < band.end && band.end <= INT32_MAX, "a band has items, within 32 bits");
        promise(band.windows.size() == pass.uses.size(), "a band has a window for each use");
        for (size_t i = 0; i < pass.uses.size(); ++i) {
            const auto [offset, size] = band.windows[i];
            const graph::Resource& resource = graph.resources.at(pass.uses[i].resource);
            promise(offset >= 0 && size > 0 && offset + size <= resource.bytes, "a window lies inside its resource");
            promise((resource.offset + offset) % limits.offset_alignment == 0, "a window is aligned");
            promise(pass.uses[i].access == graph::Access::BufferTexture || size <= limits.block_bytes,
                    "a window fits a storage block");
            promise(resource.imported || resource.offset + resource.bytes <= graph.arenas.at(resource.arena),
                    "a transient lies inside its arena");
        }
    }
}

/// Plans the model, checks the plan, and returns its number of passes.
size_t plan(const Model& model, const compile::Request& request) {
    const compile::Plan plan = compile::compile(model, request);
    for (const graph::Pass& pass : plan.graph.passes) check_pass(plan.graph, pass, request.device.limits);
    const int64_t limit = request.options.memory_limit;
    promise(limit == 0 || plan.graph.arena_bytes() <= limit, "the arenas keep to the memory limit");
    promise(!compile::report(model, std::vector<compile::Segment>{{&plan, plan.planned_sizes}},
                             {.json = request.rows.has_value()})
                 .empty(),
            "a plan prints");
    return plan.graph.passes.size();
}

bool run(const File& file) {
    std::optional<Model> model = decoded(sealed(file));
    if (!model || !accepts([&] { ops::attach_custom_operators(*model, {host_operator()}); })) return false;
    bool quick = false;
    if (!accepts([&] { quick = is_quick_to_plan(*model); }) || !quick) return false;
    // The device and the options are derived from the file, so that the file alone reproduces a finding.
    Random random(static_cast<uint32_t>(std::hash<File>{}(file)));
    compile::Request request = some_request(*model, random);
    size_t passes = 0;
    if (!accepts([&] { passes = plan(*model, request); })) return false;
    if (random.one_in(8) && passes <= kMaxPassesToTile) {
        request.options.memory_limit = int64_t{256} << random.below(20);
        accepts([&] { plan(*model, request); });  // Even a valid model may not fit.
    }
    return true;
}

}  // namespace

Target plan_target() {
    Target target = asset_target();
    target.run = run;
    return target;
}

}  // namespace tp::fuzz
