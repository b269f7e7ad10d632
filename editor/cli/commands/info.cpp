#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "editor/cli/commands.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/program/json.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/lower.hpp"
#include "runtime/ops/support.hpp"

namespace tp::cli {
namespace {

/// The text output shows only this many items of an attribute's list. The JSON output shows them all.
constexpr size_t kListItemsShown = 16;
/// The same for the bytes of a value in the metadata.
constexpr size_t kValueBytesShown = 200;

/// The facts that `info` computes, as opposed to those that the model stores.
struct Analysis {
    std::vector<ops::Refusal> unsupported;
    std::optional<int64_t> multiply_adds;
    std::vector<std::string> notes;
};

Analysis analyse(const Model& model) {
    Analysis analysis{ops::find_unsupported(model), std::nullopt, model.metadata.notes};
    if (!analysis.unsupported.empty()) return analysis;
    try {
        const toolkit::InputShapes settled = toolkit::settle_shapes(model);
        analysis.notes.insert(analysis.notes.end(), settled.notes.begin(), settled.notes.end());
        std::vector<ops::InputSpec> inputs;
        inputs.reserve(settled.shapes.size());
        for (const Shape& shape : settled.shapes) inputs.push_back({shape, std::nullopt});
        analysis.multiply_adds = ir::multiply_adds(ops::lower(model, inputs));
    } catch (const Error& error) {
        analysis.notes.push_back(fmt::format("the cost is not known: {}", error.what()));
    }
    return analysis;
}

const char* kind_name(const Quantisation& quantisation) {
    static constexpr std::array kNames{"none", "per tensor", "per channel", "per block"};
    return kNames.at(static_cast<size_t>(quantisation.kind));
}

const char* layout_name(TensorLayout layout) {
    static constexpr std::array kNames{"unspecified", "NCHW", "NHWC"};
    return kNames.at(static_cast<size_t>(layout));
}

template <typename Items, typename Convert>
toolkit::Json json_list(const Items& items, Convert convert) {
    toolkit::Json list = toolkit::Json::array();
    for (const auto& item : items) list.push_back(convert(item));
    return list;
}

/// Converts an attribute's value to JSON. NaN and infinity become strings, since JSON has no numbers for them.
struct AttributeJson {
    toolkit::Json operator()(int64_t value) const { return value; }
    toolkit::Json operator()(float value) const {
        return std::isfinite(value) ? toolkit::Json(value) : toolkit::Json(fmt::to_string(value));
    }
    toolkit::Json operator()(const std::string& value) const { return value; }
    toolkit::Json operator()(TensorRef value) const { return {{"tensor", value.index}}; }
    toolkit::Json operator()(GraphRef value) const { return {{"graph", value.index}}; }
    template <typename T>
    toolkit::Json operator()(const std::vector<T>& values) const {
        return json_list(values, *this);
    }
};

toolkit::Json shape_json(const std::vector<Dimension>& shape) {
    return json_list(shape, [](const Dimension& dimension) {
        if (!dimension.is_free()) return toolkit::Json(dimension.size);
        return dimension.symbol.empty() ? toolkit::Json() : toolkit::Json(dimension.symbol);
    });
}

toolkit::Json tensor_json(const Tensor& tensor) {
    toolkit::Json json{{"name", tensor.name},
                       {"kind", to_string(tensor.kind)},
                       {"type", to_string(tensor.type)},
                       {"shape", tensor.shape ? shape_json(*tensor.shape) : toolkit::Json()}};
    if (tensor.layout != TensorLayout::Unspecified) json["layout"] = layout_name(tensor.layout);
    if (tensor.kind == TensorKind::Initializer) json.update({{"offset", tensor.offset}, {"size", tensor.size}});
    if (tensor.is_low_precision()) json["real_type"] = to_string(tensor.quantisation.real_type);
    if (const Quantisation& q = tensor.quantisation; q.kind != Quantisation::Kind::None) {
        json["quantisation"] = {{"kind", kind_name(q)},  {"scales", q.scales},         {"zero_points", q.zero_points},
                                {"axis", q.axis},        {"block_size", q.block_size}, {"real_min", q.real_min},
                                {"real_max", q.real_max}};
    }
    return json;
}

toolkit::Json operator_json(const Operator& op) {
    toolkit::Json attributes = toolkit::Json::object();
    for (const Attribute& attribute : op.attributes) {
        attributes[attribute.name] = std::visit(AttributeJson(), attribute.value);
    }
    return {{"name", op.name},     {"type", op.type},       {"domain", op.domain},     {"version", op.version},
            {"inputs", op.inputs}, {"outputs", op.outputs}, {"attributes", attributes}};
}

toolkit::Json graph_json(const Graph& graph) {
    return {{"name", graph.name},
            {"inputs", graph.inputs},
            {"outputs", graph.outputs},
            {"operators", json_list(graph.operators, operator_json)}};
}

toolkit::Json model_json(const Model& model, const Analysis& analysis) {
    const auto row = [&](TensorIndex index) { return tensor_json(model.tensors[index]); };
    const auto pin = [](const PinnedShape& p) {
        return toolkit::Json{{"input", p.input}, {"shape", shape_json(p.shape)}};
    };
    const auto image = [](const ImageSetting& i) {
        return toolkit::Json{{"tensor", i.tensor}, {"convention", importer::convention_text(i.convention)}};
    };
    const auto pair = [](const StatePair& p) {
        return toolkit::Json{{"output", p.output}, {"input", p.input}, {"batch_axis", p.batch_axis}};
    };
    const auto reservation = [](const Reservation& r) {
        return toolkit::Json{{"symbol", r.symbol}, {"capacity", r.capacity}};
    };
    const auto kept = [](const KeptOperator& k) { return toolkit::Json{{"domain", k.domain}, {"type", k.type}}; };
    const auto refusal = [&](const ops::Refusal& r) {
        return toolkit::Json{{"operator", r.op ? toolkit::Json(describe(model, *r.op)) : toolkit::Json()},
                             {"reason", r.reason}};
    };
    const auto entry = [](const MetadataEntry& e) { return toolkit::Json{{"key", e.key}, {"value", e.value}}; };
    const auto labels = [](const Labels& l) { return toolkit::Json{{"output", l.output}, {"names", l.names}}; };
    const Fitting& fitting = model.settings.fitting;
    toolkit::Json json{
        {"source", model.settings.source_path},
        {"source_hash", fmt::format("{:016x}", model.settings.source_hash)},
        {"pinned_shapes", json_list(model.settings.pinned_shapes, pin)},
        {"images", json_list(model.settings.images, image)},
        {"state_pairs", json_list(model.settings.state_pairs, pair)},
        {"reservations", json_list(model.settings.reservations, reservation)},
        {"kept_operators", json_list(model.settings.kept_operators, kept)},
        {"precision", importer::kPrecisionNames.at(static_cast<size_t>(model.settings.shrinking.precision))},
        {"samples", model.settings.shrinking.samples},
        {"keep_float", model.settings.shrinking.keep_float},
        {"appended", fitting.appended},
        {"constants", fitting.constants},
        {"heads", fitting.heads},
        {"tails", fitting.tails},
        {"tokenizer", fitting.tokenizer},
        {"chosen_outputs", fitting.outputs},
        {"metadata", json_list(model.metadata.entries, entry)},
        {"labels", json_list(model.metadata.labels, labels)},
        {"inputs", json_list(model.main().inputs, row)},
        {"outputs", json_list(model.main().outputs, row)},
        {"tensors", json_list(model.tensors, tensor_json)},
        {"operators", json_list(model.main().operators, operator_json)},
        {"subgraphs", json_list(std::span(model.graphs).subspan(1), graph_json)},
        {"unsupported", json_list(analysis.unsupported, refusal)},
        {"weight_bytes", model.blob.size()},
        {"notes", analysis.notes}};
    if (analysis.multiply_adds) json["multiply_adds"] = *analysis.multiply_adds;
    return json;
}

/// Converts an attribute's value to text. A tensor is written as its index in the tensor table, such as "%7".
struct AttributeText {
    std::string operator()(int64_t value) const { return fmt::to_string(value); }
    std::string operator()(float value) const { return fmt::to_string(value); }
    std::string operator()(const std::string& value) const { return quote(value); }
    std::string operator()(TensorRef value) const { return fmt::format("%{}", value.index); }
    std::string operator()(GraphRef value) const { return fmt::format("graph {}", value.index); }
    template <typename T>
    std::string operator()(const std::vector<T>& values) const {
        std::vector<std::string> parts(std::min(values.size(), kListItemsShown));
        for (size_t i = 0; i < parts.size(); ++i) parts[i] = (*this)(values[i]);
        if (values.size() > parts.size()) parts.push_back(fmt::format("and {} more", values.size() - parts.size()));
        return fmt::format("[{}]", fmt::join(parts, ", "));
    }
};

std::string rows_text(const std::vector<TensorIndex>& rows) {
    return rows.empty() ? "" : fmt::format("%{}", fmt::join(rows, ", %"));
}

void print_tensors(const Model& model) {
    fmt::print("tensors\n");
    for (size_t row = 0; row < model.tensors.size(); ++row) {
        const Tensor& tensor = model.tensors[row];
        std::string details;
        if (tensor.layout != TensorLayout::Unspecified) details += fmt::format(", {}", layout_name(tensor.layout));
        if (const std::string text = describe_quantisation(tensor); !text.empty()) details += ", " + text;
        fmt::print("  %{:<4} {:<12} {:<8} {:<20} {}{}\n", row, to_string(tensor.kind),
                   tensor.type == ElementType::Undefined ? "-" : to_string(tensor.type),
                   tensor.shape ? to_string(*tensor.shape) : "-", quote(tensor.name), details);
    }
}

void print_graph(const Graph& graph, size_t index) {
    fmt::print("\ngraph {} {} ({}) -> {}\n", index, quote(graph.name), rows_text(graph.inputs),
               rows_text(graph.outputs));
    for (const Operator& op : graph.operators) {
        fmt::print("  {} = {}{}-{}({})", rows_text(op.outputs), op.domain.empty() ? "" : printable(op.domain) + ".",
                   printable(op.type), op.version, rows_text(op.inputs));
        for (const Attribute& attribute : op.attributes) {
            fmt::print(" {}={}", printable(attribute.name), std::visit(AttributeText(), attribute.value));
        }
        fmt::print("{}\n", op.name.empty() ? "" : "  " + quote(op.name));
    }
}

void print_summary(const Model& model, const Analysis& analysis) {
    const auto line = [](const char* label, const auto& text) { fmt::print("{:<14} {}\n", label, text); };
    const auto tensor_text = [&](TensorIndex row) {
        return quote(model.tensors[row].name) + " " + toolkit::declared_type(model.tensors[row]);
    };
    std::map<std::string, int> counts;
    for (const Graph& graph : model.graphs) {
        for (const Operator& op : graph.operators) ++counts[op.type];
    }
    std::vector<std::string> tally;
    tally.reserve(counts.size());
    for (const auto& [type, count] : counts) tally.push_back(fmt::format("{} {}", count, printable(type)));

    line("source", fmt::format("{}, hash {:016x}", quote(model.settings.source_path), model.settings.source_hash));
    for (const PinnedShape& pin : model.settings.pinned_shapes)
        line("pinned", quote(pin.input) + " " + to_string(pin.shape));
    for (const TensorIndex row : model.main().inputs) line("input", tensor_text(row));
    for (const TensorIndex row : model.main().outputs) line("output", tensor_text(row));
    for (const toolkit::SettingLine& setting : toolkit::describe_settings(model.settings))
        line(setting.label, setting.text);
    for (const Labels& labels : model.metadata.labels)
        line("labels", quote(labels.output) + " has " + to_string(labels));
    for (const auto& [key, value] : model.metadata.entries)
        line("metadata", printable(key) + ": " + printable(value.substr(0, kValueBytesShown)) +
                             (value.size() > kValueBytesShown ? "..." : ""));
    line("operators", fmt::format("{}", fmt::join(tally, ", ")));
    line("weight bytes", model.blob.size());
    if (analysis.multiply_adds) line("multiply-adds", *analysis.multiply_adds);
    for (const ops::Refusal& refusal : analysis.unsupported) {
        line("unsupported", (refusal.op ? describe(model, *refusal.op) + ": " : "") + refusal.reason);
    }
    for (const std::string& note : analysis.notes) fmt::print("note: {}\n", printable(note));
}

}  // namespace

void info_command(const Arguments& arguments) {
    const Model model = toolkit::inspect_model(arguments.model, arguments.options.shapes);
    const Analysis analysis = analyse(model);
    if (arguments.json) {
        toolkit::print_json(model_json(model, analysis));
        return;
    }
    print_summary(model, analysis);
    fmt::print("\n");
    print_tensors(model);
    for (size_t index = 0; index < model.graphs.size(); ++index) print_graph(model.graphs[index], index);
}

}  // namespace tp::cli
