#include "editor/importer/fitting/tail.hpp"

#include <fmt/ranges.h>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/trial.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/text.hpp"

namespace tp::importer {

Tail::Tail(Model& model, const TailKind& kind, std::span<const std::string_view> items, std::filesystem::path files)
    : w(model), folder(std::move(files)), before_(model) {
    w.stem = kind.name;
    std::vector<std::string_view> known = split(kind.options, ' ');
    std::erase(known, "");
    known.emplace_back("of");
    for (const std::string_view item : items) {
        const std::string_view key = item.substr(0, item.find('='));
        if (std::ranges::count(known, key) == 0)
            fail(Fault::InvalidArgument, "it has no option {}; its options are {}", quote(key), fmt::join(known, ", "));
        options_[std::string(key)] = item.substr(std::min(key.size() + 1, item.size()));
    }
}

std::string Tail::text(const std::string& option, const std::string& fallback) const {
    return has(option) ? options_.at(option) : fallback;
}

int64_t Tail::integer(const std::string& option, int64_t fallback, int64_t least, int64_t most) const {
    const int64_t value = has(option) ? parse_number<int64_t>(text(option), option) : fallback;
    if (value < least || value > most)
        fail(Fault::InvalidArgument, "{} is {}, but must be from {} to {}", quote(option), value, least, most);
    return value;
}

double Tail::real(const std::string& option, double fallback) const {
    return has(option) ? parse_number<double>(text(option), option) : fallback;
}

std::vector<double> Tail::reals(const std::string& option, const std::vector<double>& fallback) const {
    if (!has(option)) return fallback;
    std::vector<double> numbers;
    for (const std::string_view part : split(options_.at(option), ':'))
        numbers.push_back(parse_number<double>(part, option));
    return numbers;
}

TensorIndex Tail::source(const std::string& option, std::optional<TensorIndex> fallback) {
    const Tensors results = results_of(before_);
    if (!has(option) && !fallback && results.empty())
        fail(Fault::UnknownName, "every output is state; name a tensor with {}=NAME", option);
    const TensorIndex tensor = has(option) ? find_tensor(before_, text(option)) : fallback ? *fallback : results[0];
    if (const Labels* labels = before_.metadata.labels_of(before_.tensors[tensor].name)) labels_ = labels->names;
    if (std::ranges::count(results, tensor) > 0) sources_.push_back(tensor);
    return tensor;
}

Shape Tail::shape_of(TensorIndex tensor) const {
    // Detectors take pictures whose sides are multiples of 32, and some of 64.
    constexpr int64_t kTrialExtent = 640;
    Model trial = before_;
    set_outputs(trial, {tensor});
    drop_unneeded(trial);
    const std::optional<ir::Program> program =
        trial_program(std::move(trial), [](TensorIndex, size_t axis) { return axis == 0 ? 1 : kTrialExtent; });
    if (program) return program->value(program->outputs[0]).shape.lengths();
    if (const std::optional<Shape> declared = fixed_shape(before_.tensors[tensor])) return *declared;
    fail(Fault::Shape, "the shape of {} is not known; give the inputs' shapes with --shape",
         quote(before_.tensors[tensor].name));
}

void Tail::add_result(const std::string& name, TensorIndex tensor, bool has_labels) {
    results_.push_back({name, tensor, has_labels});
}

void Tail::finish() {
    Model& model = w.model;
    Tensors outputs = model.main().outputs;
    for (const TensorIndex source : sources_) std::erase(outputs, source);
    set_outputs(model, outputs);
    forget_lost_ports(model, port_names(before_));
    const std::vector<std::string> taken = port_names(model);
    for (auto place = outputs.begin(); const Result& result : results_) {
        // A tensor that is no input or output gives up the name.
        std::string& name = model.tensors[result.tensor].name = w.unused_name(result.name);
        if (name != result.name && std::ranges::count(taken, result.name) == 0)
            std::swap(name, std::ranges::find(model.tensors, result.name, &Tensor::name)->name);
        if (result.has_labels && !labels_.empty()) model.metadata.labels.push_back({name, labels_});
        place = outputs.insert(place, result.tensor) + 1;
    }
    set_outputs(model, outputs);
    w.finish();
}

}  // namespace tp::importer
