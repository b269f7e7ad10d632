// Writes the kernel of NonMaxSuppression.
#include "runtime/ir/primitives/suppress.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"
#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

constexpr int64_t kMaxComparisons = int64_t{1} << 30;
constexpr int kLargestTeam = 256;
/// About how many operations it takes to consider one box. Finding the team's best takes as long as a few of them.
constexpr int64_t kOperationsPerBox = 128;
constexpr int64_t kStepsToPick = 10;

/// Refuses a list that could take too long, as it would if no box suppressed another.
void require_affordable(int64_t boxes, int64_t most, int largest_team) {
    if (most * boxes - (most - 1) * (most - 2) / 2 > kMaxComparisons) {
        fail(Fault::Unsupported,
             "picking up to {} of {} boxes passes the limit of {} comparisons for a class; lower "
             "max_output_boxes_per_class",
             most, boxes, kMaxComparisons);
    }
    if (boxes > 2 * kMaxLoopSteps * largest_team)
        fail(Fault::Unsupported, "it has {} boxes, past the limit of {}", boxes, 2 * kMaxLoopSteps * largest_team);
}

std::optional<Kernel> write_suppress(const Target& target, const Task& /*task*/, const ir::Definition& definition) {
    const auto& suppress = *definition.as<ir::Suppress>();
    const ir::Value& scores = target.program.value(suppress.scores);
    const Size lists = definition.value.shape[0];
    const Size boxes = scores.shape[2];
    const int largest_team = target.device.limits.invocations < kLargestTeam ? kEsLimits.invocations : kLargestTeam;
    require_affordable(boxes.capacity(), suppress.most.capacity(), largest_team);

    Writer writer(target);
    writer.define_extent("MOST", suppress.most);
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

    const int team =
        power_of_two_for(ceil_div(boxes.capacity(), kMaxLoopSteps), target.device.tuning.team_workgroup, largest_team);
    std::optional<Kernel> kernel =
        writer.finish("suppress.comp", lists * suppress.most, Teams{.workgroup = team, .size = team, .period = lists});
    if (!kernel) return std::nullopt;
    const int64_t steps = ceil_div(boxes.capacity(), team) + kStepsToPick;
    kernel->launch.most_periods = periods_within_limit(steps);
    kernel->name = "suppress";
    kernel->variant = fmt::format("{} of {}", suppress.most, boxes);
    kernel->operations = (lists * suppress.most).capacity() * steps * team * kOperationsPerBox;
    kernel->dwindles = true;
    return kernel;
}

}  // namespace

constinit const Family kSuppressFamily{.primitive = typeid(ir::Suppress), .write = write_suppress};

}  // namespace tp::kernels
