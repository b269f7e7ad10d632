#include "editor/cli/commands.hpp"
#include "editor/toolkit/files/input_files.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp::cli {
namespace {

bool has_later_segments(toolkit::Session& session) {
    return toolkit::Json::parse(session.report(TP_REPORT_JSON)).contains("continues");
}

/// Gives the session the inputs' values, or else only shapes. Later segments depend on data, so if there are any, this
/// runs the model once. Returns notes on what it assumed.
std::vector<std::string> set_up(toolkit::Session& session, const toolkit::Device& device, const Model& model,
                                const Arguments& arguments) {
    if (!arguments.inputs.empty()) {
        toolkit::Pictures pictures(device, model);
        const toolkit::GivenInputs given = toolkit::assign_inputs(model, arguments.inputs, warn);
        std::vector<std::string> notes;
        session.write(toolkit::read_inputs(model, given, pictures, {arguments.sample_rate, false, warn}, &notes));
        if (has_later_segments(session)) session.enqueue();
        return notes;
    }
    toolkit::InputShapes inputs = toolkit::settle_shapes(model);
    session.set_shapes(inputs.shapes);
    if (!has_later_segments(session)) return inputs.notes;
    try {
        session.write(toolkit::seeded_inputs(model, inputs.shapes));
        session.enqueue();
        inputs.notes.emplace_back("the later segments are those of a run on random values; --input gives others");
    } catch (const tensorpass::Error& error) {
        inputs.notes.push_back(
            fmt::format("a run on random values failed, so give --input to see all segments: {}", error.what()));
    }
    return inputs.notes;
}

}  // namespace

void plan_command(const Arguments& arguments) {
    const toolkit::ModelFile file =
        toolkit::load_model(arguments.model, arguments.options.shapes, arguments.options.images);
    const toolkit::Device device(arguments.device);
    toolkit::Session session(device.context, file, arguments.plan);
    const std::vector<std::string> notes = set_up(session, device, file.model, arguments);
    const std::string report =
        session.report((arguments.json ? TP_REPORT_JSON : 0) | (arguments.glsl ? TP_REPORT_GLSL : 0) |
                       (arguments.primitives ? TP_REPORT_PRIMITIVES : 0));
    if (arguments.json) {
        toolkit::Json json = toolkit::Json::parse(report);
        json["notes"] = notes;
        toolkit::print_json(json);
        return;
    }
    for (const std::string& note : notes) fmt::print("note: {}\n", note);
    fmt::print("{}", report);
}

}  // namespace tp::cli
