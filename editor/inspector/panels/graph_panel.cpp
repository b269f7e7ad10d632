#include <algorithm>
#include <cmath>

#include "../probes/operands.hpp"
#include "../views/diagram.hpp"
#include "workspace.hpp"

namespace tp::inspector {
namespace {

/// A model with more operators than this opens folded.
constexpr size_t kMostUnfolded = 60;

class GraphPanel : public Panel {
public:
    explicit GraphPanel(Workspace& workspace) : Panel(workspace) {
        if (catalogue_.operators.size() > kMostUnfolded) view_ = View::Folded;
    }

    void update() override {
        if (workspace_.wanted_graph >= 0) {
            place_ = {std::exchange(workspace_.wanted_graph, -1), 0};
            if (view_ == View::Passes) view_ = View::Folded;
        }
        if (workspace_.selection_is_new(seen_) && (selection_.kind != Selection::Kind::Model || selection_.pass >= 0))
            go_to_selection();
        Diagram* shown = diagram();
        if (shown != nullptr) shown->update();
        waiting_ = shown != nullptr && shown->task.active();
    }

    bool busy() const override { return waiting_; }

    void draw() override {
        const bool fit = draw_toolbar();
        if (view_ == View::Passes && !workspace_.require_plan()) return;
        Diagram& shown = *diagram();
        if (shown.task.active())
            return ui::placeholder(sprint("Laying out the graph… %.0f%%", shown.task.share() * 100));
        if (shown.boxes.empty()) return ui::placeholder("This graph is empty.");

        const ui::Canvas canvas("graph", ImGui::GetContentRegionAvail());
        const ImVec2 extent(shown.layout.width, shown.layout.height);
        const float natural = ui::em() / Diagram::kFont;
        const float whole =
            std::min({(canvas.size.x - ui::em(2)) / extent.x, (canvas.size.y - ui::em(2)) / extent.y, natural});
        if (whole <= 0) return;
        if (fit || (shown.zoom == 0 && whole >= std::max(natural * 0.6F, kLeastLegibleZoom))) {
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

        const PlanFacts& plan = workspace_.probe.plan();
        if (const std::pair now(&shown, plan.view); std::exchange(timed_, now) != now) shown.set_times(plan);
        const Hit hit = paint(workspace_, shown, canvas, times_);
        if (has_map) draw_map(shown, canvas, map_origin, map_size);
        if (!over_map) respond(shown, hit, canvas);
    }

private:
    enum class View { Folded, Operators, Passes };
    /// A graph, and a group of it.
    using Place = std::pair<int, int>;

    const Folds& folds(int graph) { return folds_.try_emplace(graph, catalogue_, graph).first->second; }

    /// Returns the diagram to show. It is null if that is of the passes, and there is no plan.
    Diagram* diagram() {
        if (view_ != View::Passes) {
            const Place key(place_.first, view_ == View::Folded ? place_.second : -1);
            return &diagrams_.try_emplace(key, catalogue_, folds(key.first), key.second).first->second;
        }
        const PlanFacts& plan = workspace_.probe.plan();
        if (!plan.view) return nullptr;
        if (std::exchange(drawn_plan_, plan.view) != plan.view) {
            auto next = std::make_unique<Diagram>(catalogue_, plan);
            // Measuring gives the same passes again.
            if (passes_ && passes_->boxes.size() == next->boxes.size())
                std::tie(next->pan, next->zoom) = std::tie(passes_->pan, passes_->zoom);
            passes_ = std::move(next);
        }
        return passes_.get();
    }

    /// Returns the operator whose box stands for the selection, or -1. For a tensor or a hidden operator, that is the
    /// one which really writes it, or else its first reader.
    int anchor() const {
        if (selection_.op >= 0 && !is_hidden(catalogue_, selection_.op)) return selection_.op;
        if (selection_.tensor < 0) return -1;
        const int writer = catalogue_.facts[catalogue_.facts[selection_.tensor].source].producer;
        if (writer >= 0 && !is_hidden(catalogue_, writer)) return writer;
        for (int tensor = selection_.tensor; !catalogue_.facts[tensor].consumers.empty();) {
            const int reader = catalogue_.facts[tensor].consumers.front();
            if (!is_hidden(catalogue_, reader)) return reader;
            tensor = static_cast<int>(catalogue_.operators[reader].outputs.data[0]);
        }
        return -1;
    }

    bool shows_selected_port(const Diagram& shown) const {
        return selection_.op < 0 && shown.box_of_tensor.contains(selection_.tensor);
    }

    void go_to_selection() {
        reveal_ = true;
        // The operator may have been selected before there was a plan.
        const PlanFacts& plan = workspace_.probe.plan();
        if (selection_.pass < 0 && selection_.op >= 0 && plan.view && !plan.passes_of_operator[selection_.op].empty())
            workspace_.selection.pass = plan.passes_of_operator[selection_.op].front();
        const int op = anchor();
        if (view_ == View::Passes || op < 0 || shows_selected_port(*diagram())) return;
        const int graph = catalogue_.graph_of_operator[op];
        place_ = {graph, folds(graph).group_of(op)};
    }

    /// Returns the place that holds the box from which this one is opened. Its graph is -1 if there is none.
    Place outside(Place place) {
        if (place.second > 0) return {place.first, folds(place.first).groups[place.second].parent};
        const int owner = catalogue_.owner_of_graph[place.first];
        if (owner < 0) return {-1, 0};
        const int graph = catalogue_.graph_of_operator[owner];
        return {graph, view_ == View::Folded ? folds(graph).group_of(owner) : 0};
    }

    void draw_path() {
        std::vector<Place> path;
        for (Place at(place_.first, view_ == View::Folded ? place_.second : 0); at.first >= 0; at = outside(at))
            path.insert(path.begin(), at);
        for (size_t depth = 0; depth < path.size(); ++depth) {
            const auto [graph, group] = path[depth];
            const std::string_view title = depth == 0  ? "Main graph"
                                           : group > 0 ? folds(graph).groups[group].title.c_str()
                                                       : catalogue_.graphs[graph].name;
            const std::string name = title.empty() ? "subgraph" : ui::fitted(title, ui::em(11));
            if (depth > 0) {
                ImGui::SameLine();
                ui::text("/", ui::kDim);
            }
            ui::flow(ui::width_of(name) + ui::em());
            if (depth + 1 == path.size()) {
                ui::text(name, ui::kDim);
            } else if (ui::link(name)) {
                place_ = path[depth];
            }
            ui::mark("path " + std::to_string(depth), title);
        }
        const bool up = !ImGui::GetIO().WantTextInput && ui::key_pressed(ImGuiKey_Backspace, false) &&
                        ImGui::IsWindowFocused(ImGuiFocusedFlags_RootAndChildWindows);
        if (up && path.size() > 1) place_ = path[path.size() - 2];
    }

    bool draw_toolbar() {
        const bool fit =
            ui::button("Fit", "Show the whole graph (F). Drag or use the arrows to pan, and the wheel to zoom.");
        ImGui::SameLine();
        if (ui::toggle("Times", times_, "Colour the boxes by their GPU time, and give it in milliseconds (T)") ||
            ui::typed('t')) {
            times_ = !times_;
            if (times_ && workspace_.probe.plan().total_ms < 0) workspace_.probe.measure();
        }
        ui::flow(ui::em(8));
        if (int view = static_cast<int>(view_);
            ui::combo("graph view", view, {"Folded", "Operators", "Fused passes"}, ui::em(8))) {
            view_ = static_cast<View>(view);
            if (selection_.kind != Selection::Kind::Model) go_to_selection();
        }
        if (view_ != View::Passes) draw_path();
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

    int selected_box(const Diagram& shown) const {
        if (selection_.pass >= 0 && selection_.pass < std::ssize(shown.box_of_pass))
            return shown.box_of_pass[selection_.pass];
        if (shows_selected_port(shown)) return shown.box_of_tensor.at(selection_.tensor);
        const auto found = shown.box_of_operator.find(anchor());
        return found == shown.box_of_operator.end() ? -1 : found->second;
    }

    void reveal(Diagram& shown, const ui::Canvas& canvas, float natural) const {
        const int box = selected_box(shown);
        if (box < 0) return;
        const ImVec2 at = shown.pan + shown.centre(box) * shown.zoom;
        const float margin = ui::em(2);
        if (at.x > margin && at.y > margin && at.x < canvas.size.x - margin && at.y < canvas.size.y - margin) return;
        shown.zoom = std::max(shown.zoom, natural * 0.8F);
        shown.pan = canvas.size * 0.5F - shown.centre(box) * shown.zoom;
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

    std::string describe(const Diagram::Box& box) {
        if (box.op >= 0) {
            const std::string reason =
                box.op == catalogue_.refusal.op ? workspace_.probe.failure() : catalogue_.operators[box.op].unsupported;
            return ui::legible(workspace_.describe_operator(box.op)) + (reason.empty() ? "" : "\n" + reason);
        }
        if (box.group >= 0)
            return ui::legible(folds(place_.first).groups[box.group].title) +
                   "\nClick to open it. Backspace goes back.";
        if (box.pass >= 0) return ui::legible(pass_types(catalogue_, workspace_.probe.plan().passes[box.pass]));
        constexpr size_t kMostListed = 20;
        std::string text;
        for (size_t i = 0; i < std::min(box.bundled.size(), kMostListed); ++i) {
            text += (i > 0 ? "\n" : "") + ui::legible(catalogue_.tensors[box.bundled[i]].name) + "  " +
                    workspace_.describe_tensor(box.bundled[i]);
        }
        return text + (box.bundled.size() > kMostListed ? "\n…" : "");
    }

    void respond(const Diagram& shown, const Hit& hit, const ui::Canvas& canvas) {
        const Diagram::Box nothing;
        const Diagram::Box& box = hit.box >= 0 ? shown.boxes[hit.box] : nothing;
        const std::string tip = hit.tensor < 0 ? describe(box)
                                               : ui::legible(catalogue_.tensors[hit.tensor].name) + "\n" +
                                                     workspace_.describe_tensor(hit.tensor);
        if (!tip.empty() && !canvas.active) ui::tooltip(tip);
        if (!canvas.clicked) return;
        if (hit.graph >= 0) {
            workspace_.wanted_graph = hit.graph;
        } else if (hit.tensor >= 0) {
            workspace_.select_tensor(hit.tensor);
        } else if (box.op >= 0) {
            workspace_.select_operator(box.op);
        } else if (box.group >= 0) {
            place_.second = box.group;
        } else if (box.pass >= 0) {
            workspace_.select_pass(box.pass);
        } else {
            workspace_.select_model();
        }
        // The user clicked on something visible, so there is no need to scroll to it.
        seen_ = selection_.serial;
    }

    View view_ = View::Operators;
    Place place_;
    std::map<int, Folds> folds_;
    /// A group of -1 stands for the whole graph, unfolded.
    std::map<Place, Diagram> diagrams_;
    std::unique_ptr<Diagram> passes_;
    std::shared_ptr<const tp_plan_view> drawn_plan_;
    /// The diagram that was last given times, and the plan that they came from.
    std::pair<Diagram*, std::shared_ptr<const tp_plan_view>> timed_;
    int seen_ = 0;
    bool waiting_ = true;
    bool reveal_ = false;
    bool times_ = false;
};

}  // namespace

std::unique_ptr<Panel> make_graph_panel(Workspace& workspace) {
    return std::make_unique<GraphPanel>(workspace);
}

}  // namespace tp::inspector
