#include "editor/importer/fitting/ports.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {

void fix_input(Model& model, std::string_view text, const std::filesystem::path& folder) {
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos)
        fail(Fault::InvalidArgument, "the constant {} lacks a value; write NAME=1 or NAME=FILE.npy", quote(text));
    const TensorIndex index = find_input(model, text.substr(0, equals));
    Tensor& input = model.tensors[index];
    Tensor real = input;
    if (input.is_low_precision()) real.type = input.quantisation.real_type;
    const std::string_view given = text.substr(equals + 1);
    const std::filesystem::path file = path_from_utf8(given);
    const Array values =
        is_array_file(file) ? read_array_for(path_in(folder, given), real) : parse_literal(given, real);
    input.quantisation = {};
    std::erase(model.graphs[0].inputs, index);
    GraphWriter writer(model);
    writer.set_values(index, values);
    writer.finish();
}

TensorIndex find_tensor(const Model& model, std::string_view name) {
    const auto is_it = [&](TensorIndex index) {
        return model.tensors[index].kind != TensorKind::Empty && model.tensors[index].name == name;
    };
    for (const Tensors* ports : {&model.main().outputs, &model.main().inputs}) {
        if (const auto found = std::ranges::find_if(*ports, is_it); found != ports->end()) return *found;
    }
    for (const Operator& op : model.main().operators) {
        if (const auto found = std::ranges::find_if(op.outputs, is_it); found != op.outputs.end()) return *found;
    }
    fail(Fault::UnknownName, "the main graph computes no tensor {}; `tensorpass info` lists its tensors", quote(name));
}

void set_outputs(Model& model, const Tensors& outputs) {
    const auto change = [&](const Tensors& tensors, TensorKind from, TensorKind to) {
        for (const TensorIndex index : tensors) {
            if (model.tensors[index].kind == from) model.tensors[index].kind = to;
        }
    };
    change(model.main().outputs, TensorKind::Output, TensorKind::Intermediate);
    change(outputs, TensorKind::Intermediate, TensorKind::Output);
    model.graphs[0].outputs = outputs;
}

Tensors results_of(const Model& model) {
    Tensors results = model.main().outputs;
    std::erase_if(results, [&](TensorIndex index) {
        return std::ranges::count(model.settings.state_pairs, model.tensors[index].name, &StatePair::output) > 0;
    });
    return results;
}

void choose_outputs(Model& model, const std::vector<std::string>& names) {
    const std::vector<std::string> earlier = port_names(model);
    GraphWriter writer(model);
    Tensors outputs;
    for (const std::string& name : names) {
        if (std::ranges::count(names, name) > 1)
            fail(Fault::InvalidArgument, "the output {} is named twice; name it once", quote(name));
        TensorIndex index = find_tensor(model, name);
        if (model.tensors[index].kind == TensorKind::Intermediate && model.tensors[index].is_low_precision()) {
            // The host gets real values, under the name that it asked for.
            writer.stem = name;
            const TensorIndex reals = writer.op("Identity", {index});
            std::swap(model.tensors[reals].name, model.tensors[index].name);
            index = reals;
        }
        outputs.push_back(index);
    }
    const std::vector<bool> before = needed_tensors(model);
    std::vector<bool> after;
    // One state's output may need another state, so this repeats until it adds none.
    for (size_t count = 0; std::exchange(count, outputs.size()) != outputs.size();) {
        set_outputs(model, outputs);
        after = needed_tensors(model);
        for (const StatePair& pair : model.settings.state_pairs) {
            const TensorIndex output = find_tensor(model, pair.output);
            if (after[find_tensor(model, pair.input)] && std::ranges::count(outputs, output) == 0)
                outputs.push_back(output);
        }
    }
    std::erase_if(model.graphs[0].inputs, [&](TensorIndex input) { return before[input] && !after[input]; });
    writer.finish();
    forget_lost_ports(model, earlier);
}

std::vector<std::string> port_names(const Model& model) {
    std::vector<std::string> names;
    for (const Tensors* ports : {&model.main().inputs, &model.main().outputs}) {
        for (const TensorIndex index : *ports) names.push_back(model.tensors[index].name);
    }
    return names;
}

void forget_lost_ports(Model& model, const std::vector<std::string>& earlier) {
    std::set<std::string> lost(earlier.begin(), earlier.end());
    for (const std::string& name : port_names(model)) lost.erase(name);
    ImportSettings& settings = model.settings;
    std::erase_if(settings.images, [&](const ImageSetting& image) { return lost.contains(image.tensor); });
    std::erase_if(settings.pinned_shapes, [&](const PinnedShape& pin) { return lost.contains(pin.input); });
    std::erase_if(settings.state_pairs,
                  [&](const StatePair& pair) { return lost.contains(pair.input) || lost.contains(pair.output); });
    std::erase_if(model.metadata.labels, [&](const Labels& labels) { return lost.contains(labels.output); });
}

}  // namespace tp::importer
