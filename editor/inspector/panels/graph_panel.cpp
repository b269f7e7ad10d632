#include <algorithm>
#include <cmath>

#include "../views/diagram.hpp"
#include "workspace.hpp"

namespace tp::inspector {
namespace {

constexpr ImU32 kWire = IM_COL32(104, 112, 128, 255);
constexpr ImU32 kBody = IM_COL32(38, 42, 51, 255);
constexpr ImU32 kHot = IM_COL32(214, 84, 40, 255);
/// Text that would be smaller than this many pixels is not drawn.
constexpr float kSmallestText = 8.5F;

/// What is under the mouse.
struct Hit {
    int op = -1;
    int tensor = -1;
    int graph = -1;
};

/// Draws only the visible rows, so that the cost of a frame does not depend on the graph's size.
class Painter {
public:
    Painter(const Workspace& workspace, const Diagram& diagram, const ui::Canvas& canvas, double slowest_ms)
        : workspace_(workspace),
          diagram_(diagram),
          layout_(diagram.layout),
          canvas_(canvas),
          zoom_(diagram.zoom),
          slowest_ms_(slowest_ms) {}

    Hit paint() {
        const auto above = [&](const Layout::Row& row) { return screen(0, row.top).y < canvas_.origin.y; };
        const auto begin = layout_.rows.begin();
        const int first = std::max<int>(std::partition_point(begin, layout_.rows.end(), above) - begin - 1, 0);
        // When zoomed far out, several rows share a pixel, and it is enough to draw one of them.
        const float row_pixels = layout_.height * zoom_ / static_cast<float>(layout_.rows.size());
        const int stride = std::max(static_cast<int>(2 / row_pixels), 1);
        int end = first;
        while (end < std::ssize(layout_.rows) &&
               screen(0, layout_.rows[end].top).y < canvas_.origin.y + canvas_.size.y) {
            end += stride;
        }
        for (const Layout::Link& leap : layout_.leaps) paint_link(leap);
        for (int row = first; row < end && stride == 1; ++row) {
            for (const Layout::Link& link : layout_.rows[row].links) paint_link(link);
        }
        for (int row = first; row < end; row += stride) {
            for (const int slot : layout_.rows[row].slots) {
                if (layout_.slots[slot].node >= 0) paint_box(slot);
            }
        }
        return hit_;
    }

private:
    ImVec2 screen(float x, float y) const { return canvas_.origin + diagram_.pan + ImVec2(x, y) * zoom_; }
    bool has_text() const { return Diagram::kSmallFont * zoom_ >= kSmallestText; }
    bool in_sight(float left, float right) const {
        return right >= canvas_.origin.x && left <= canvas_.origin.x + canvas_.size.x;
    }
    bool under_mouse(ImVec2 min, ImVec2 max) const { return canvas_.hovered && ImGui::IsMouseHoveringRect(min, max); }

    /// Draws text centred between two corners, and shrinks it if it would not fit.
    void label(ImVec2 min, ImVec2 max, float font, ImU32 colour, const std::string& text) const {
        const float natural = ui::width_of(text) / ui::em();
        const float size = std::min(font * zoom_, (max.x - min.x) / std::max(natural, 1.0F));
        const ImVec2 at = (min + max - ImVec2(natural * size, size)) * 0.5F;
        canvas_.draw->AddText(ImGui::GetFont(), size, at, colour, text.c_str());
    }

    float tag_x(int box, int tensor) const {
        const std::vector<int>& tags = diagram_.boxes[box].tags;
        const auto index =
            std::min<size_t>(std::find(tags.begin(), tags.end(), tensor) - tags.begin(), tags.size() - 1);
        const Layout::Slot& slot = layout_.slots[box];
        return slot.x + slot.width * ((static_cast<float>(index) + 0.5F) / static_cast<float>(tags.size()) - 0.5F);
    }

