#include "meanings.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace tp::inspector {
namespace {

/// A guess looks at the other outputs too, unless they are many or large.
constexpr uint32_t kMostCompanions = 16;
constexpr int64_t kLargestCompanion = 1 << 18;
/// A tensor's values are let go once this many reads have passed it by.
constexpr int kLongestIdle = 16;

}  // namespace

Meanings::Meanings(const Catalogue& catalogue, Probe& probe, const ResultHooks& hooks)
    : catalogue_(catalogue), probe_(probe), hooks_(hooks) {
    const char* key = nullptr;
    const char* value = nullptr;
    for (uint32_t i = 0; tp_inspect_fact(catalogue.view.get(), i, &key, &value, nullptr) == TP_OK && key; ++i) {
        const std::string_view text = value;
        if (is_rate_key(key)) std::from_chars(text.data(), text.data() + text.size(), sample_rate_);
        if (std::string_view(key).ends_with(view_key(""))) metadata_.emplace(key, text);
    }
}

std::string Meanings::chosen_text(int tensor) const {
    const char* name = catalogue_.tensors[tensor].name;
    if (hooks_.view) return hooks_.view(name);
    const auto found = metadata_.find(view_key(name));
    return found != metadata_.end() ? found->second : "";
}

void Meanings::choose(int tensor, const std::optional<View>& view) {
    const char* name = catalogue_.tensors[tensor].name;
    entries_.erase(tensor);
    if (hooks_.keep_view) return hooks_.keep_view(name, view);
    metadata_[view_key(name)] = view ? view_text(*view) : "";
}

std::span<const std::string> Meanings::labels(int tensor) {
    if (hooks_.labels) return hooks_.labels(catalogue_.tensors[tensor].name);
    const auto [found, is_new] = labels_.try_emplace(tensor);
    std::vector<std::string>& names = found->second;
    const char* name = nullptr;
    while (is_new && tp_inspect_label(catalogue_.view.get(), tensor, std::ssize(names), &name, nullptr) == TP_OK &&
           name)
        names.emplace_back(name);
    return names;
}

std::shared_ptr<const Reading> Meanings::real(int tensor, const std::shared_ptr<const Reading>& stored) const {
    if (!catalogue_.tensors[tensor].has_levels) return stored;
    const auto reals = std::make_shared<std::vector<float>>(stored->values.count());
    const tp_array quantised = stored->values.array();
    if (tp_inspect_real_values(catalogue_.view.get(), tensor, &quantised, reals->data(), nullptr) != TP_OK)
        return stored;
    return std::make_shared<Reading>(Values{TP_FLOAT32, stored->values.shape, reals->data(), reals});
}

tp_convention Meanings::convention(const char* input) const {
    tp_convention convention = TP_INIT(tp_convention);
    if (probe_.can_run()) tp_inspect_convention(probe_.live(), input, &convention, nullptr);
    return convention;
}

Port Meanings::port_of(int tensor, Values values) {
    const tp_tensor_view& view = catalogue_.tensors[tensor];
    const tp_layout bound = view.kind == TP_KIND_INPUT ? convention(view.name).layout : TP_LAYOUT_DEFAULT;
    return {view.name, std::move(values), bound != TP_LAYOUT_DEFAULT ? bound : view.layout, labels(tensor)};
}

Ports Meanings::outline() {
    Ports ports{.sample_rate = sample_rate_};
    for (const uint32_t input : items(catalogue_.main().inputs)) {
        // The catalogue learns of a new shape later than the results arrive.
        tp_tensor_info info = TP_INIT(tp_tensor_info);
        Values values = Values::of(catalogue_.facts[input].array);
        if (probe_.can_run() &&
            tp_instance_get_tensor(probe_.live(), catalogue_.tensors[input].name, &info, nullptr) == TP_OK)
            values.shape.assign(info.dims, info.dims + std::max(info.rank, 0));
        ports.inputs.push_back(port_of(static_cast<int>(input), {values.type, values.shape}));
    }
    for (const uint32_t output : items(catalogue_.main().outputs)) {
        const Values values = Values::of(catalogue_.facts[output].array);
        ports.outputs.push_back(port_of(static_cast<int>(output), {values.type, values.shape}));
    }
    return ports;
}

