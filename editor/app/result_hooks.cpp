#include "editor/app/result_hooks.hpp"

#include <algorithm>

#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "plugin/sound/audio_device.hpp"

namespace tp::editor {
namespace {

using inspector::View;

/// Returns the input of that name if a sound feeds it, or else null.
Input* heard_input(Runs* runs, const std::string& name) {
    if (runs == nullptr) return nullptr;
    const auto found = std::ranges::find_if(runs->inputs.all, [&](const Input& input) {
        return input.tensor->name == name && input.streams() && input.clip->is_sound();
    });
    return found == runs->inputs.all.end() ? nullptr : &*found;
}

}  // namespace

std::shared_ptr<inspector::Player> make_player() {
    const auto device = std::make_shared<std::optional<AudioDevice>>();
    return std::make_shared<inspector::Player>([device](std::span<const float> samples, int rate) {
        device->reset();
        if (samples.empty()) return;
        if (!device->emplace(false, rate).exists()) throw std::runtime_error("There is no loudspeaker to play on.");
        (*device)->play(samples);
    });
}

inspector::ResultHooks document_hooks(Document& document, Runs* runs) {
    inspector::ResultHooks hooks;
    hooks.view = [&document, runs](const std::string& name) {
        if (const Input* heard = heard_input(runs, name)) {
            View view = runs->inputs.stored_pace(*heard);
            view.rate = heard->clip->rate;
            return inspector::view_text(view);
        }
        const std::string* stored = document.model.metadata.find(inspector::view_key(name));
        return stored != nullptr ? *stored : "";
    };
    hooks.keep_view = [&document, runs](const std::string& name, const std::optional<View>& view) {
        try {
            if (Input* heard = heard_input(runs, name)) {
                runs->inputs.set_pace(*heard, view.value_or(View()));
                runs->rerun();
            }
            toolkit::store_view(document.model, name, view);
            document.annotated = true;
        } catch (const std::exception& error) {
            if (runs == nullptr) throw;
            runs->failure = toolkit::message_of(error);
        }
    };
    hooks.labels = [&document](const std::string& output) {
        const Labels* labels = document.model.metadata.labels_of(output);
        return labels != nullptr ? std::span(labels->names) : std::span<const std::string>();
    };
    if (runs != nullptr) hooks.backdrop = [runs](const std::string& input) { return runs->inputs.backdrop(input); };
    return hooks;
}

}  // namespace tp::editor
