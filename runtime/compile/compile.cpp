#include "runtime/compile/compile.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/compile/stages/attention/recognise_attention.hpp"
#include "runtime/compile/stages/build_program.hpp"
#include "runtime/compile/stages/choose_algorithms.hpp"
#include "runtime/compile/stages/declare_sizes.hpp"
#include "runtime/compile/stages/fold.hpp"
#include "runtime/compile/stages/fusion/fuse.hpp"
#include "runtime/compile/stages/legalise.hpp"
#include "runtime/compile/stages/limit_operands.hpp"
#include "runtime/compile/stages/merging/merge_tasks.hpp"
#include "runtime/compile/stages/narrow_powers.hpp"
#include "runtime/compile/stages/partial_batches.hpp"
#include "runtime/compile/stages/split_weights.hpp"
#include "runtime/compile/stages/stream.hpp"
#include "runtime/compile/stages/sum_quantised.hpp"
#include "runtime/compile/stages/unroll_recurrences.hpp"
#include "runtime/compile/stages/write_passes.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

/// Streaming stops trying smaller parts once a plan would have this many passes.
constexpr size_t kMaxStreamedPasses = 20000;

/// What the stages up to fusion make. Passes can be written from it several times, with different tensors in rings.
struct Draft {
    Signature signature;
    std::string primitives;
    LayerTuning tuning;
    int64_t scratch_limit = 0;
    FoldedProgram folded;
    Tasks tasks;
};

/// Runs the stages from the model to fused tasks.
Draft make_draft(const Model& model, const Request& request, const Mode& mode) {
    const Options& options = request.options;
    const size_t weight_bytes = model.blob.size();

    BuiltProgram built = build_program(model, request, mode);
    if (request.rows) built = crop_to_rows(model, std::move(built));
    auto& [program, signature, rows] = built;
    std::string primitives = ir::to_text(program);
    program = unroll_recurrences(std::move(program), options, request.device, mode);
    LayerTuning tuning(program, request.device, options.variant);
    if (options.fold) program = split_weights(std::move(program), request.device);
    program = sum_quantised(std::move(program), weight_bytes);
    const int64_t scratch = scratch_limit(program);
    if (options.fuse && options.tiled_kernels && request.device.tuning.fuses_attention)
        program = recognise_attention(std::move(program), request.device.tuning);
    program = choose_algorithms(std::move(program), tuning, options, mode, weight_bytes);
    program = legalise(program, options, request.device.tuning);
    if (request.device.limits.es) program = narrow_powers(std::move(program));
    program = limit_operands(std::move(program), options, request.device.limits);
    FoldedProgram folded = fold(std::move(program), options.fold, weight_bytes);
    Tasks tasks =
        fuse(folded, place_ports(folded.program, signature.terminals, request), options, request.device, mode);
    if (options.fuse) tasks = merge_tasks(folded, std::move(tasks), tuning, mode);

    return {std::move(signature), std::move(primitives), std::move(tuning), scratch,
            std::move(folded),    std::move(tasks)};
}

/// Runs the stages from passes to a baked graph. Returns nothing if a ring would not fit a storage block.
std::optional<Schedule> make_schedule(const Request& request, const Draft& draft, const Passes& passes, int64_t parts) {
    const kernels::Limits& limits = request.device.limits;
    std::optional<Schedule> schedule = stream(passes, parts, draft.scratch_limit, limits.block_bytes);
    const int64_t alignment = std::max<int64_t>(limits.offset_alignment, 64);
    if (schedule) graph::bake(schedule->graph, {.alignment = alignment, .alias = request.options.alias});
    return schedule;
}

/// Gathers what the stages made into a plan.
Plan assemble(const Request& request, const Draft& draft, Passes passes, Schedule schedule) {
    Signature signature = connect_ports(draft.signature, draft.folded.program, passes);
    Plan plan{.request = request,
              .graph = std::move(schedule.graph),
              .inputs = std::move(signature.inputs),
              .outputs = std::move(signature.outputs),
              .stop = std::move(signature.stop),
              .random_key = std::move(signature.random_key),
              .weights = std::move(passes.weights),
              .notes = std::move(schedule.notes),
              .contents = std::move(passes.contents),
              .sizings = std::move(passes.sizings),
              .symbols = draft.folded.program.symbols,
              .sources = std::move(signature.sources),
              .capacities = std::move(signature.capacities),
              .primitives = draft.primitives};
    for (std::vector<Port>* ports : {&plan.inputs, &plan.outputs}) {
        for (Port& port : *ports) {
            port.capacity_bytes = kernels::room_for(element_count(port.in_place ? port.in_place->stored : port.sizes) *
                                                    element_size(port.type));
        }
    }
    if (!plan.serves(request, plan.planned_sizes)) throw std::logic_error("a plan does not meet its own conditions");
    // The input values that the plan depends on are in its ports, so the others need not be kept alive.
    for (InputRequest& input : plan.request.inputs) input.tensor.values.reset();
    // A tensor that never exists whole cannot be inspected.
    std::erase_if(plan.contents, [](const Content& content) { return content.placement.span != kernels::Span::Whole; });
    return plan;
}

/// Whether a plan with less room could differ.
bool has_free_sizes(const Model& model, const Request& request) {
    return !declare_sizes(model, request, Room::Exact).sources.empty();
}

