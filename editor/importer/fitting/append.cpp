#include "editor/importer/fitting/append.hpp"

#include <algorithm>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

ElementType seen_type(const Tensor& tensor) {
    return tensor.is_low_precision() ? tensor.quantisation.real_type : tensor.type;
}

void require_fit(const Tensor& source, const Tensor& input) {
    const auto agree = [](const Dimension& a, const Dimension& b) {
        return a.is_free() || b.is_free() || a.size == b.size;
    };
    const bool types_fit = source.type == ElementType::Undefined || seen_type(source) == seen_type(input) ||
                           seen_type(source) == input.type;
    if (types_fit && (!source.shape || !input.shape || std::ranges::equal(*source.shape, *input.shape, agree))) return;
    const auto text = [](const Tensor& tensor) {
        return to_string(seen_type(tensor)) + (tensor.shape ? " " + to_string(*tensor.shape) : "");
    };
    fail(Fault::Shape, "its input {} is {}, but would be given {}, which is {}; join other tensors", quote(input.name),
         text(input), quote(source.name), text(source));
}

/// Returns the tensor of `model` that each joined input of `next` takes.
std::map<TensorIndex, TensorIndex> find_sources(const Model& model, const Model& next, const std::vector<Join>& joins) {
    std::map<TensorIndex, TensorIndex> sources;
    for (const Join& join : joins) {
        if (!sources.emplace(find_input(next, join.input), find_tensor(model, join.source)).second)
            fail(Fault::InvalidArgument, "its input {} is joined twice; join it once", quote(join.input));
    }
    const std::vector<std::string> ports = port_names(model);
    Tensors open;
    for (const TensorIndex input : next.main().inputs) {
        const std::string& name = next.tensors[input].name;
        if (sources.contains(input) || std::ranges::count(next.settings.state_pairs, name, &StatePair::input) > 0)
            continue;
        if (std::ranges::count(ports, name) > 0) {
            sources[input] = find_tensor(model, name);
        } else {
            open.push_back(input);
        }
    }
    const auto is_result = [&](const auto& entry) { return model.tensors[entry.second].kind != TensorKind::Input; };
    if (joins.empty() && std::ranges::none_of(sources, is_result)) {
        const Tensors results = results_of(model);
        if (open.size() != 1 || results.size() != 1)
            fail(Fault::UnknownName,
                 "none of its inputs has the name of an output; say which to join, as FILE,OUTPUT=INPUT");
        sources[open[0]] = results[0];
    }
    for (const auto& [input, source] : sources) require_fit(model.tensors[source], next.tensors[input]);
    return sources;
}

/// Copies the settings and metadata of `next`. `renamed` gives the new name of each of its ports that remains one.
void adopt_settings(Model& model, const Model& next, const std::map<std::string, std::string>& renamed) {
    for (const ImageSetting& image : next.settings.images) {
        if (renamed.contains(image.tensor))
            model.settings.images.push_back({renamed.at(image.tensor), image.convention});
    }
    for (const StatePair& pair : next.settings.state_pairs) {
        if (renamed.contains(pair.input))
            model.settings.state_pairs.push_back({renamed.at(pair.output), renamed.at(pair.input), pair.batch_axis});
    }
    Metadata& metadata = model.metadata;
    for (const Labels& labels : next.metadata.labels)
        metadata.labels.push_back({renamed.at(labels.output), labels.names});
    for (const auto& [key, value] : next.metadata.entries)
        metadata.entries.push_back({next.settings.source_path + ": " + key, value});
    metadata.notes.insert(metadata.notes.end(), next.metadata.notes.begin(), next.metadata.notes.end());
}

}  // namespace

AppendedModel parse_appended_model(std::string_view text) {
    AppendedModel appended;
    for (size_t comma = text.rfind(','); comma != std::string_view::npos; comma = text.rfind(',')) {
        const std::string_view item = text.substr(comma + 1);
        const size_t equals = item.rfind('=');
        if (equals == std::string_view::npos) break;
        appended.joins.push_back({std::string(item.substr(0, equals)), std::string(item.substr(equals + 1))});
        text = text.substr(0, comma);
    }
    appended.path = text;
    return appended;
}

void append_model(Model& model, Model next, const std::vector<Join>& joins) {
    const std::map<TensorIndex, TensorIndex> sources = find_sources(model, next, joins);
    const std::vector<std::string> earlier = port_names(model);
    Tensors outputs = model.main().outputs;
    for (const auto& entry : sources) std::erase(outputs, entry.second);
    set_outputs(model, outputs);
    forget_lost_ports(model, earlier);

    // Where two tensors have one name, an input or output of `next` keeps it from any other kind of tensor.
    const std::vector<std::string> kept = port_names(model);
    const std::vector<std::string> wanted = port_names(next);
    GraphWriter writer(model);
    const auto first = static_cast<TensorIndex>(model.tensors.size());
    std::map<std::string, std::string> renamed;
    for (TensorIndex index = 0; index < next.tensors.size(); ++index) {
        const Tensor& tensor = next.tensors[index];
        const TensorIndex added = writer.add(tensor);
        if (tensor.kind == TensorKind::Initializer)
            writer.set_values(added,
                              {tensor.type, fixed_shape(tensor).value(), next.blob.slice(tensor.offset, tensor.size)});
        if (sources.contains(index) || std::ranges::count(wanted, tensor.name) == 0) continue;
        if (model.tensors[added].name != tensor.name && std::ranges::count(kept, tensor.name) == 0)
            std::swap(std::ranges::find(model.tensors, tensor.name, &Tensor::name)->name, model.tensors[added].name);
        renamed[tensor.name] = model.tensors[added].name;
    }
    const auto graphs_before = static_cast<uint32_t>(model.graphs.size() - 1);
    for (Graph& graph : next.graphs) {
        each_reference(graph, [&](TensorIndex& index) { index += first; });
        each_subgraph(graph, [&](uint32_t& index) { index += graphs_before; });
    }
    for (const TensorIndex input : next.main().inputs) {
        const auto source = sources.find(input - first);
        if (source == sources.end()) {
            model.graphs[0].inputs.push_back(input);
        } else {
            model.tensors[input].kind = TensorKind::Intermediate;
            writer.append({"", "Identity", "", GraphWriter::kOpset, {source->second}, {input}});
        }
    }
    for (Operator& op : next.graphs[0].operators) writer.append(std::move(op));
    model.graphs.insert(model.graphs.end(), next.graphs.begin() + 1, next.graphs.end());
    outputs.insert(outputs.begin(), next.main().outputs.begin(), next.main().outputs.end());
    set_outputs(model, outputs);
    adopt_settings(model, next, renamed);
    writer.finish();
}

}  // namespace tp::importer