    void paint_link(const Layout::Link& link) {
        const Layout::Slot& from = layout_.slots[link.from];
        const Layout::Slot& to = layout_.slots[link.to];
        const Layout::Row& row = layout_.rows[from.row];
        const int tensor = diagram_.tensor_of_wire[link.wire];
        const float x = from.node >= 0 ? tag_x(from.node, tensor) : from.x;
        const ImVec2 start = screen(x, row.top + (from.node >= 0 ? diagram_.boxes[from.node].height() : 0));
        const ImVec2 bend = screen(x, row.bottom);
        const ImVec2 end =
            screen(to.x + std::clamp((x - to.x) / 4, -to.width / 3, to.width / 3), layout_.rows[to.row].top);
        if (!in_sight(std::min(bend.x, end.x), std::max(bend.x, end.x))) return;

        const Selection& selection = workspace_.selection;
        const bool chosen = selection.kind != Selection::Kind::Model && tensor == selection.tensor;
        const ImU32 colour = chosen ? ui::kAccent : kWire;
        const ImVec2 half(0, (end.y - bend.y) / 2);
        ImDrawList* draw = canvas_.draw;
        draw->PathLineTo(start);
        draw->PathLineTo(bend);
        draw->PathBezierCubicCurveTo(bend + half, end - half, end,
                                     std::abs(end.x - bend.x) < 1 || !has_text() ? 2 : 14);
        ui::stroke(*draw, colour, std::max(zoom_ * (chosen ? 2 : 1), 1.0F));
        if (to.node < 0 || !has_text()) return;
        draw->AddTriangleFilled(end, end + ImVec2(-3.5F, -6) * zoom_, end + ImVec2(3.5F, -6) * zoom_, colour);
    }

    void paint_lines(const Diagram::Box& box, ImVec2 min, ImVec2 max) {
        min.y += (Diagram::kHeader + 2) * zoom_;
        for (const Diagram::Line& line : box.lines) {
            max.y = min.y + Diagram::kLine * zoom_;
            const bool hot = under_mouse(min, max);
            if (hot) hit_ = {-1, line.tensor, line.graph};
            const bool lit = line.graph >= 0 || line.tensor == workspace_.selection.tensor;
            label(min, max, Diagram::kSmallFont, lit ? ui::kAccent : hot ? ui::kText : ui::kDim, line.text);
            if (line.graph >= 0) ui::mark(line.text, "", min, max);
            min.y = max.y;
        }
    }

    void paint_tags(int index, float top) {
        const Diagram::Box& box = diagram_.boxes[index];
        const float room = layout_.slots[index].width / static_cast<float>(box.tags.size()) + 10;
        for (const int tensor : box.tags) {
            const std::string shape =
                ui::fitted(workspace_.catalogue.shape(tensor), (room + 16) * ui::em() / Diagram::kSmallFont);
            const float width = std::clamp(ui::width_of(shape) / ui::em() * Diagram::kSmallFont + 8, 16.0F, room);
            const ImVec2 min = screen(tag_x(index, tensor) - width / 2, top + 4);
            const ImVec2 max = min + ImVec2(width, Diagram::kTag - 5) * zoom_;
            const bool hot = under_mouse(min, max);
            if (hot) hit_ = {-1, tensor};
            if (!shape.empty() || hot) canvas_.draw->AddRectFilled(min, max, hot ? kBody : ui::kCanvas, 4 * zoom_);
            label(min, max, Diagram::kSmallFont, tensor == workspace_.selection.tensor ? ui::kAccent : ui::kDim, shape);
            if (ui::landmarks)
                ui::mark(std::string("edge ") + workspace_.catalogue.tensors[tensor].name, shape, min, max);
        }
    }

