#include "runtime/compile/report.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

using Json = nlohmann::ordered_json;

std::vector<graph::ResourceId> touched(const graph::Pass& pass, bool written) {
    std::vector<graph::ResourceId> ids;
    for (const graph::Use& use : pass.uses) {
        if (writes(use.access) == written) ids.push_back(use.resource);
    }
    return ids;
}

/// How a pass is dispatched in one run.
struct Dispatch {
    PassWork work;
    int64_t invocations = 0;
    int64_t workgroups = 0;

    Dispatch(const Segment& segment, const graph::Pass& pass) : work(segment.plan->work(pass, segment.sizes.lengths)) {
        dispatch::Launch launch = pass.launch;
        launch.period = segment.sizes.lengths(segment.plan->sizings[pass.kernel].period);
        const int64_t first = pass.bands.front().first;
        invocations = (launch.period > 0 ? std::min(launch.period, work.items) : work.items) * launch.team;
        workgroups = work.items > 0 ? launch.workgroups(first, first + work.items) : 0;
    }
};

/// The symbols whose lengths a plan's memory follows.
std::vector<const ir::Variable*> limited_symbols(const Plan& plan) {
    std::vector<const ir::Variable*> symbols;
    for (const ir::Variable& variable : plan.symbols->variables()) {
        if (variable.limited) symbols.push_back(&variable);
    }
    return symbols;
}

std::vector<std::string> conditions(const Plan& plan) {
    std::vector<std::string> texts;
    for (const ir::Condition& condition : plan.symbols->conditions()) texts.push_back(formula(condition));
    if (plan.symbols->keeps_lengths() && !plan.sources.empty()) texts.emplace_back("every length is as planned");
    return texts;
}

struct Totals {
    int64_t barriers = 0;
    int64_t multiply_adds = 0;
    int64_t arena_bytes = 0;
    int64_t weight_bytes = 0;

    explicit Totals(const Segment& segment) {
        const Plan& plan = *segment.plan;
        for (const graph::Pass& pass : plan.graph.passes) {
            barriers += pass.barrier != 0 ? 1 : 0;
            multiply_adds += plan.work(pass, segment.sizes.lengths).multiply_adds;
        }
        arena_bytes = plan.graph.arena_bytes();
        for (const Weights& weights : plan.weights) weight_bytes += plan.graph.resources[weights.resource].bytes;
    }
};

Json pass_json(const Model& model, const Segment& segment, const graph::Pass& pass) {
    const PassNote& note = segment.plan->notes[pass.tag];
    const Dispatch dispatch(segment, pass);
    Json operators = Json::array();
    for (const int index : note.operators) {
        const Operator& op = model.main().operators[index];
        operators.push_back({{"index", index}, {"type", op.type}, {"name", op.name}});
    }

    return {{"label", pass.label},
            {"kernel", note.kernel},
            {"variant", note.variant},
            {"layer", note.layer},
            {"program", pass.program},
            {"operators", operators},
            {"barrier", barrier_names(pass.barrier)},
            {"reads", touched(pass, false)},
            {"writes", touched(pass, true)},
            {"invocations", dispatch.invocations},
            {"workgroup", pass.launch.workgroup},
            {"workgroups", dispatch.workgroups},
            {"windows", pass.bands.size()},
            {"iterations", dispatch.work.iterations},
            {"multiply_adds", dispatch.work.multiply_adds},
            {"bytes", note.bytes}};
}

Json as_json(const Model& model, const Segment& segment, const ReportOptions& options) {
    const Plan& plan = *segment.plan;
    const Totals totals(segment);
    Json json{{"profile", plan.request.device.tuning.name},
              {"passes", Json::array()},
              {"resources", Json::array()},
              {"programs", plan.graph.programs.size()},
              {"barriers", totals.barriers},
              {"arenas", plan.graph.arenas},
              {"arena_bytes", totals.arena_bytes},
              {"weight_bytes", totals.weight_bytes},
              {"multiply_adds", totals.multiply_adds}};
    for (size_t i = 0; i < plan.graph.passes.size(); ++i) {
        json["passes"].push_back(pass_json(model, segment, plan.graph.passes[i]));
        if (!options.times.empty()) json["passes"].back()["time_ms"] = options.times[i];
    }
    for (const graph::Resource& resource : plan.graph.resources) {
        Json entry{{"label", resource.label},
                   {"bytes", resource.bytes},
                   {"first_pass", resource.first_pass},
                   {"last_pass", resource.last_pass}};
        if (resource.arena >= 0) entry.update({{"arena", resource.arena}, {"offset", resource.offset}});
        json["resources"].push_back(entry);
    }
    json["capacities"] = Json::object();
    for (const ir::Variable* symbol : limited_symbols(plan)) json["capacities"][symbol->name] = symbol->capacity;
    json["conditions"] = conditions(plan);
    if (plan.stop) json["continues"] = plan.stop->reason;
    if (options.glsl) json["glsl"] = plan.graph.programs;
    if (options.primitives) json["primitives"] = plan.primitives;
    return json;
}

