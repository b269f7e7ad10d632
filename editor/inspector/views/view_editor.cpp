#include "view_editor.hpp"

#include <algorithm>
#include <stdexcept>

namespace tp::inspector {
namespace {

using Kind = View::Kind;

constexpr float kFieldWidth = 16;

void field_name(const char* name) {
    ImGui::AlignTextToFramePadding();
    ImGui::TextUnformatted(name);
    ImGui::SameLine(ui::em(6.5F));
}

template <typename Enum, typename Names>
void choose_one(const char* name, Enum& value, const Names& names) {
    int index = static_cast<int>(value);
    field_name(name);
    if (ui::combo(name, index, {names.begin(), names.end()}, ui::em(kFieldWidth))) value = static_cast<Enum>(index);
}

/// The first of `names` stands for no tensor.
void choose_tensor(const char* name, std::string& tensor, const std::vector<std::string>& names) {
    int index =
        tensor.empty() ? 0 : static_cast<int>(std::find(names.begin() + 1, names.end(), tensor) - names.begin());
    field_name(name);
    if (ui::combo(name, index, names, ui::em(kFieldWidth))) tensor = index == 0 ? "" : names[index];
}

void choose_share(const char* name, double& value, const char* tip) {
    float share = static_cast<float>(value);
    field_name(name);
    ImGui::SetNextItemWidth(ui::em(kFieldWidth));
    if (ImGui::SliderFloat((std::string("##") + name).c_str(), &share, 0, 1, "%.2f", ImGuiSliderFlags_AlwaysClamp))
        value = std::round(double{share} * 100) / 100;
    ui::mark(name, sprint("%.2f", value));
    if (ImGui::IsItemHovered() && !ImGui::IsItemActive()) ui::tooltip(tip);
}

}  // namespace

/// `take` gets the text once it has been typed, and may refuse it by throwing std::invalid_argument.
template <typename Take>
void ViewEditor::text_field(const char* name, const std::string& text, const char* hint, const char* tip, Take take) {
    std::string& draft = drafts_[name];
    field_name(name);
    ui::input(name, draft, hint, ui::em(kFieldWidth));
    if (ImGui::IsItemHovered() && !ImGui::IsItemActive()) ui::tooltip(tip);
    if (ImGui::IsItemDeactivatedAfterEdit()) {
        try {
            take(draft);
            problem.clear();
        } catch (const std::invalid_argument& error) {
            problem = error.what();
        }
    }
    if (!ImGui::IsItemActive()) draft = text;
}

/// Draws the fields that say where boxes and points are.
void ViewEditor::draw_place(View& view, const Ports& ports, const std::string& name) {
    const bool has_boxes = view.kind == Kind::Boxes;
    if (has_boxes) {
        choose_one("A box is", view.transposed, std::array{"A row", "A column"});
    } else {
        choose_one("A point is", view.heatmaps, std::array{"A row", "The peak of a heat map"});
    }
    if (has_boxes || !view.heatmaps) {
        text_field("Columns", columns_text(view.columns), has_boxes ? "x1:y1:x2:y2:score:class" : "x:y:score",
                   has_boxes
                       ? "What each number is: x1, y1, x2, y2, cx, cy, w, h, score, class, or _ to skip it. A last "
                         "column of scores stands for one for each class."
                       : "What each number is: x, y, score, or _ to skip it",
                   [&](const std::string& text) { view.columns = parse_columns(text); });
        choose_one("Units", view.normalised, std::array{"The input's pixels", "From 0 to 1"});
    }
    if (!has_boxes) return choose_one("Skeleton", view.skeleton, kSkeletonNames);
    std::vector<std::string> others{"No other output"};
    for (const Port& output : ports.outputs) {
        if (output.name != name) others.push_back(output.name);
    }
    if (others.size() == 1) return;
    choose_tensor("Scores in", view.scores, others);
    choose_tensor("Classes in", view.classes, others);
    choose_tensor("Points in", view.points, others);
}

void ViewEditor::draw_options(View& view, const std::string& name) {
    const Kind kind = view.kind;
    const Ports ports = workspace_.meanings.outline();
    std::vector<std::string> pictures{"The largest picture"};
    for (const Port& input : ports.inputs) {
        if (is_picture(input)) pictures.push_back(input.name);
    }
    if (view.lies_on_picture() && pictures.size() > 2) choose_tensor("Over", view.over, pictures);
    if (kind == Kind::Boxes || kind == Kind::Points) draw_place(view, ports, name);
    if (view.lies_on_picture() || kind == Kind::Classes) choose_one("Activation", view.activation, kActivationNames);
    if (kind == Kind::Boxes || kind == Kind::Points)
        choose_share("Threshold", view.threshold, "What scores less is hidden");
    if (kind == Kind::Boxes)
        choose_share("Overlap", view.overlap, "A box is hidden if it overlaps a better one of its class by more");
    if (kind == Kind::Classes) {
        text_field("Top", std::to_string(view.top), "5", "How many classes to list",
                   [&](const std::string& text) { view.top = parse_view("classes,top=" + text).top; });
    }
    if (kind == Kind::Waveform || kind == Kind::Spectrogram) {
        text_field("Rate", view.rate > 0 ? std::to_string(view.rate) : "",
                   ports.sample_rate > 0 ? std::to_string(ports.sample_rate).c_str() : "Samples a second",
                   "The samples a second", [&](const std::string& text) {
                       view.rate = text.empty() ? 0 : parse_view("waveform,rate=" + text).rate;
                   });
    }
    if (kind == Kind::Spectrogram) choose_one("Time runs", view.transposed, std::array{"Along a row", "Down a column"});
}

bool ViewEditor::draw(int tensor, const Meanings::Answer& answer) {
    const tp_tensor_view& about = workspace_.catalogue.tensors[tensor];
    const Values& values = answer.reading->values;
    View view = answer.view;
    Kind kind = view.kind;
    choose_one("Show as", kind, kViewTitles);
    if (kind != view.kind) view = workspace_.meanings.suggest(tensor, kind);
    text_field("Shape", view.shape.empty() ? "" : shape_text(view.shape), shape_text(values.shape).c_str(),
               "See the same elements in another shape, such as 468x3. One size may be -1.",
               [&](const std::string& text) {
                   const Extents shape = parse_view_shape(text);
                   reshaped(values, shape);
                   view.shape = shape;
               });
    draw_options(view, about.name);
    if (view != answer.view) workspace_.meanings.choose(tensor, view);

    ImGui::Separator();
    bool changed = view.kind != answer.view.kind;
    if (ui::button("Guess again", "Forget the choices for this tensor", !answer.guessed)) {
        workspace_.meanings.choose(tensor, std::nullopt);
        changed = true;
    }
    ImGui::SameLine();
    const std::string text = std::string(about.name) + "=" + view_text(view);
    if (ui::button("Copy", "Copy this view as text, for the flag --view")) ImGui::SetClipboardText(text.c_str());
    ui::mark("view text", view_text(view));
    const ResultHooks& hooks = workspace_.host.results;
    if (hooks.open_labels && about.kind == TP_KIND_OUTPUT) {
        ImGui::SameLine();
        if (ui::button("Class names…", "Read a file with a name on each line, or a JSON list")) {
            hooks.open_labels(view.classes.empty() ? about.name : view.classes);
            ImGui::CloseCurrentPopup();
        }
    }
    if (problem.empty()) return changed;
    ImGui::PushTextWrapPos(ui::em(kFieldWidth + 6.5F));
    ImGui::PushStyleColor(ImGuiCol_Text, ui::kBad);
    ImGui::TextUnformatted(ui::legible(problem).c_str());
    ImGui::PopStyleColor();
    ImGui::PopTextWrapPos();
    ui::mark("view problem", problem);
    return changed;
}

}  // namespace tp::inspector