    void paint_box(int index) {
        const Diagram::Box& box = diagram_.boxes[index];
        const Layout::Slot& slot = layout_.slots[index];
        const float top = layout_.rows[slot.row].top;
        const ImVec2 min = screen(slot.x - slot.width / 2, top);
        const ImVec2 max = min + ImVec2(std::max(slot.width * zoom_, 2.0F), std::max(box.height() * zoom_, 2.0F));
        if (!in_sight(min.x, max.x)) return;
        if (under_mouse(min, max)) hit_ = {box.op, box.tensor};

        const double ms = slowest_ms_ > 0 && box.op >= 0 ? workspace_.probe.plan().operator_ms[box.op] : -1;
        const bool refused = box.op >= 0 && *workspace_.catalogue.operators[box.op].unsupported != '\0';
        ImU32 colour = refused ? IM_COL32(190, 40, 48, 255) : box.colour;
        if (slowest_ms_ > 0)
            colour = ui::mix(ui::kLine, kHot, ms > 0 ? static_cast<float>(std::sqrt(ms / slowest_ms_)) : 0);
        const float rounding = has_text() ? (box.op >= 0 ? 5.0F : 12.0F) * zoom_ : 0;
        const ImVec2 header_end(max.x, has_text() ? min.y + Diagram::kHeader * zoom_ : max.y);
        ImDrawList* draw = canvas_.draw;
        if (has_text() && !box.lines.empty()) draw->AddRectFilled(min, max, kBody, rounding);
        draw->AddRectFilled(min, header_end, colour, rounding, box.lines.empty() ? 0 : ImDrawFlags_RoundCornersTop);

        const Selection& selection = workspace_.selection;
        const bool chosen = box.op >= 0 ? box.op == selection.op
                                        : selection.kind == Selection::Kind::Tensor && box.tensor == selection.tensor;
        if (chosen || refused) {
            ui::outline(*draw, min - ImVec2(2, 2), max + ImVec2(2, 2), chosen ? ui::kAccent : ui::kBad, rounding + 2,
                        std::max(2 * zoom_, 1.5F));
        }
        if (!has_text()) return;
        label(min, header_end, Diagram::kFont, IM_COL32_WHITE, box.title + (ms >= 0 ? sprint("  %.2f", ms) : ""));
        paint_lines(box, min, max);
        paint_tags(index, top + box.height());
        if (ui::landmarks && box.op >= 0) {
            ui::mark(std::string("node ") + workspace_.catalogue.operator_name(box.op), chosen ? "selected" : "", min,
                     header_end);
        }
    }

    const Workspace& workspace_;
    const Diagram& diagram_;
    const Layout& layout_;
    const ui::Canvas& canvas_;
    float zoom_;
    double slowest_ms_;
    Hit hit_;
};

class GraphPanel : public Panel {
public:
    using Panel::Panel;

    void update() override {
        if (workspace_.wanted_graph >= 0) graph_ = std::exchange(workspace_.wanted_graph, -1);
        if (workspace_.selection_is_new(seen_) && selection_.kind != Selection::Kind::Model) {
            const bool shown = selection_.op < 0 && diagram().box_of_tensor.contains(selection_.tensor);
            const int op = anchor();
            if (op >= 0 && !shown) graph_ = catalogue_.graph_of_operator[op];
            reveal_ = true;
        }
        diagram().update();
    }

    bool busy() const override { return !diagrams_.contains(graph_) || diagrams_.at(graph_).task.active(); }

