#include "runtime/compile/compile.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/compile/stages.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {

ir::ValueId Work::terminal_value(size_t terminal) const {
    const size_t inputs = program.inputs.size();
    return terminal < inputs ? program.inputs[terminal] : program.outputs[terminal - inputs];
}

namespace {

/// Tiling gives up on smaller parts once a plan has this many passes.
constexpr size_t kMaxTiledPasses = 20000;

/// The stages up to the writing of kernels.
Work plan_tasks(const Model& model, const Request& request, bool by_rows, bool winograd) {
    const auto is_free = [&](TensorIndex input) { return !fixed_shape(model.tensors[input]); };
    const bool free_extents = request.start.resumes || std::ranges::any_of(model.main().inputs, is_free);
    Work work{model, request, {request}, by_rows, winograd, free_extents};
    lower(work);
    work.plan.primitives = ir::to_text(work.program);
    if (request.partial_batches) find_batch_axes(work);
    name_layers(work);
    sum_quantised(work);
    choose_algorithms(work);
    legalise(work);
    fold(work);
    fuse(work);
    return work;
}

Plan untiled(const Model& model, const Request& request) {
    Work work = plan_tasks(model, request, false, request.options.winograd);
    write_passes(work);
    const auto is_counted = [](const Port& port) { return port.counted_axis >= 0; };
    if (request.partial_batches && !work.plan.stop && std::ranges::none_of(work.plan.outputs, is_counted))
        limit_rows(work);
    return stream(work, 1).value();
}

/// Puts ever more tensors in ever smaller rings until the arenas fit. `least` follows the smallest that were seen; what
/// is tried does not depend on the limit, so that size can be asked for.
std::optional<Plan> tiled(const Work& tasks, int64_t& least) {
    Work whole = tasks;
    write_passes(whole);
    int64_t largest = 0;
    for (const Content& content : whole.plan.contents) {
        const graph::Resource& resource = whole.plan.graph.resources[content.resource];
        if (!resource.imported && content.placement.span == kernels::Span::Whole)
            largest = std::max(largest, resource.bytes);
    }
    std::vector<ir::ValueId> tried;
    for (const int64_t share : {4, 16, 64}) {
        const std::vector<ir::ValueId> values = find_streamable(whole, largest / share);
        if (values == std::exchange(tried, values)) continue;
        Work work = tasks;
        for (const ir::ValueId id : values) work.placements[id].span = kernels::Span::Ring;
        write_passes(work);
        int64_t best = INT64_MAX;
        int64_t best_steps = 0;
        for (int64_t steps = 4; steps * work.tasks.size() <= kMaxTiledPasses; steps += steps / 2) {
            std::optional<Plan> plan = stream(work, steps);
            if (!plan) continue;
            const int64_t bytes = plan->graph.arena_bytes();
            if (bytes <= tasks.request.options.memory_limit) return plan;
            least = std::min(least, bytes);
            if (bytes < best) std::tie(best, best_steps) = std::pair(bytes, steps);
            // More parts may not help at once: rings can share memory while there are fewer parts than passes, or while
            // parts end where images do.
            if (steps > 3 * best_steps && steps > std::ssize(work.tasks)) break;
        }
    }
    return std::nullopt;
}

}  // namespace

Plan compile(const Model& model, const Request& request) {
    Plan plan = untiled(model, request);
    const int64_t limit = request.options.memory_limit;
    int64_t least = plan.graph.arena_bytes();
    if (limit == 0 || least <= limit) return plan;

    // Winograd's tiles of four rows make for longer rings.
    const bool has_winograd = std::ranges::count(plan.notes, "winograd", &PassNote::kernel) > 0;
    std::optional<Plan> fitting = tiled(plan_tasks(model, request, true, has_winograd), least);
    if (!fitting && has_winograd) fitting = tiled(plan_tasks(model, request, true, false), least);
    if (fitting) return std::move(*fitting);
    fail(Fault::Unsupported,
         "even in tiles, the model needs {} bytes ({} MiB) of transient memory at this size, and the limit is {} "
         "bytes; raise it or use a smaller input",
         least, ceil_div(least, 1 << 20), limit);
}

}  // namespace tp::compile
