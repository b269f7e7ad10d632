#include <algorithm>
#include <cmath>

#include "../panels/workspace.hpp"
#include "diagram.hpp"

namespace tp::inspector {
namespace {

constexpr ImU32 kWire = IM_COL32(104, 112, 128, 255);
constexpr ImU32 kBody = IM_COL32(38, 42, 51, 255);
constexpr ImU32 kHot = IM_COL32(214, 84, 40, 255);

/// Draws only the visible rows, so that the cost of a frame does not depend on the graph's size.
class Painter {
public:
    Painter(const Workspace& workspace, const Diagram& diagram, const ui::Canvas& canvas, double slowest_ms)
        : workspace_(workspace),
          diagram_(diagram),
          layout_(diagram.layout),
          canvas_(canvas),
          zoom_(diagram.zoom),
          slowest_ms_(slowest_ms) {
        const Catalogue& catalogue = workspace.catalogue;
        const Selection& selection = workspace.selection;
        const auto box_of = [&](int op) {
            const auto found = diagram.box_of_operator.find(op);
            return found == diagram.box_of_operator.end() ? -1 : found->second;
        };
        chosen_box_ = box_of(selection.op);
        if (selection.pass >= 0 && selection.pass < std::ssize(diagram.box_of_pass))
            chosen_box_ = diagram.box_of_pass[selection.pass];
        if (selection.tensor >= 0) chosen_tensor_ = catalogue.facts[selection.tensor].source;
        for (const int op : catalogue.unsupported) refused_.insert(box_of(op));
        // The operators around a subgraph share its failure.
        for (int op = catalogue.refusal.op; op >= 0; op = catalogue.owner_of_graph[catalogue.graph_of_operator[op]])
            refused_.insert(box_of(op));
    }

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
    bool has_text() const { return zoom_ >= kLeastLegibleZoom; }
    bool is_chosen(int tensor) const {
        return tensor >= 0 && workspace_.catalogue.facts[tensor].source == chosen_tensor_;
    }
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

    float tag_x(int box, int index) const {
        const std::vector<Diagram::Tag>& tags = diagram_.boxes[box].tags;
        const Layout::Slot& slot = layout_.slots[box];
        return slot.x + slot.width * ((static_cast<float>(index) + 0.5F) / static_cast<float>(tags.size()) - 0.5F);
    }

    void paint_link(const Layout::Link& link) {
        const Layout::Slot& from = layout_.slots[link.from];
        const Layout::Slot& to = layout_.slots[link.to];
        const Layout::Row& row = layout_.rows[from.row];
        const auto [tensor, tag] = diagram_.wires[link.wire];
        const float x = from.node >= 0 ? tag_x(from.node, tag) : from.x;
        const ImVec2 start = screen(x, row.top + (from.node >= 0 ? diagram_.boxes[from.node].height() : 0));
        const ImVec2 bend = screen(x, row.bottom);
        const ImVec2 end =
            screen(to.x + std::clamp((x - to.x) / 4, -to.width / 3, to.width / 3), layout_.rows[to.row].top);
        if (!in_sight(std::min(bend.x, end.x), std::max(bend.x, end.x))) return;

        const bool chosen = workspace_.selection.kind != Selection::Kind::Model && is_chosen(tensor);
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
            const bool hot = (line.tensor >= 0 || line.graph >= 0) && under_mouse(min, max);
            if (hot) hit_ = {-1, line.tensor, line.graph};
            const bool lit = line.graph >= 0 || is_chosen(line.tensor);
            label(min, max, Diagram::kSmallFont, lit ? ui::kAccent : hot ? ui::kText : ui::kDim, line.text);
            ui::mark(line.text, "", min, max);
            min.y = max.y;
        }
    }