    void draw() override {
        Diagram& shown = diagram();
        const bool fit = draw_toolbar();
        if (shown.task.active())
            return ui::placeholder(sprint("Laying out the graph… %.0f%%", shown.task.share() * 100));
        if (shown.boxes.empty()) return ui::placeholder("This graph is empty.");

        const ui::Canvas canvas("graph", ImGui::GetContentRegionAvail());
        const ImVec2 extent(shown.layout.width, shown.layout.height);
        const float natural = ui::em() / Diagram::kFont;
        const float whole =
            std::min({(canvas.size.x - ui::em(2)) / extent.x, (canvas.size.y - ui::em(2)) / extent.y, natural});
        if (whole <= 0) return;
        if (fit || (shown.zoom == 0 && whole > natural * 0.75F)) {
            shown.zoom = whole;
            shown.pan = (canvas.size - extent * whole) * 0.5F;
        } else if (shown.zoom == 0) {
            shown.zoom = natural;
            shown.pan = {canvas.size.x / 2 - shown.layout.slots[shown.layout.rows[0].slots[0]].x * natural, ui::em()};
        }
        if (std::exchange(reveal_, false)) reveal(shown, canvas, natural);

        // The overview map is taller than it is wide, since most networks are long chains.
        const ImVec2 map_size(ui::em(4.8F), std::min(ui::em(12), canvas.size.y / 2));
        const ImVec2 map_origin = canvas.origin + canvas.size - map_size - ImVec2(ui::em(0.6F), ui::em(0.6F));
        const bool has_map = shown.zoom > whole * 1.05F;
        const ImVec2 on_map = (canvas.active ? ImGui::GetIO().MouseClickedPos[0] : ImGui::GetMousePos()) - map_origin;
        const bool over_map =
            has_map && on_map.x >= 0 && on_map.y >= 0 && on_map.x < map_size.x && on_map.y < map_size.y;
        if (over_map && canvas.active) {
            const ImVec2 at = ImGui::GetMousePos() - map_origin;
            shown.pan =
                canvas.size * 0.5F - ImVec2(at.x / map_size.x * extent.x, at.y / map_size.y * extent.y) * shown.zoom;
        } else {
            steer(shown, canvas, whole * 0.8F, natural * 2);
        }

        const Hit hit = Painter(workspace_, shown, canvas, times_ ? slowest_ms() : 0).paint();
        if (has_map) draw_map(shown, canvas, map_origin, map_size);
        if (!over_map) respond(hit, canvas);
    }

private:
    Diagram& diagram() { return diagrams_.try_emplace(graph_, catalogue_, graph_).first->second; }

    /// Returns the selected operator, or else the first operator that reads the selected tensor, or else -1.
    int anchor() const {
        if (selection_.op >= 0 || selection_.tensor < 0) return selection_.op;
        const std::vector<int>& consumers = catalogue_.facts[selection_.tensor].consumers;
        return consumers.empty() ? -1 : consumers.front();
    }

    double slowest_ms() {
        const PlanFacts& plan = workspace_.probe.plan();
        if (plan.total_ms <= 0) return 0;
        if (std::exchange(total_ms_, plan.total_ms) != plan.total_ms) {
            slowest_ms_ = *std::max_element(plan.operator_ms.begin(), plan.operator_ms.end());
        }
        return slowest_ms_;
    }

    void draw_path(int graph) {
        const int owner = catalogue_.owner_of_graph[graph];
        if (owner >= 0) {
            draw_path(catalogue_.graph_of_operator[owner]);
            ImGui::SameLine();
            ui::text("/", ui::kDim);
        }
        const std::string name = owner < 0 ? "Main graph" : ui::fitted(catalogue_.graphs[graph].name, ui::em(9));
        ui::flow(ui::width_of(name) + ui::em());
        if (graph == graph_) {
            ui::text(name.empty() ? "subgraph" : name, ui::kDim);
        } else if (ui::link(name.empty() ? "subgraph" : name)) {
            workspace_.wanted_graph = graph;
        }
        ui::mark("path " + std::to_string(graph));
    }

    bool draw_toolbar() {
        const bool fit =
            ui::button("Fit", "Show the whole graph (F). Drag or use the arrows to pan, and the wheel to zoom.");
        ImGui::SameLine();
        if (ui::toggle("Times", times_, "Colour operators by their GPU time, and give it in milliseconds (T)") ||
            ui::typed('t')) {
            times_ = !times_;
            if (times_ && workspace_.probe.plan().total_ms < 0) workspace_.probe.measure();
        }
        draw_path(graph_);
        return fit || ui::typed('f');
    }

    static void steer(Diagram& shown, const ui::Canvas& canvas, float least, float most) {
        canvas.navigate(shown.pan, shown.zoom, least, most);
        if (ImGui::GetIO().WantTextInput || !canvas.hovered) return;
        const auto pressed = [](ImGuiKey key) { return ui::key_pressed(key) ? 1.0F : 0.0F; };
        shown.pan.x += ui::em(4) * (pressed(ImGuiKey_LeftArrow) - pressed(ImGuiKey_RightArrow));
        shown.pan.y += ui::em(4) * (pressed(ImGuiKey_UpArrow) - pressed(ImGuiKey_DownArrow)) +
                       canvas.size.y * 0.8F * (pressed(ImGuiKey_PageUp) - pressed(ImGuiKey_PageDown));
    }

