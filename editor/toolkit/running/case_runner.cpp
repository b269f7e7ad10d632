#include "editor/toolkit/running/case_runner.hpp"

#include <algorithm>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/files/input_files.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/error.hpp"

namespace tp::toolkit {
namespace {

/// Joins the lines of a report, dropping their indentation.
std::string one_line(std::string_view text) {
    std::string line;
    bool after_break = false;
    for (const char c : text) {
        if (c == '\n' || (after_break && c == ' ')) {
            after_break = true;
            continue;
        }
        if (std::exchange(after_break, false)) line += line.ends_with(':') ? " " : "; ";
        line += c;
    }
    return line;
}

CaseResult check_case(const tensorpass::Context& context, const std::filesystem::path& folder,
                      const PlanOptions& options) {
    const ModelFile file = load_model(importer::case_model(folder));
    const Graph& graph = file.model.main();
    const importer::TestCase test = importer::load_case(folder);
    Session session(context, file, options);
    for (const importer::DataSet& set : test.data_sets) {
        // A TFLite model's variables come last, and have no files. They start each data set as zeros.
        const size_t states = set.inputs.size() < graph.inputs.size() ? file.model.settings.state_pairs.size() : 0;
        if (set.inputs.size() + states != graph.inputs.size() || set.outputs.size() + states != graph.outputs.size()) {
            fail(Fault::File, "{} has {} inputs and {} outputs, but the model has {} and {}; give one file for each",
                 quote(set.name), set.inputs.size(), set.outputs.size(), graph.inputs.size(), graph.outputs.size());
        }
        std::vector<Array> inputs = set.inputs;
        while (inputs.size() < graph.inputs.size())
            inputs.push_back(initial_state(file.model, file.model.tensors[graph.inputs[inputs.size()]], set.inputs));
        const std::vector<Array> outputs = session.run(inputs);
        for (size_t i = 0; i < set.outputs.size(); ++i) {
            if (std::ranges::count(test.skip_outputs, i) > 0) continue;
            if (const auto mismatch = importer::compare(outputs[i], set.outputs[i], test.tolerance)) {
                return {Verdict::Wrong, fmt::format("{}, output {} {}: {}", printable(set.name), i,
                                                    quote(file.model.tensors[graph.outputs[i]].name), *mismatch)};
            }
        }
    }
    return {};
}

CaseResult stopped(bool unsupported, const std::exception& error) {
    return {unsupported ? Verdict::Refused : Verdict::Error, one_line(message_of(error))};
}

}  // namespace

CaseResult run_case(const tensorpass::Context& context, const std::filesystem::path& folder,
                    const PlanOptions& options) {
    try {
        return check_case(context, folder, options);
    } catch (const Error& error) {
        return stopped(error.fault() == Fault::Unsupported, error);
    } catch (const tensorpass::Error& error) {
        return stopped(error.status() == TP_ERROR_UNSUPPORTED, error);
    } catch (const std::exception& error) {
        return stopped(false, error);
    }
}

}  // namespace tp::toolkit
