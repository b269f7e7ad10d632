// Writes the kernel of NonMaxSuppression.
#include "runtime/ir/primitives/suppress.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"
#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

constexpr int64_t kBoxesPerStep = 8;
constexpr int64_t kSteps = 2 * kMaxLoopSteps;
constexpr int64_t kMaxRounds = 4096;

/// Returns how many rounds a list needs in the worst case, in which no box suppresses another. A round is one dispatch,
/// and is short enough to stay within the driver's limit on loops.
int64_t rounds_for(int64_t boxes, int64_t most) {
    const int64_t comparisons = most * boxes - (most - 1) * (most - 2) / 2;
    const int64_t rounds = ceil_div(comparisons / kBoxesPerStep + most + 1, kSteps);
    if (rounds <= kMaxRounds) return rounds;
    fail(
        Fault::Unsupported,
        "picking up to {} of {} boxes passes the limit of {} comparisons for a class; lower max_output_boxes_per_class",
        most, boxes, kMaxRounds * kSteps * kBoxesPerStep);
}

std::optional<Kernel> write_suppress(const Target& target, const Task& /*task*/, const ir::Definition& definition) {
    const auto& suppress = *definition.as<ir::Suppress>();
    const ir::Value& scores = target.program.value(suppress.scores);
    const int64_t lists = definition.value.shape[0];
    const int64_t boxes = scores.shape[2];

    Writer writer(target);
    writer.define("BOXES_PER_STEP", kBoxesPerStep);
    writer.define("STEPS", kSteps);
    writer.define("STATE_WORDS", ir::Suppress::kStateWords);
    writer.define_extent("MOST", suppress.most);
    writer.define_extent("LISTS", lists);
    writer.define_extent("BOXES", boxes);
    writer.define_workspace(definition.value.id);

    const Accessor score{"load_score", {{"list", lists}, {"box", boxes}}};
    const ir::Coords v = score.variables();
    const ir::Index batch = v[0] / scores.shape[1];
    std::vector<ir::Expr> corners;
    corners.reserve(4);
    for (int i = 0; i < 4; ++i) corners.push_back(load(target.program.value(suppress.boxes), {batch, v[1], i}));
    writer.add_load(score, "float", {load(scores, {batch, v[0] % scores.shape[1], v[1]})});
    writer.add_load({"load_box", score.parameters}, "vec4", corners);
    writer.add_load({"load_overlap"}, "float", {load(target.program.value(suppress.overlap), {})});
    const Accessor ratio{"ratio", {}, "vec2 lanes"};
    writer.add_load(ratio, "float", {ratio.lane(0, ElementType::Float32) / ratio.lane(1, ElementType::Float32)});

    std::optional<Kernel> kernel = writer.finish("suppress.comp", lists, target.device.tuning.reduce_workgroup);
    if (!kernel) return std::nullopt;
    const int64_t rounds = rounds_for(boxes, suppress.most);
    kernel->name = "suppress";
    kernel->variant = fmt::format("{} of {}", suppress.most, boxes);
    // Each further round is a band of its own, because bands are dispatched separately with a barrier between them.
    for (int64_t round = 1; round < rounds; ++round) {
        Band band = kernel->bands.front();
        band.first = round * lists;
        band.end = band.first + lists;
        kernel->bands.push_back(std::move(band));
    }
    return kernel;
}

}  // namespace

constinit const Family kSuppressFamily{.primitive = typeid(ir::Suppress), .write = write_suppress};

}  // namespace tp::kernels
