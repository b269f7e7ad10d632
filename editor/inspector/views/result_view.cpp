#include "result_view.hpp"

#include <algorithm>
#include <stdexcept>

namespace tp::inspector {
namespace {

using Kind = View::Kind;

constexpr int64_t kMostCurves = 8;
constexpr int64_t kMostNumbers = 4096;

/// Draws a row with a name and a number, over a bar from one share of its width to another.
void bar(std::string_view name, const std::string& number, double from, double to, ImU32 colour,
         ImU32 ink = ui::kText) {
    const ImVec2 min = ImGui::GetCursorScreenPos();
    const ImVec2 size(ImGui::GetContentRegionAvail().x, ImGui::GetFrameHeight());
    ImGui::Dummy(size);
    if (!ImGui::IsItemVisible()) return;
    ImDrawList* draw = ImGui::GetWindowDrawList();
    const auto x_of = [&](double share) { return share > 0 ? static_cast<float>(std::min(share, 1.0)) * size.x : 0; };
    draw->AddRectFilled(min, min + size, ui::kCanvas, ui::em(0.2F));
    draw->AddRectFilled(min + ImVec2(x_of(std::min(from, to)), 0), min + ImVec2(x_of(std::max(from, to)), size.y),
                        ui::with_alpha(colour, 0.4F), ui::em(0.2F));
    const ImVec2 padding = ImGui::GetStyle().FramePadding;
    const std::string right = ui::fitted(number, size.x * 0.7F);
    const std::string left = ui::fitted(name, size.x - ui::width_of(right) - 3 * padding.x);
    draw->AddText(min + padding, ui::kText, left.c_str());
    draw->AddText(min + ImVec2(size.x - padding.x - ui::width_of(right), padding.y), ink, right.c_str());
    if (ImGui::IsItemHovered() && left != name) ui::tooltip(name);
}

}  // namespace

void ResultView::prepare() {
    const Result& result = *result_;
    const Kind kind = result.view.kind;
    summary_ = summarise(result);
    curves_.clear();
    sound_.clear();
    levels_.reset();
    problem_.clear();
    if (kind != Kind::Line && kind != Kind::Waveform && kind != Kind::Spectrogram) return;
    if (result.values.count() == 0) return;
    const Extents shape = squeezed(result.values.shape);
    const bool is_sound = kind == Kind::Waveform || shape.size() < 2 || (shape.size() == 2 && shape[0] == 2);
    if (kind != Kind::Spectrogram || is_sound) curves_ = curves_of(result.values, kMostCurves);
    if (kind != Kind::Line && is_sound) sound_ = mixed(curves_);
    if (kind != Kind::Spectrogram) return;
    try {
        levels_ = std::make_shared<Reading>(is_sound ? spectrogram_of(sound_)
                                                     : arranged_spectrogram(result.values, result.view.transposed));
    } catch (const std::invalid_argument& error) {
        problem_ = std::string("This view cannot be shown: ") + error.what() + ".";
    }
}

void ResultView::draw(const std::shared_ptr<const Result>& result, bool with_picture) {
    if (std::exchange(result_, result) != result) prepare();
    const Kind kind = result->view.kind;
    backdrop.reset();
    if (ui::landmarks != nullptr) {
        std::string all;
        for (const std::string& line : summary_) all += (all.empty() ? "" : ";") + line;
        ui::mark("result", all, {}, {});
    }
    draw_item_slider();
    if (!problem_.empty()) return ui::placeholder(problem_);
    if (result->view.lies_on_picture()) return draw_on_picture();
    if (result->values.count() == 0) return ui::placeholder("This tensor has no elements.");
    if (kind == Kind::Classes) return draw_classes(with_picture);
    kind == Kind::Numbers ? draw_numbers() : draw_signal();
}

void ResultView::draw_item_slider() {
    if (result_->items < 2) return;
    const int last = static_cast<int>(result_->items) - 1;
    int item = static_cast<int>(result_->item);
    ImGui::SetNextItemWidth(ui::em(13));
    if (ImGui::SliderInt("##item", &item, 0, last, sprint("Row %%d of %d", last + 1).c_str(),
                         ImGuiSliderFlags_AlwaysClamp))
        workspace_.meanings.item = item;
    ui::mark("row");
}

void ResultView::draw_list() const {
    const Result& result = *result_;
    ui::paragraph(summary_.front(), ui::kDim);
    for (const Box& box : result.boxes) {
        const Match& match = box.match;
        bar(match.id < 0 ? "box" : match.name(), std::isnan(match.score) ? "" : sprint("%.2f", match.score), 0,
            match.score, class_colour(match.id));
        if (ImGui::IsItemHovered())
            ui::tooltip(sprint("From (%.1f, %.1f) to (%.1f, %.1f)", box.left, box.top, box.right, box.bottom));
    }
    for (const Match& match : result.matches)
        bar(match.name(), sprint("%.1f%%", match.score * 100), 0, match.score, class_colour(match.id));
}

void ResultView::draw_on_picture() {
    backdrop = workspace_.meanings.backdrop(*result_);
    if (!backdrop) return ui::placeholder(workspace_.probe.activity());
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const bool lists = room.x > ui::em(30) && result_->view.kind != Kind::Points;
    const float height = lists ? room.y : room.y - ImGui::GetTextLineHeightWithSpacing();
    overlay_.draw(result_, backdrop, {lists ? room.x - ui::em(11) : room.x, std::max(height, ui::em(2))});
    if (!lists) return ui::text(summary_.front(), ui::kDim);
    ImGui::SameLine();
    if (ImGui::BeginChild("list")) draw_list();
    ImGui::EndChild();
}

void ResultView::draw_classes(bool with_picture) {
    const ImVec2 room = ImGui::GetContentRegionAvail();
    if (with_picture && room.x > ui::em(30)) backdrop = workspace_.meanings.backdrop(*result_);
    if (backdrop) {
        const float width = room.x * 0.45F;
        const float height = width * static_cast<float>(backdrop->pixels.height) / backdrop->pixels.width;
        overlay_.draw(result_, backdrop, {width, std::min(height, room.y)});
        ImGui::SameLine();
    }
    if (ImGui::BeginChild("classes")) {
        double most = 1;
        for (const Match& match : result_->matches) most = std::max(most, match.score);
        for (const Match& match : result_->matches) {
            bar(match.name(), sprint("%.3f", match.score), 0, match.score / most,
                &match == result_->matches.data() ? ui::kGood : ui::kAccent);
            if (ImGui::IsItemHovered() && !match.label.empty())
                ui::tooltip("Class " + std::to_string(match.id) + ": " + match.label);
        }
        ui::text(summary_.front(), ui::kDim);
    }
    ImGui::EndChild();
}

void ResultView::draw_numbers() const {
    const Values& values = result_->values;
    const int64_t count = std::min(values.count(), kMostNumbers);
    double least = 0;
    double most = 1;
    for (int64_t i = 0; i < count; ++i) {
        if (!std::isfinite(values.at(i))) continue;
        least = std::min(least, values.at(i) < 0 ? std::min(values.at(i), -1.0) : 0);
        most = std::max(most, values.at(i));
    }
    if (ImGui::BeginChild("numbers", {std::min(ImGui::GetContentRegionAvail().x, ui::em(26)), 0})) {
        const bool is_named = std::ssize(result_->labels) == values.count() && is_real(values.type);
        for (int64_t i = 0; i < count; ++i) {
            const double value = values.at(i);
            bar(is_named ? result_->labels[i] : values.position_text(i), number_text(*result_, i),
                -least / (most - least), (value - least) / (most - least), ui::kAccent,
                std::isfinite(value) ? ui::kText
                : std::isnan(value)  ? kNanColour
                                     : kInfinityColour);
        }
        if (count < values.count()) ui::text("The Table shows the rest.", ui::kDim);
    }
    ImGui::EndChild();
}

void ResultView::draw_signal() {
    Player* player = workspace_.host.results.player.get();
    const int rate = result_->view.rate;
    const double seconds = rate > 0 ? static_cast<double>(sound_.size()) / rate : 0;
    if (!sound_.empty() && player != nullptr) {
        play_button("Play", player, this, sound_, rate, start_ * seconds);
        ImGui::SameLine();
    }
    const bool is_mute = !sound_.empty() && player != nullptr && !player->problem.empty();
    ui::text(is_mute ? player->problem : summary_.front(), is_mute ? ui::kWarning : ui::kDim);

    Plot plot("plot", ImGui::GetContentRegionAvail(), stretch_);
    plot.pan();
    if (levels_) {
        plot.spectrogram(picture_, levels_);
        if (seconds > 0) plot.label(sprint("%d Hz", rate / 2));
    } else {
        std::vector<const Curve*> curves;
        curves.reserve(curves_.size());
        for (const Curve& curve : curves_) curves.push_back(&curve);
        plot.fit(curves, !sound_.empty());
        for (int i = 0; i < std::ssize(curves_); ++i) plot.curve(curves_[i], class_colour(i + 1));
    }
    const int64_t length = curves_.empty() ? levels_->values.shape[1] : std::ssize(curves_[0]);
    plot.ticks(seconds > 0 ? seconds : static_cast<double>(length), seconds > 0 ? " s" : "");
    if (seconds > 0 && player != nullptr) {
        if (plot.canvas.clicked) start_ = plot.pointed();
        plot.cursor(player->position(this).value_or(start_ * seconds) / seconds);
    }
    if (!plot.canvas.hovered || plot.canvas.active || levels_) return;
    const auto index = static_cast<int64_t>(plot.pointed() * static_cast<double>(length));
    std::string text = std::to_string(index) + ":";
    for (const Curve& curve : curves_) text += sprint(" %.6g", curve[index]);
    ui::tooltip(text);
    ui::mark("pointed", text, {}, {});
}

}  // namespace tp::inspector