    void paint_tags(int index, float top) {
        const Diagram::Box& box = diagram_.boxes[index];
        const float room = layout_.slots[index].width / static_cast<float>(box.tags.size()) + 10;
        for (int i = 0; i < std::ssize(box.tags); ++i) {
            const auto& [tensor, text] = box.tags[i];
            const std::string shape = ui::fitted(text.empty() ? workspace_.catalogue.shape(tensor) : text,
                                                 (room + 16) * ui::em() / Diagram::kSmallFont);
            const float width = std::clamp(ui::width_of(shape) / ui::em() * Diagram::kSmallFont + 8, 16.0F, room);
            const ImVec2 min = screen(tag_x(index, i) - width / 2, top + 4);
            const ImVec2 max = min + ImVec2(width, Diagram::kTag - 5) * zoom_;
            const bool hot = tensor >= 0 && under_mouse(min, max);
            if (hot) hit_ = {-1, tensor};
            if (!shape.empty() || hot) canvas_.draw->AddRectFilled(min, max, hot ? kBody : ui::kCanvas, 4 * zoom_);
            label(min, max, Diagram::kSmallFont, is_chosen(tensor) ? ui::kAccent : ui::kDim, shape);
            if (ui::landmarks && tensor >= 0)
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
        if (under_mouse(min, max)) hit_ = {index, box.tensor};

        const double ms = slowest_ms_ > 0 ? box.milliseconds : -1;
        const bool refused = refused_.contains(index);
        ImU32 colour = refused ? IM_COL32(190, 40, 48, 255) : box.colour;
        if (slowest_ms_ > 0)
            colour = ui::mix(ui::kLine, kHot, ms > 0 ? static_cast<float>(std::sqrt(ms / slowest_ms_)) : 0);
        const float rounding = has_text() ? (box.is_port() ? 12.0F : 5.0F) * zoom_ : 0;
        const ImVec2 header_end(max.x, has_text() ? min.y + Diagram::kHeader * zoom_ : max.y);
        ImDrawList* draw = canvas_.draw;
        // A group looks like a stack of boxes.
        for (int layer = box.group >= 0 ? 2 : 0; layer > 0; --layer) {
            const ImVec2 shift = ImVec2(3, -3) * (static_cast<float>(layer) * zoom_);
            draw->AddRectFilled(min + shift, max + shift, ui::mix(colour, ui::kCanvas, 0.3F * layer), rounding);
        }
        if (has_text() && !box.lines.empty()) draw->AddRectFilled(min, max, kBody, rounding);
        draw->AddRectFilled(min, header_end, colour, rounding, box.lines.empty() ? 0 : ImDrawFlags_RoundCornersTop);

        const Selection& selection = workspace_.selection;
        const bool chosen =
            box.is_port() ? selection.kind == Selection::Kind::Tensor && is_chosen(box.tensor) : index == chosen_box_;
        if (chosen || refused) {
            ui::outline(*draw, min - ImVec2(2, 2), max + ImVec2(2, 2), chosen ? ui::kAccent : ui::kBad, rounding + 2,
                        std::max(2 * zoom_, 1.5F));
        }
        if (!has_text()) return;
        label(min, header_end, Diagram::kFont, IM_COL32_WHITE, box.title + (ms >= 0 ? sprint("  %.2f", ms) : ""));
        paint_lines(box, min, max);
        paint_tags(index, top + box.height());
        if (ui::landmarks == nullptr) return;
        const std::string name = box.op >= 0      ? std::string("node ") + workspace_.catalogue.operator_name(box.op)
                                 : box.group >= 0 ? "group " + box.title
                                 : box.pass >= 0  ? "pass box " + std::to_string(box.pass)
                                                  : "port " + box.title;
        ui::mark(name, refused ? "refused" : chosen ? "selected" : "", min, header_end);
    }

    const Workspace& workspace_;
    const Diagram& diagram_;
    const Layout& layout_;
    const ui::Canvas& canvas_;
    float zoom_;
    double slowest_ms_;
    int chosen_box_ = -1;
    int chosen_tensor_ = -1;
    std::set<int> refused_;
    Hit hit_;
};

}  // namespace

Hit paint(const Workspace& workspace, const Diagram& diagram, const ui::Canvas& canvas, bool times) {
    return Painter(workspace, diagram, canvas, times ? diagram.slowest_ms : 0).paint();
}

}  // namespace tp::inspector
