#include "tensor_viewer.hpp"

#include <algorithm>
#include <cmath>

namespace tp::inspector {
namespace {

constexpr int64_t kMostExportedPixels = 16384;
constexpr size_t kLongestHistory = 300;

ImU32 text_colour(double value) {
    return std::isfinite(value) ? ui::kText : std::isnan(value) ? kNanColour : kInfinityColour;
}

ImVec2 cell_at(int64_t x, int64_t y, ImVec2 cell) {
    return {static_cast<float>(x) * cell.x, static_cast<float>(y) * cell.y};
}

int64_t cell_of(float pixels, float cell) {
    return static_cast<int64_t>(std::floor(pixels / cell));
}

}  // namespace

void Viewer::copy_view(const Viewer& other) {
    tensor = shown_ = other.shown_;
    page_ = other.page_;
    mode_ = other.mode_;
    shows_quantised_ = other.shows_quantised_;
    slice_ = other.slice_;
    automatic_range_ = other.automatic_range_;
    picked_ = other.picked_;
}

/// Fits the view to a new tensor. If the shape is unchanged the view is kept, so that successive tensors can be
/// compared.
void Viewer::adapt() {
    const Values& values = reading_->values;
    if (slice_.shape != values.shape || values.shape.empty()) {
        slice_ = Slice::of(values.shape, workspace_.catalogue.tensors[tensor].layout);
        mode_ = slice_.columns < 0                          ? Mode::Table
                : slice_.channels < 0 || slice_.in_colour() ? Mode::Image
                                                            : Mode::Channels;
        zoom_ = 0;
        picked_ = -1;
    }
    if (wanted_ >= 0 && wanted_ < values.count()) {
        slice_.show(picked_ = wanted_);
        reveal_ = true;
        page_ = Page::Values;
    }
    wanted_ = -1;
    if (automatic_range_) {
        slice_.low = reading_->statistics.low;
        slice_.high = reading_->statistics.high;
    }
}

void Viewer::take(const Meanings::Answer& answer) {
    if (std::exchange(shown_, tensor) != tensor) {
        automatic_range_ = true;
        page_ = Page::Result;
        history_ = {};
        recorded_.reset();
    }
    const auto stored = workspace_.probe.read(tensor).reading;
    if (answer.result && std::exchange(history_view_, answer.view) != answer.view) {
        history_ = {};
        recorded_.reset();
    }
    if (answer.result && answer.view.kind != View::Kind::Tensor && std::exchange(recorded_, stored) != stored) {
        history_.add(*answer.result);
        history_.keep_last(kLongestHistory);
    }
    const std::shared_ptr<const Reading>& source = shows_quantised_ ? stored : answer.reading;
    const Extents& shape = answer.result ? answer.result->values.shape : source->values.shape;
    if (std::exchange(source_, source) == source && reading_->values.shape == shape) return;
    const auto shaped = std::make_shared<Reading>(*source);
    shaped->values.shape = shape;
    reading_ = shaped;
}

void Viewer::draw() {
    if (tensor < 0) return ui::placeholder("Select a tensor to see its values.");
    const Meanings::Answer answer = workspace_.meanings.read(tensor);
    if (!answer.reading) return ui::placeholder(answer.reason);
    take(answer);
    if (reading_->values.count() > 0) adapt();
    draw_controls(answer);
    if (page_ == Page::Values || (answer.result && answer.view.kind == View::Kind::Tensor)) {
        draw_values();
    } else if (!answer.result) {
        ui::placeholder(answer.reason);
    } else {
        page_ == Page::History ? draw_history() : result_view_.draw(answer.result);
    }
    ui::mark("viewing", workspace_.catalogue.tensors[tensor].name, {}, {});
}

void Viewer::draw_history() {
    ui::text(history_.runs() > 1 ? sprint("The last %zu runs that were shown", history_.runs())
                                 : "Each further run that is shown here is added.",
             ui::kDim);
    Plot plot("history", ImGui::GetContentRegionAvail(), history_stretch_);
    plot.pan();
    const size_t runs = history_.runs();
    const size_t at = plot.canvas.hovered ? static_cast<size_t>(plot.pointed() * static_cast<double>(runs)) : runs - 1;
    plot.track(history_, runs, at, "");
    plot.ticks(static_cast<double>(runs), "");
}

void Viewer::draw_values() {
    if (reading_->values.count() == 0)
        return ui::placeholder("This tensor has no elements: its shape is " + shape_text(reading_->values.shape) + ".");
    draw_sliders();
    slice_.grid = mode_ == Mode::Channels;

    const ImVec2 room = ImGui::GetContentRegionAvail() - ImVec2(0, ImGui::GetTextLineHeightWithSpacing());
    const ImVec2 size(std::max(room.x - ui::em(11), room.x / 2), std::max(room.y, ui::em(2)));
    mode_ == Mode::Table ? draw_table(size) : draw_image(size);
    reveal_ = false;
    ImGui::SameLine();
    if (ImGui::BeginChild("summary", {0, size.y})) draw_summary();
    ImGui::EndChild();
    draw_pick();
}

void Viewer::draw_controls(const Meanings::Answer& answer) {
    const bool has_meaning = answer.view.kind != View::Kind::Tensor || !answer.result;
    if (has_meaning) {
        const char* title = kViewTitles[static_cast<size_t>(answer.view.kind)];
        if (ui::toggle(title, page_ == Page::Result, answer.guessed ? "A guess, which View corrects" : nullptr))
            page_ = Page::Result;
        ImGui::SameLine(0, 1);
        if (ui::toggle("Over time", page_ == Page::History, "How it changes from run to run")) page_ = Page::History;
        ImGui::SameLine(0, 1);
    }
    const bool shows_values = page_ == Page::Values || !has_meaning;
    constexpr std::array kModes{"Image", "Channels", "Table"};
    constexpr std::array kTips{"One slice as a picture. The wheel zooms, dragging pans, and a double click fits.",
                               "Every channel side by side", "Exact numbers"};
    for (size_t mode = 0; mode < kModes.size(); ++mode) {
        if (mode > 0) ImGui::SameLine(0, 1);
        if (!ui::toggle(kModes[mode], shows_values && mode_ == static_cast<Mode>(mode), kTips[mode])) continue;
        page_ = Page::Values;
        mode_ = static_cast<Mode>(mode);
        zoom_ = 0;
        if (picked_ >= 0 && reading_->values.count() > 0) slice_.show(picked_);
        reveal_ = true;
    }
    ui::flow(ui::button_width("View…"));
    if (ui::button("View…", "Say what the numbers mean, or see them in another shape")) {
        editor_.problem.clear();
        ImGui::OpenPopup("view");
    }
    // The form opens beside the pane, so that it does not hide what it changes.
    const ImVec2 corner = ImGui::GetWindowPos() - ImVec2(ui::em(24), ui::em(6));
    const float lowest = ImGui::GetIO().DisplaySize.y - 15 * ImGui::GetFrameHeightWithSpacing();
    ImGui::SetNextWindowPos({std::max(corner.x, 0.0F), std::max(std::min(corner.y, lowest), 0.0F)});
    if (ImGui::BeginPopup("view")) {
        if (editor_.draw(tensor, answer)) page_ = Page::Result;
        ImGui::EndPopup();
    }
    if (shows_values && reading_->values.count() > 0) draw_value_controls();
    if (!workspace_.host.save_values) return;
    ui::flow(ui::button_width("Export…"));
    if (ui::button("Export…")) ImGui::OpenPopup("export");
    draw_export_popup(answer);
}

void Viewer::draw_value_controls() {
    if (workspace_.catalogue.tensors[tensor].has_levels) {
        ui::flow(ui::button_width("Stored"));
        if (ui::toggle("Stored", shows_quantised_,
                       "The quantised values, instead of the real values that they stand for")) {
            shows_quantised_ = !shows_quantised_;
            automatic_range_ = true;
        }
    }
    std::vector<std::string> palettes{"Viridis", "Grey", "RGB", "BGR"};
    if (slice_.extent(slice_.channels) < 3 || mode_ != Mode::Image) palettes.resize(2);
    int palette = static_cast<size_t>(slice_.palette) < palettes.size() ? static_cast<int>(slice_.palette) : 0;
    const float width = ui::button_width("Viridis") + ImGui::GetFrameHeight();
    ui::flow(width);
    if (ui::combo("palette", palette, palettes, width)) slice_.palette = static_cast<Palette>(palette);
    ui::flow(ui::button_width("Axes…"));
    if (ui::button("Axes…", "Choose which axes are the rows, columns and channels", !slice_.shape.empty()))
        ImGui::OpenPopup("axes");
    draw_axes_popup();
}

void Viewer::draw_axes_popup() {
    if (!ImGui::BeginPopup("axes")) return;
    std::vector<std::string> choices{"None"};
    for (size_t axis = 0; axis < slice_.shape.size(); ++axis) {
        choices.push_back("Axis " + std::to_string(axis) + ", of " + std::to_string(slice_.shape[axis]));
    }
    const std::array<std::pair<const char*, int*>, 3> roles{
        {{"Rows", &slice_.rows}, {"Columns", &slice_.columns}, {"Channels", &slice_.channels}}};
    for (const auto& [name, axis] : roles) {
        int choice = *axis + 1;
        if (ui::combo(name, choice, choices, ui::em(10))) {
            for (const auto& other : roles) {
                if (choice > 0 && *other.second == choice - 1) *other.second = *axis;
            }
            *axis = choice - 1;
            zoom_ = 0;
        }
        ImGui::SameLine();
        ImGui::TextUnformatted(name);
    }
    ImGui::EndPopup();
}

void Viewer::draw_export_popup(const Meanings::Answer& answer) {
    if (!ImGui::BeginPopup("export")) return;
    const Host& host = workspace_.host;
    const char* name = workspace_.catalogue.tensors[tensor].name;
    if (ImGui::MenuItem("The whole tensor as .npy")) host.save_values(name, reading_->values);
    ui::mark("export npy");
    const bool has_overlay = page_ == Page::Result && answer.result && answer.view.kind != View::Kind::Tensor &&
                             result_view_.backdrop && host.results.save_overlay;
    if (host.save_picture &&
        ImGui::MenuItem("This picture as .png", nullptr, false, has_overlay || reading_->values.count() > 0)) {
        has_overlay ? host.results.save_overlay(name, *answer.result, *result_view_.backdrop)
                    : host.save_picture(name, slice_.render(reading_->values, kMostExportedPixels));
    }
    ui::mark("export png");
    ImGui::EndPopup();
}

void Viewer::draw_sliders() {
    bool first = true;
    for (int axis = 0; axis < std::ssize(slice_.shape); ++axis) {
        const bool all_shown = mode_ == Mode::Channels || (mode_ == Mode::Image && slice_.in_colour());
        if (axis == slice_.rows || axis == slice_.columns || slice_.shape[axis] == 1 ||
            (axis == slice_.channels && all_shown))
            continue;
        if (!std::exchange(first, false)) ui::flow(ui::em(13));
        const std::string pattern = (axis == slice_.channels ? "Channel" : "Axis " + std::to_string(axis)) +
                                    ": %d of " + std::to_string(slice_.shape[axis]);
        int index = static_cast<int>(slice_.index[axis]);
        ImGui::PushID(axis);
        ImGui::SetNextItemWidth(ui::em(13));
        ImGui::SliderInt("##index", &index, 0, static_cast<int>(slice_.shape[axis]) - 1, pattern.c_str(),
                         ImGuiSliderFlags_AlwaysClamp);
        ImGui::PopID();
        slice_.index[axis] = index;
    }
}

void Viewer::draw_numbers(const ui::Canvas& canvas, ImVec2 cell) const {
    for (int64_t y = cell_of(-pan_.y, cell.y); y <= cell_of(canvas.size.y - pan_.y, cell.y); ++y) {
        for (int64_t x = cell_of(-pan_.x, cell.x); x <= cell_of(canvas.size.x - pan_.x, cell.x); ++x) {
            const int64_t element = slice_.element(x, y);
            if (element < 0) continue;
            const double value = reading_->values.at(element);
            const std::string text = std::isnan(value) ? "NaN" : sprint("%.3g", value);
            const bool bright = (slice_.colour(value) >> IM_COL32_G_SHIFT & 255) > 140;
            const ImVec2 size(ui::width_of(text), ui::em());
            const ImVec2 at = pan_ + cell_at(x, y, cell) + (cell - size) * 0.5F;
            // Skip a number that would be cut off, since a part of it could be misread as another number.
            if (at.x < 0 || at.y < 0 || at.x + size.x > canvas.size.x || at.y + size.y > canvas.size.y) continue;
            canvas.draw->AddText(canvas.origin + at, bright ? IM_COL32_BLACK : IM_COL32_WHITE, text.c_str());
        }
    }
}

/// Draws lines between the tiles. The gaps in the picture itself are one cell wide, which can be less than a pixel.
void Viewer::draw_gaps(const ui::Canvas& canvas, ImVec2 cell) const {
    const ImVec2 origin = canvas.origin + pan_;
    const ImVec2 tile = cell_at(slice_.extent(slice_.columns) + 1, slice_.extent(slice_.rows) + 1, cell);
    const ImVec2 end = origin + cell_at(slice_.width(), slice_.height(), cell);
    if (cell.x > 2 || std::min(tile.x, tile.y) < 8) return;
    for (int i = 1; origin.x + tile.x * i < end.x; ++i) {
        const float x = std::round(origin.x + tile.x * i);
        canvas.draw->AddRectFilled({x - 1, origin.y}, {x + 1, end.y}, ui::kCanvas);
    }
    for (int i = 1; origin.y + tile.y * i < end.y; ++i) {
        const float y = std::round(origin.y + tile.y * i);
        canvas.draw->AddRectFilled({origin.x, y - 1}, {end.x, y + 1}, ui::kCanvas);
    }
}

void Viewer::draw_image(ImVec2 size) {
    const ui::Canvas canvas("image", size);
    const ImVec2 cells = cell_at(slice_.width(), slice_.height(), {1, 1});
    const float whole = std::min(canvas.size.x / cells.x, canvas.size.y / cells.y);
    if (canvas.hovered && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) zoom_ = 0;
    // A single row or column of elements is widened until it can be seen.
    const auto cell_size = [&](float zoom) {
        return ImVec2(std::max(zoom, ui::em(2) / cells.x), std::max(zoom, ui::em(2) / cells.y));
    };
    float zoom = zoom_ > 0 ? zoom_ : whole;
    if (zoom_ == 0) pan_ = (canvas.size - cell_at(slice_.width(), slice_.height(), cell_size(whole))) * 0.5F;
    if (canvas.navigate(pan_, zoom, whole / 2, std::max(whole, ui::em(8)))) zoom_ = zoom;
    const ImVec2 cell = cell_size(zoom);

    const int64_t under =
        slice_.element(cell_of(canvas.mouse.x - pan_.x, cell.x), cell_of(canvas.mouse.y - pan_.y, cell.y));
    if (canvas.clicked) picked_ = under;
    if (canvas.hovered && !canvas.active && under >= 0) ui::tooltip(element_text(under));
    int64_t x = 0;
    int64_t y = 0;
    const bool marked = picked_ >= 0 && slice_.locate(picked_, x, y);
    if (marked && reveal_ && zoom_ > 0) pan_ = canvas.size * 0.5F - cell_at(x, y, cell);

    const ImVec2 origin = canvas.origin + pan_;
    picture_.draw(*canvas.draw, reading_, slice_, origin, origin + cell_at(slice_.width(), slice_.height(), cell));
    if (slice_.grid) draw_gaps(canvas, cell);
    if (cell.x > ui::em(4.2F) && !slice_.in_colour()) draw_numbers(canvas, cell);
    if (!marked) return;
    const float grow = std::max(ui::em(0.3F) - cell.x / 2, 0.0F);
    const ImVec2 min = origin + cell_at(x, y, cell) - ImVec2(grow, grow);
    const ImVec2 max = min + cell + ImVec2(grow, grow) * 2;
    ui::outline(*canvas.draw, min, max, IM_COL32_BLACK, 0, 3);
    canvas.draw->AddRect(min, max, IM_COL32_WHITE);
}

// Draws the visible cells by hand, since Dear ImGui's tables are limited to 64 columns.
void Viewer::draw_table(ImVec2 size) {
    const Values& values = reading_->values;
    Slice slice = slice_;
    slice.palette = Palette::Viridis;
    ui::push_font(workspace_.host.monospace);
    const int digits = type_size(values.type) == 8 ? 25 : is_real(values.type) ? 15 : 3 + 2 * type_size(values.type);
    const ImVec2 cell(ui::width_of("0") * static_cast<float>(digits) + ui::em(0.1F), std::round(ui::em(1.4F)));
    const ImVec2 header(ui::width_of(std::to_string(slice.height())) + ui::em(), cell.y);
    ImGui::SetNextWindowContentSize(header + cell_at(slice.width(), slice.height(), cell));
    ImGui::PushStyleColor(ImGuiCol_ChildBg, ui::kCanvas);
    if (ImGui::BeginChild("table", size, false, ImGuiWindowFlags_HorizontalScrollbar | ImGuiWindowFlags_NoMove)) {
        if (int64_t x = 0, y = 0; reveal_ && picked_ >= 0 && slice.locate(picked_, x, y)) {
            ImGui::SetScrollX(cell_at(x, y, cell).x);
            ImGui::SetScrollY(cell_at(x, y, cell).y - size.y / 2);
        }
        // Scroll by whole cells, so that no number is cut off at the top or left.
        const int64_t left = cell_of(ImGui::GetScrollX() + cell.x - 1, cell.x);
        const int64_t top = cell_of(ImGui::GetScrollY() + cell.y - 1, cell.y);
        const ImVec2 corner = ImGui::GetWindowPos();
        const ImVec2 room = size - header - ImVec2(1, 1) * ImGui::GetStyle().ScrollbarSize;
        ImDrawList* draw = ImGui::GetWindowDrawList();
        const auto put = [&](ImVec2 end, ImU32 colour, const std::string& text) {
            draw->AddText(end - ImVec2(ui::width_of(text) + ui::em(0.4F), (cell.y + ui::em()) / 2), colour,
                          text.c_str());
        };
        for (int64_t y = top; y < std::min(slice.height(), top + std::max<int64_t>(cell_of(room.y, cell.y), 1)); ++y) {
            put(corner + header + cell_at(0, y - top + 1, cell), ui::kDim, std::to_string(y));
            for (int64_t x = left; x < std::min(slice.width(), left + std::max<int64_t>(cell_of(room.x, cell.x), 1));
                 ++x) {
                const ImVec2 min = corner + header + cell_at(x - left, y - top, cell);
                const int64_t element = slice.element(x, y);
                if (y == top) put(min + ImVec2(cell.x, 0), ui::kDim, std::to_string(x));
                draw->AddRectFilled(min, min + cell - ImVec2(1, 1),
                                    ui::with_alpha(slice.colour(values.at(element)), 0.22F));
                put(min + cell, text_colour(values.at(element)), values.text(element));
                if (element == picked_) draw->AddRect(min, min + cell, ui::kText);
                if (ImGui::IsWindowHovered() && ImGui::IsMouseClicked(0) && ImGui::IsMouseHoveringRect(min, min + cell))
                    picked_ = element;
            }
        }
    }
    ImGui::EndChild();
    ui::mark("table");
    ImGui::PopStyleColor();
    ImGui::PopFont();
}

void Viewer::draw_histogram() {
    const Statistics& statistics = reading_->statistics;
    const ui::Canvas canvas("histogram", {ImGui::GetContentRegionAvail().x, ui::em(3.6F)});
    const double span = statistics.maximum - statistics.minimum;
    const auto x_of = [&](double value) {
        return span > 0 ? static_cast<float>(std::clamp((value - statistics.minimum) / span, 0.0, 1.0)) * canvas.size.x
                        : 0;
    };
    if (ImGui::IsItemActivated()) dragging_high_ = canvas.mouse.x > (x_of(slice_.low) + x_of(slice_.high)) / 2;
    if (canvas.active) {
        const double value = statistics.minimum + span * std::clamp(canvas.mouse.x / canvas.size.x, 0.0F, 1.0F);
        (dragging_high_ ? slice_.high : slice_.low) =
            dragging_high_ ? std::max(value, slice_.low) : std::min(value, slice_.high);
        automatic_range_ = false;
    } else if (canvas.hovered) {
        ui::tooltip("Counts, on a logarithmic scale. Drag either end to set the display range.");
    }
    const double tallest = std::log1p(*std::max_element(statistics.histogram.begin(), statistics.histogram.end()));
    const float width = canvas.size.x / Statistics::kBins;
    for (int bin = 0; bin < Statistics::kBins && tallest > 0; ++bin) {
        const float height = static_cast<float>(std::log1p(statistics.histogram[bin]) / tallest) * (canvas.size.y - 3);
        const ImVec2 foot = canvas.origin + ImVec2(static_cast<float>(bin) * width, canvas.size.y);
        const ImU32 colour = slice_.colour(statistics.minimum + span * (bin + 0.5) / Statistics::kBins);
        canvas.draw->AddRectFilled(foot - ImVec2(0, height), foot + ImVec2(width, 0), ui::mix(colour, ui::kDim, 0.3F));
    }
    for (const double end : {slice_.low, slice_.high}) {
        const ImVec2 at = canvas.origin + ImVec2(std::min(x_of(end), canvas.size.x - 2), 0);
        canvas.draw->AddRectFilled(at, at + ImVec2(2, canvas.size.y), ui::kText);
    }
}

void Viewer::draw_summary() {
    const Statistics& statistics = reading_->statistics;
    ui::text(type_name(reading_->values.type) + (" " + shape_text(reading_->values.shape)), ui::kDim);
    const auto line = [](const char* name, const std::string& value, ImU32 colour) {
        ui::text(name, ui::kDim);
        ImGui::SameLine();
        ui::text_right(value, colour);
        ui::mark(name, value);
    };
    line("Minimum", sprint("%.6g", statistics.minimum), ui::kText);
    line("Maximum", sprint("%.6g", statistics.maximum), ui::kText);
    line("Mean", sprint("%.6g", statistics.mean), ui::kText);
    if (statistics.nans > 0) line("NaN", std::to_string(statistics.nans), kNanColour);
    if (statistics.infinities > 0) line("Infinite", std::to_string(statistics.infinities), kInfinityColour);
    if (statistics.first_special >= 0 && ui::link("Pick the first")) go_to(statistics.first_special);
    draw_histogram();
    const float half = (ImGui::GetContentRegionAvail().x - ImGui::GetStyle().ItemSpacing.x) / 2;
    for (double* end : {&slice_.low, &slice_.high}) {
        if (end == &slice_.high) ImGui::SameLine();
        ImGui::SetNextItemWidth(half);
        if (ImGui::InputDouble(end == &slice_.low ? "##low" : "##high", end, 0, 0, "%.3g")) automatic_range_ = false;
    }
    if (ui::toggle("Auto", automatic_range_, "A range that leaves out the outliers")) automatic_range_ = true;
    ImGui::SameLine();
    if (ui::button("Full range", "From the minimum to the maximum")) {
        automatic_range_ = false;
        slice_.low = statistics.minimum;
        slice_.high = statistics.maximum;
    }
}

std::string Viewer::element_text(int64_t element) const {
    const Values& values = reading_->values;
    const bool first_of_three = mode_ == Mode::Image && slice_.in_colour() &&
                                element / slice_.stride(slice_.channels) % slice_.extent(slice_.channels) == 0;
    std::string text = values.position_text(element) + " = " + values.text(element);
    for (int channel = 1; channel < 3 && first_of_three; ++channel)
        text += ", " + values.text(element + channel * slice_.stride(slice_.channels));
    return text;
}

void Viewer::draw_pick() const {
    if (picked_ < 0) return ui::text("Click an element to pick its exact value.", ui::kDim);
    ui::text(element_text(picked_), text_colour(reading_->values.at(picked_)), workspace_.host.monospace);
    ui::mark("picked", element_text(picked_));
}

}  // namespace tp::inspector