std::string pass_text(const Model& model, const Segment& segment, size_t index, const ReportOptions& options) {
    const Plan& plan = *segment.plan;
    const graph::Pass& pass = plan.graph.passes[index];
    const PassNote& note = plan.notes[pass.tag];
    const Dispatch dispatch(segment, pass);
    std::string text;
    if (pass.barrier != 0) text = fmt::format("     -- barrier: {}\n", fmt::join(barrier_names(pass.barrier), ", "));
    text += fmt::format("{:4} ", index);
    if (!options.times.empty()) text += fmt::format("{:9.3f} ms  ", options.times[index]);
    std::vector<std::string> types;
    types.reserve(note.operators.size());
    for (const int op : note.operators) types.push_back(printable(model.main().operators[op].type));
    text += fmt::format("{:<10} {:<12} {} [{}]\n", note.kernel, note.variant, pass.label, fmt::join(types, " "));
    text += fmt::format("       program {}, {} invocations", pass.program, dispatch.invocations);
    if (pass.bands.size() > 1) text += fmt::format(" in {} windows", pass.bands.size());
    if (pass.loop) text += fmt::format(" in each of {} iterations", dispatch.work.iterations);
    if (dispatch.work.multiply_adds > 0) text += fmt::format(", {} multiply-adds", dispatch.work.multiply_adds);
    return text + fmt::format("; reads [{}], writes [{}]\n", fmt::join(touched(pass, false), " "),
                              fmt::join(touched(pass, true), " "));
}

std::string as_text(const Model& model, const Segment& segment, const ReportOptions& options) {
    const Plan& plan = *segment.plan;
    const graph::Graph& graph = plan.graph;
    std::string text = options.primitives ? "Primitives\n" + plan.primitives + "\nPasses\n" : "Passes\n";
    for (size_t i = 0; i < graph.passes.size(); ++i) text += pass_text(model, segment, i, options);
    text += "\nResources\n";
    for (size_t i = 0; i < graph.resources.size(); ++i) {
        const graph::Resource& resource = graph.resources[i];
        text += fmt::format("{:4} {}: {} bytes", i, resource.label, resource.bytes);
        if (resource.arena >= 0) {
            text += fmt::format(" at {} in arena {}, passes {} to {}", resource.offset, resource.arena,
                                resource.first_pass, resource.last_pass);
        }
        text += "\n";
    }
    const Totals totals(segment);
    text +=
        fmt::format("\n{} passes, {} barriers, {} programs, {} multiply-adds\n{} bytes of arena, {} bytes of weights\n",
                    graph.passes.size(), totals.barriers, graph.programs.size(), totals.multiply_adds,
                    totals.arena_bytes, totals.weight_bytes);
    for (const ir::Variable* symbol : limited_symbols(plan))
        text += fmt::format("The capacity of {} is {}.\n", quote(symbol->name), symbol->capacity);
    for (const std::string& condition : conditions(plan))
        text += fmt::format("It serves runs in which {}.\n", condition);
    if (plan.stop) text += fmt::format("The rest is planned while it runs. {}\n", plan.stop->reason);
    for (size_t i = 0; options.glsl && i < graph.programs.size(); ++i)
        text += fmt::format("\n// Program {}\n{}", i, graph.programs[i]);
    return text;
}

}  // namespace

std::vector<std::string> barrier_names(uint32_t bits) {
    std::vector<std::string> names;
    if (bits & graph::barrier_bit(graph::Access::StorageRead)) names.emplace_back("storage");
    if (bits & graph::barrier_bit(graph::Access::Texture)) names.emplace_back("texture");
    if (bits & graph::barrier_bit(graph::Access::Image)) names.emplace_back("image");
    if (bits & graph::barrier_bit(graph::Access::Uniform)) names.emplace_back("uniform");
    if (bits & graph::barrier_bit(graph::Access::Command)) names.emplace_back("command");
    return names;
}

std::string report(const Model& model, std::span<const Segment> segments, const ReportOptions& options) {
    const ReportOptions untimed{options.json, options.glsl, options.primitives};
    if (options.json) {
        Json json = as_json(model, segments[0], options);
        for (const Segment& later : segments.subspan(1))
            json["later_segments"].push_back(as_json(model, later, untimed));
        return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
    }
    std::string text = as_text(model, segments[0], options);
    for (size_t i = 1; i < segments.size(); ++i)
        text += fmt::format("\nSegment {} of {}\n\n{}", i + 1, segments.size(), as_text(model, segments[i], untimed));
    return text;
}

}  // namespace tp::compile
