#include "editor/cli/commands.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp::cli {

void plan_command(const Arguments& arguments) {
    const toolkit::ModelFile file = toolkit::load_model(arguments.model, arguments.options.shapes);
    const toolkit::InputShapes inputs = toolkit::settle_shapes(file.model);
    const toolkit::Device device(arguments.device);
    toolkit::Session session(device.context, file, arguments.plan);
    session.set_shapes(inputs.shapes);
    const std::string report =
        session.report((arguments.json ? TP_REPORT_JSON : 0) | (arguments.glsl ? TP_REPORT_GLSL : 0) |
                       (arguments.primitives ? TP_REPORT_PRIMITIVES : 0));
    if (arguments.json) {
        toolkit::Json json = toolkit::Json::parse(report);
        json["notes"] = inputs.notes;
        toolkit::print_json(json);
        return;
    }
    for (const std::string& note : inputs.notes) fmt::print("note: {}\n", note);
    fmt::print("{}", report);
}

}  // namespace tp::cli