    void reveal(Diagram& shown, const ui::Canvas& canvas, float natural) const {
        const bool entering = selection_.op < 0 && shown.box_of_tensor.contains(selection_.tensor);
        const auto& boxes = entering ? shown.box_of_tensor : shown.box_of_operator;
        const auto found = boxes.find(entering ? selection_.tensor : anchor());
        if (found == boxes.end()) return;
        const ImVec2 at = shown.pan + shown.centre(found->second) * shown.zoom;
        const float margin = ui::em(2);
        if (at.x > margin && at.y > margin && at.x < canvas.size.x - margin && at.y < canvas.size.y - margin) return;
        shown.zoom = std::max(shown.zoom, natural * 0.8F);
        shown.pan = canvas.size * 0.5F - shown.centre(found->second) * shown.zoom;
    }

    static void draw_map(const Diagram& shown, const ui::Canvas& canvas, ImVec2 origin, ImVec2 size) {
        ImDrawList* draw = canvas.draw;
        const ImVec2 border(ui::em(0.25F), ui::em(0.25F));
        draw->AddRectFilled(origin - border, origin + size + border, IM_COL32(30, 33, 40, 255), border.x);
        draw->AddRect(origin - border, origin + size + border, ui::kLine, border.x);
        const ImVec2 cell(size.x / Diagram::kMapColumns, size.y / Diagram::kMapRows);
        for (int i = 0; i < std::ssize(shown.map); ++i) {
            const int row = i / Diagram::kMapColumns;
            const ImVec2 at = origin + ImVec2(cell.x * (i % Diagram::kMapColumns), cell.y * row);
            if (shown.map[i] != 0) draw->AddRectFilled(at, at + cell, shown.map[i]);
        }
        const auto place = [&](ImVec2 pixel) {
            const ImVec2 at = (pixel - shown.pan) * (1 / shown.zoom);
            return origin + ImVec2(std::clamp(at.x / shown.layout.width, 0.0F, 1.0F) * size.x,
                                   std::clamp(at.y / shown.layout.height, 0.0F, 1.0F) * size.y);
        };
        draw->AddRect(place({0, 0}) - ImVec2(1, 1), place(canvas.size) + ImVec2(1, 1), ui::kText);
        ui::mark("minimap", "", origin, origin + size);
    }

    void respond(const Hit& hit, const ui::Canvas& canvas) {
        if (hit.op >= 0 && !canvas.active) {
            const std::string reason = catalogue_.operators[hit.op].unsupported;
            ui::tooltip(ui::legible(workspace_.describe_operator(hit.op)) + (reason.empty() ? "" : "\n" + reason));
        } else if (hit.tensor >= 0 && !canvas.active) {
            ui::tooltip(ui::legible(catalogue_.tensors[hit.tensor].name) + "\n" +
                        workspace_.describe_tensor(hit.tensor));
        }
        if (!canvas.clicked) return;
        if (hit.graph >= 0) {
            workspace_.wanted_graph = hit.graph;
        } else if (hit.op >= 0) {
            workspace_.select_operator(hit.op);
        } else if (hit.tensor >= 0) {
            workspace_.select_tensor(hit.tensor);
        } else {
            workspace_.select_model();
        }
        // The user clicked on something visible, so there is no need to scroll to it.
        seen_ = selection_.serial;
    }

    std::map<int, Diagram> diagrams_;
    int graph_ = 0;
    int seen_ = 0;
    bool reveal_ = false;
    bool times_ = false;
    double total_ms_ = -1;
    double slowest_ms_ = 0;
};

}  // namespace

std::unique_ptr<Panel> make_graph_panel(Workspace& workspace) {
    return std::make_unique<GraphPanel>(workspace);
}

}  // namespace tp::inspector
