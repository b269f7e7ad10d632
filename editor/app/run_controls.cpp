#include "editor/app/run_controls.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/inspector/panels/workspace.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "runtime/model/error.hpp"

namespace tp::editor {

Runs::Runs(const demo::Gl& gl, inspector::GlLoader loader, const Document& document, Browse browse,
           std::unique_ptr<TextPage> text)
    : instance(*document.loaded),
      inputs(gl, document.model, *document.loaded, instance),
      timeline(gl, loader, document, instance, inputs),
      document_(document),
      loader_(loader),
      browse_(std::move(browse)),
      text_(std::move(text)),
      shows_text_(text_ && text_->has_tokenizer()),
      drafts_(inputs.all.size()) {
    if (shows_text_) use_text();
    for (const importer::StateSuggestion& each : importer::suggest_state_pairs(document.model))
        suggested_.insert(suggested_.end(), each.pairs.begin(), each.pairs.end());
}

void Runs::use_text() {
    runs_text_ = inputs.set_tokens(text_->tokens());
    if (runs_text_ || text_->tokens().empty()) return;
    text_->report(
        fmt::format("The text has {} tokens, which is more than input {} takes, so the panels do not show it.",
                    text_->tokens().size(), quote(inputs.all[0].tensor->name)));
}

void Runs::run_once() {
    if (timeline.is_active()) return timeline.step_on();
    carrying_ = has_run_ && !runs_text_ && !document_.model.settings.state_pairs.empty();
    due_ = true;
    if (has_run_) inputs.seconds += static_cast<float>(std::clamp(ImGui::GetTime() - fed_at_, 0.0, 0.25));
}

void Runs::update(inspector::Inspector& inspector) {
    if (text_) text_->update(inspector.host().budget_ms);
    try {
        if (continuous_ && !due_ && !inspector.running() && !timeline.seeking()) run_once();
        if (carrying_) carrying_ = !instance.advance(inspector.host().budget_ms) || instance.status().running != 0;
        if (due_ && !carrying_) timeline.restart();
        timeline.update(inspector);
        if (carrying_ || !std::exchange(due_, false) || timeline.is_active()) return;
        inputs.feed();
        fed_at_ = ImGui::GetTime();
        has_run_ = true;
        inspector.refresh();
    } catch (const std::exception& error) {
        failure = toolkit::message_of(error);
        due_ = carrying_ = continuous_ = has_run_ = false;
    }
}

void Runs::set_shapes(const std::vector<inspector::Extents>& shapes) {
    for (size_t i = 0; i < shapes.size(); ++i) {
        const Input& input = inputs.all[i];
        if (input.shape == shapes[i] || input.source != Input::Source::File || input.file_is_picture) continue;
        failure = fmt::format("input {} has the shape of its file {}; give it a file of shape {}, or another source",
                              quote(input.tensor->name), quote(input.file_name), to_string(shapes[i]));
        return;
    }
    for (size_t i = 0; i < shapes.size(); ++i) {
        Input& input = inputs.all[i];
        if (std::exchange(input.shape, shapes[i]) != shapes[i]) input.changed = true;
    }
    rerun();
}

std::vector<StatePair> Runs::draw_state_banner() {
    if (suggested_.empty()) return {};
    std::vector<std::string> pairs;
    pairs.reserve(suggested_.size());
    for (const StatePair& pair : suggested_) pairs.push_back(quote(pair.output) + " into " + quote(pair.input));
    const std::string text =
        fmt::format("This model seems to have state. Each run should feed {}.", fmt::join(pairs, ", "));
    const bool accepted = ui::primary_button("Feed state back", "Import it again with these state pairs");
    ImGui::SameLine();
    if (ui::button("No state")) suggested_.clear();
    ImGui::SameLine();
    ui::text(text, ui::kWarning);
    ui::mark("state suggestion", text);
    ImGui::Separator();
    return accepted ? suggested_ : std::vector<StatePair>();
}

void Runs::draw_toolbar() {
    if (ui::primary_button("Run", "Run once (F5)")) run_once();
    ImGui::SameLine();
    if (ui::toggle("Every frame", continuous_, "Run again as soon as each run is on show (Shift+F5)"))
        toggle_continuous();
}

template <typename Change>
void Runs::apply(Draft& draft, Change change) {
    try {
        change();
        draft.problem.clear();
        rerun();
    } catch (const std::runtime_error& error) {
        draft.problem = error.what();
    }
}

void Runs::choose_file(Input& input, bool takes_folder) {
    std::vector<std::string> extensions = toolkit::data_extensions(true);
    if (!takes_folder && !input.axes)
        extensions.insert(extensions.end(), toolkit::kSoundExtensions.begin(), toolkit::kSoundExtensions.end());
    browse_(takes_folder ? "Choose any frame in the folder" : "Open an input", std::move(extensions),
            [this, &input, takes_folder](const std::filesystem::path& path) {
                inputs.load(input, takes_folder ? path.parent_path() : path);
                rerun();
            });
}

void Runs::draw_source(Input& input, Draft& draft) {
    using Source = Input::Source;
    std::vector<std::string> sources{"Noise", "Typed values", "File…", "Animated scene"};
    if (!input.axes) sources.pop_back();
    const int frames = static_cast<int>(sources.size());
    sources.emplace_back("Frames…");
    const bool has_frames = input.streams() && !input.clip->is_sound();
    int source = has_frames ? frames : static_cast<int>(input.source);
    if (ui::combo("source", source, sources, ui::em(9.5F))) {
        if (source == frames || static_cast<Source>(source) == Source::File)
            return choose_file(input, source == frames);
        input.source = static_cast<Source>(source);
        input.note.clear();
        input.changed = true;
        rerun();
    }
    ImGui::SameLine();
    if (input.source == Source::Noise) {
        ImGui::SetNextItemWidth(ui::em(7));
        if (ImGui::InputInt("Seed", &input.seed)) apply(draft, [&] { input.changed = true; });
    } else if (input.source == Source::Numbers) {
        ui::input("numbers", draft.numbers, "1, 0.5, -2", -1);
        if (ImGui::IsItemDeactivatedAfterEdit()) apply(draft, [&] { Inputs::set_numbers(input, draft.numbers); });
        if (!ImGui::IsItemActive()) draft.numbers = fmt::format("{}", fmt::join(input.numbers, ", "));
        if (ImGui::IsItemHovered()) ui::tooltip("The numbers repeat until they fill the tensor.");
    } else if (input.source == Source::File) {
        if (ui::link(input.file_name)) choose_file(input, has_frames);
        ui::mark("input file", input.file_name);
    } else {
        ImGui::SetNextItemWidth(-1);
        if (ImGui::DragFloat("##time", &inputs.seconds, 0.02F, 0, 1e5F, "%.2f s", ImGuiSliderFlags_AlwaysClamp))
            rerun();
    }
}

void Runs::draw_input(Input& input, Draft& draft) {
    ImGui::TableNextRow();
    ImGui::TableNextColumn();
    ImGui::AlignTextToFramePadding();
    ui::text(input.tensor->name);
    ImGui::TableNextColumn();
    if (fixed_shape(*input.tensor) || (input.source == Input::Source::File && !input.file_is_picture)) {
        ui::text(inspector::shape_text(input.shape), ui::kDim);
    } else {
        ui::input("shape", draft.shape, "", -1);
        if (ImGui::IsItemDeactivatedAfterEdit()) apply(draft, [&] { Inputs::set_shape(input, draft.shape); });
        if (!ImGui::IsItemActive()) draft.shape = to_string(input.shape);
    }
    ImGui::TableNextColumn();
    if (input.source != Input::Source::State) {
        draw_source(input, draft);
    } else if (ui::button("Reset state", "Each run carries this input over from an output. This zeroes it.")) {
        apply(draft, [&] { inputs.reset_state(input); });
    }
    if (!draft.problem.empty()) ui::paragraph(draft.problem, ui::kBad);
    if (input.note.empty() || &input == inputs.sound()) return;
    ui::paragraph(input.note, ui::kWarning);
    ui::mark("input note", input.note);
}

void Runs::draw_preview(inspector::Workspace& workspace, int tensor, ImVec2 size) {
    const std::shared_ptr<const inspector::Result> result = workspace.meanings.read(tensor).result;
    if (result && result->view.kind != inspector::View::Kind::Tensor)
        return results_.try_emplace(tensor, workspace).first->second.draw(result, false);
    const inspector::Probe::Answer answer = workspace.probe.read(tensor);
    if (!answer.reading) return ui::placeholder(answer.reason);
    const ImageConvention* stored = toolkit::stored_convention(document_.model, document_.model.tensors[tensor].name);
    pictures_.try_emplace(tensor, loader_)
        .first->second.thumbnail(answer.reading, workspace.catalogue.tensors[tensor].layout,
                                 stored != nullptr && stored->bgr, size);
    if (ImGui::IsItemClicked()) workspace.select_tensor(tensor);
    const inspector::Statistics& statistics = answer.reading->statistics;
    ui::text(workspace.describe_tensor(tensor), ui::kDim);
    ui::text(fmt::format("from {:.4g} to {:.4g}", statistics.minimum, statistics.maximum), ui::kDim);
}

void Runs::draw_panel(inspector::Workspace& workspace) {
    if (text_) {
        if (ui::toggle("Text", shows_text_, "Type a text, see its tokens, and generate")) shows_text_ = true;
        ImGui::SameLine();
        if (ui::toggle("Inputs", !shows_text_, "Choose each input's values")) shows_text_ = false;
        if (shows_text_ && text_->draw()) {
            use_text();
            rerun();
        }
        if (shows_text_) return;
    }
    const float row = ImGui::GetFrameHeight() + 2 * ImGui::GetStyle().CellPadding.y;
    const float height =
        std::min(row * (static_cast<float>(inputs.all.size()) + 3), ImGui::GetContentRegionAvail().y / 2);
    if (ui::begin_table("inputs", {{"Input", 9}, {"Shape", 9}, {"Source"}}, {0, height})) {
        for (size_t i = 0; i < inputs.all.size(); ++i) {
            ImGui::PushID(static_cast<int>(i));
            draw_input(inputs.all[i], drafts_[i]);
            ImGui::PopID();
        }
        ImGui::EndTable();
    }
    if (!workspace.probe.failure().empty()) return workspace.draw_failure();
    const float width = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x) / 2;
    const auto side = [&](const char* id, const std::vector<TensorIndex>& tensors, int& shown) {
        if (ImGui::BeginChild(id, {width, 0}) && !tensors.empty()) {
            std::vector<std::string> names;
            names.reserve(tensors.size());
            for (const TensorIndex tensor : tensors)
                names.push_back(id + (": " + document_.model.tensors[tensor].name));
            ui::combo(id, shown, names, width);
            const float room = ImGui::GetContentRegionAvail().y - 2.2F * ImGui::GetTextLineHeightWithSpacing();
            draw_preview(workspace, static_cast<int>(tensors[shown]), {width, room});
        }
        ImGui::EndChild();
    };
    side("Input", document_.model.main().inputs, shown_input_);
    ImGui::SameLine();
    side("Output", document_.model.main().outputs, shown_output_);
}

}  // namespace tp::editor