/// Makes the usual plan, in which every tensor but scratch exists whole.
Plan plan_whole(const Model& model, const Request& request, const Mode& mode) {
    const Draft draft = make_draft(model, request, mode);
    Passes passes = write_passes(model, draft.folded, draft.tasks, draft.tuning, mode);
    Schedule schedule = make_schedule(request, draft, passes, 1).value();
    return assemble(request, draft, std::move(passes), std::move(schedule));
}

/// The same, or nothing if the plan needs less room.
std::optional<Plan> try_whole(const Model& model, const Request& request, const Mode& mode) {
    try {
        return plan_whole(model, request, mode);
    } catch (const Error& error) {
        if (error.fault() != Fault::Unsupported || mode.room == Room::Exact || !has_free_sizes(model, request)) throw;
    }
    return std::nullopt;
}

/// The size in bytes of the largest intermediate that exists whole.
int64_t largest_intermediate(const Passes& passes) {
    int64_t largest = 0;
    for (const Content& content : passes.contents) {
        const graph::Resource& resource = passes.graph.resources[content.resource];
        if (!resource.imported && content.placement.span == kernels::Span::Whole)
            largest = std::max(largest, resource.bytes);
    }
    return largest;
}

/// Cuts the passes into more and more parts, until the arenas fit the memory limit or stop shrinking. It lowers `least`
/// to the smallest size of arenas that it sees.
std::optional<Schedule> fit_schedule(const Request& request, const Draft& draft, const Passes& passes, int64_t& least) {
    const size_t task_count = draft.tasks.tasks.size();
    int64_t best = INT64_MAX;
    int64_t best_parts = 0;
    for (int64_t parts = 4; parts * task_count <= kMaxStreamedPasses; parts += parts / 2) {
        std::optional<Schedule> schedule = make_schedule(request, draft, passes, parts);
        if (!schedule) continue;
        const int64_t bytes = schedule->graph.arena_bytes();
        if (bytes <= request.options.memory_limit) return schedule;
        least = std::min(least, bytes);
        if (bytes < best) std::tie(best, best_parts) = std::pair(bytes, parts);
        // The size can rise before it falls, so the search goes on well past the best so far. Rings can share memory
        // while there are fewer parts than passes, or while parts end where images do.
        if (parts > 3 * best_parts && parts > static_cast<int64_t>(task_count)) break;
    }
    return std::nullopt;
}

/// Puts more and more tensors in rings, until the arenas fit the memory limit. What it tries does not depend on the
/// limit, so if it fails, a limit of `least` is sure to succeed.
std::optional<Plan> plan_streamed(const Model& model, const Request& request, const Mode& mode, int64_t& least) {
    const Draft draft = make_draft(model, request, mode);
    const Passes whole = write_passes(model, draft.folded, draft.tasks, draft.tuning, mode);
    std::vector<ir::ValueId> tried;
    for (const int64_t divisor : {4, 16, 64}) {
        const std::vector<ir::ValueId> values = find_streamable(whole, largest_intermediate(whole) / divisor);
        if (values == std::exchange(tried, values)) continue;
        Tasks tasks = draft.tasks;
        for (const ir::ValueId id : values) tasks.placements[id].span = kernels::Span::Ring;
        Passes passes = write_passes(model, draft.folded, tasks, draft.tuning, mode);
        if (std::optional<Schedule> schedule = fit_schedule(request, draft, passes, least))
            return assemble(request, draft, std::move(passes), std::move(*schedule));
    }
    return std::nullopt;
}

/// Tries less and less room, and then streaming, until the plan fits the device and the memory limit.
Plan plan_to_fit(const Model& model, const Request& request, ops::Decisions decisions) {
    const int64_t limit = request.options.memory_limit;
    Mode mode{.decisions = decisions, .winograd = request.options.winograd};
    std::optional<Plan> plan;
    for (const Room room : {Room::Wanted, Room::Tight, Room::Exact}) {
        mode.room = room;
        plan = try_whole(model, request, mode);
        if (plan && (limit == 0 || plan->graph.arena_bytes() <= limit)) return *std::move(plan);
        if (plan && plan->sources.empty()) break;
    }

    // Rings are scheduled for exact lengths.
    int64_t least = plan.value().graph.arena_bytes();
    mode.room = Room::Exact;
    mode.by_rows = true;
    mode.winograd = std::ranges::count(plan->notes, "winograd", &PassNote::kernel) > 0;
    std::optional<Plan> streamed = plan_streamed(model, request, mode, least);
    if (!streamed && mode.winograd) {
        // Winograd's method works on four rows at a time, so the direct one needs shorter rings.
        mode.winograd = false;
        streamed = plan_streamed(model, request, mode, least);
    }
    if (streamed) return std::move(*streamed);
    fail(Fault::Unsupported,
         "even in tiles, the model needs {} bytes ({} MiB) of transient memory at this size, and the limit is {} "
         "bytes; raise it or use a smaller input",
         least, ceil_div(least, 1 << 20), limit);
}

}  // namespace

Plan compile(const Model& model, const Request& request) {
    // If a stage after lowering would need to know a count that is on the GPU, the plan must end where that is made.
    try {
        return plan_to_fit(model, request, ops::Decisions::OnGpu);
    } catch (const ir::Undecided&) {  // NOLINT(bugprone-empty-catch)
    }
    try {
        return plan_to_fit(model, request, ops::Decisions::BetweenSegments);
    } catch (const ir::Undecided& undecided) {
        fail(Fault::Unsupported, "an output cannot be planned, because {}", undecided.what());
    }
}

}  // namespace tp::compile
