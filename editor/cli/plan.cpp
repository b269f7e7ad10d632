#include "editor/cli/commands.hpp"
#include "editor/cli/json.hpp"
#include "editor/cli/session.hpp"

namespace tp::cli {

void plan_command(const Arguments& arguments) {
    const ModelFile file = load_model(arguments.model, arguments.options.shapes);
    const InputShapes inputs = settle_shapes(file.model);
    const Device device(arguments.device);
    Session session(device.context, file, arguments.plan);
    session.set_shapes(inputs.shapes);
    const std::string report =
        session.report((arguments.json ? TP_REPORT_JSON : 0) | (arguments.glsl ? TP_REPORT_GLSL : 0) |
                       (arguments.primitives ? TP_REPORT_PRIMITIVES : 0));
    if (arguments.json) {
        Json json = Json::parse(report);
        json["notes"] = inputs.notes;
        print_json(json);
        return;
    }
    for (const std::string& note : inputs.notes) fmt::print("note: {}\n", note);
    fmt::print("{}", report);
}

}  // namespace tp::cli