/// Returns a reading for each output that the tensor's view may need, and null for the others.
Meanings::Readings Meanings::read_outputs(int tensor, const std::string& text) {
    const tp_indices& outputs = catalogue_.main().outputs;
    const bool looks_around = catalogue_.tensors[tensor].kind == TP_KIND_OUTPUT && outputs.count <= kMostCompanions;
    Readings readings;
    for (const uint32_t index : items(outputs)) {
        const int output = static_cast<int>(index);
        const bool is_named = text.find(std::string("=") + catalogue_.tensors[output].name) != std::string::npos;
        const bool is_needed = is_named || (looks_around && catalogue_.bytes(output) <= kLargestCompanion);
        readings.push_back(is_needed ? probe_.read(output).reading : nullptr);
    }
    return readings;
}

Ports Meanings::ports_of(const Readings& outputs) {
    Ports ports = outline();
    for (size_t i = 0; i < ports.outputs.size(); ++i) {
        const int output = static_cast<int>(catalogue_.main().outputs.data[i]);
        if (outputs[i]) ports.outputs[i].values = real(output, outputs[i])->values;
    }
    return ports;
}

void Meanings::work_out(int tensor, Entry& entry) {
    Answer& answer = entry.answer;
    answer = {.guessed = entry.text.empty(), .reading = real(tensor, entry.sources.back())};
    const Ports ports = ports_of(entry.sources);
    const Port port = port_of(tensor, answer.reading->values);
    const tp_tensor_kind kind = catalogue_.tensors[tensor].kind;
    try {
        if (!answer.guessed) {
            answer.view = parse_view(entry.text);
        } else if (kind == TP_KIND_OUTPUT || kind == TP_KIND_INPUT) {
            const Guess guess = kind == TP_KIND_OUTPUT ? guess_view(port, ports) : guess_input_view(port, ports);
            if (!entry.guess || guess.evidence >= entry.guess->evidence) entry.guess = guess;
            answer.view = entry.guess->view;
        }
        answer.result = std::make_shared<Result>(decode(answer.view, port, ports, entry.item));
    } catch (const std::invalid_argument& error) {
        answer.reason = std::string("This view cannot be shown: ") + error.what() + ".";
        entry.guess.reset();
    }
}

Meanings::Answer Meanings::read(int tensor) {
    for (auto& [other, entry] : entries_) {
        entry.idle = other == tensor ? 0 : std::min(entry.idle, kLongestIdle) + 1;
        if (entry.idle == kLongestIdle) entry = {.guess = entry.guess, .idle = kLongestIdle};
    }
    const std::string text = chosen_text(tensor);
    const Probe::Answer own = probe_.read(tensor);
    Readings sources = read_outputs(tensor, text);
    if (!own.reading) return {.reason = own.reason};
    sources.push_back(own.reading);
    std::vector<const void*> names;
    for (const uint32_t output : items(catalogue_.main().outputs))
        names.push_back(labels(static_cast<int>(output)).data());

    Entry& entry = entries_[tensor];
    if (names != entry.labels && !entry.labels.empty()) entry.guess.reset();
    if (sources != entry.sources || text != entry.text || names != entry.labels || item != entry.item) {
        entry = {std::move(sources), text, std::move(names), item, {}, entry.guess};
        work_out(tensor, entry);
    }
    return entry.answer;
}

View Meanings::suggest(int tensor, View::Kind kind) {
    const Answer answer = read(tensor);
    const Port port = port_of(tensor, answer.result ? answer.result->values : answer.reading->values);
    View view = suggest_view(kind, port, ports_of(entries_[tensor].sources));
    if (answer.result) view.shape = answer.view.shape;
    view.rate = answer.view.rate;
    view.window = answer.view.window;
    view.hop = answer.view.hop;
    return view;
}

std::shared_ptr<const Backdrop> Meanings::backdrop(const Result& result) {
    const Ports ports = outline();
    const Port* input = ports.picture(result.view.over);
    if (input == nullptr) return nullptr;
    if (auto original = hooks_.backdrop ? hooks_.backdrop(input->name) : nullptr) return original;
    const int tensor = catalogue_.find(input->name);
    const std::shared_ptr<const Reading> reading = probe_.read(tensor).reading;
    if (!reading) return nullptr;
    if (backdrop_source_ != std::pair(reading, result.item)) {
        backdrop_source_ = {reading, result.item};
        const Port port = port_of(tensor, real(tensor, reading)->values);
        backdrop_ = is_picture(port)
                        ? std::make_shared<Backdrop>(backdrop_of(port, convention(port.name.c_str()), result.item))
                        : nullptr;
    }
    return backdrop_;
}

}  // namespace tp::inspector
