#include "inspector.hpp"

#include <algorithm>

#include "panels/workspace.hpp"
#include "probes/kept_run.hpp"

namespace tp::inspector {
namespace {

class HostPanel : public Panel {
public:
    using Panel::Panel;
    void draw() override { workspace_.host.run_panel(workspace_); }
};

Host completed(Host host) {
    if (!host.kept) host.kept = std::make_shared<KeptRun>();
    return host;
}

template <typename Contents>
void pane(const char* id, ImVec2 size, Contents contents) {
    if (ImGui::BeginChild(id, size)) contents();
    ImGui::EndChild();
}

}  // namespace

struct Inspector::State {
    State(const Host& host, ModelView view, tp_instance live) : workspace(host, std::move(view), live) {
        tabs.emplace_back("Graph", make_graph_panel(workspace));
        tabs.emplace_back("Tensors", make_tensors_panel(workspace));
        tabs.emplace_back("Passes", make_passes_panel(workspace));
        tabs.emplace_back("Memory", make_memory_panel(workspace));
        tabs.emplace_back("Check", make_check_panel(workspace));
        if (host.run_panel) tabs.emplace_back("Run", std::make_unique<HostPanel>(workspace));
        tabs.emplace_back("Compare", make_compare_panel(workspace));
        workspace.probe.measures_unasked = static_cast<bool>(host.toolbar);
        const tp_indices& outputs = workspace.catalogue.main().outputs;
        if (outputs.count > 0) workspace.selection.tensor = static_cast<int>(outputs.data[0]);
    }

    void update();
    void draw_toolbar();
    void draw_status();
    void draw_tabs();

    Workspace workspace;
    std::vector<std::pair<const char*, std::unique_ptr<Panel>>> tabs;
    std::unique_ptr<Panel> details = make_details_panel(workspace);
    std::unique_ptr<Panel> viewer = make_viewer_panel(workspace);
    std::unique_ptr<Panel> search = make_search_box(workspace);
    int tab = 0;
    bool following = true;
    bool wants_search = false;
    int steps_seen = -1;
};

void Inspector::State::update() {
    Probe& probe = workspace.probe;
    if (!workspace.host.toolbar && following && !probe.busy()) probe.refresh();
    probe.update(workspace.host.budget_ms);
    if (workspace.diagnosis.update(probe.failure())) workspace.select_operator(workspace.catalogue.refusal.op);
    if (std::exchange(steps_seen, probe.steps_done()) != probe.steps_done() && steps_seen > 0) {
        workspace.select_pass(steps_seen - 1);
    }
    for (int index = 0; index < std::ssize(tabs); ++index) {
        tabs[index].second->update();
        if (workspace.wanted_panel == tabs[index].first || ui::typed(static_cast<char>('1' + index))) tab = index;
    }
    workspace.wanted_panel.clear();
}

void Inspector::State::draw_status() {
    const Probe& probe = workspace.probe;
    const PlanFacts& plan = probe.plan();
    if (const std::optional<tp_instance_status> compiling = probe.compiling()) {
        const float share =
            static_cast<float>(compiling->programs_ready) / static_cast<float>(compiling->programs_needed);
        ImGui::PushStyleColor(ImGuiCol_PlotHistogram, ui::kAccent);
        ImGui::ProgressBar(share, {ui::em(7), 0}, "");
        ImGui::PopStyleColor();
        ImGui::SameLine();
        ui::text(probe.activity(), ui::kDim);
        return ui::mark("compiling", probe.activity());
    }
    ImGui::AlignTextToFramePadding();
    std::string status;
    ImU32 colour = ui::kDim;
    if (!probe.can_run() || !probe.failure().empty()) {
        status = probe.can_run() ? probe.failure() : "This model cannot run. Click here for the reasons.";
        colour = ui::kBad;
    } else if (probe.steps_done() >= 0) {
        status = sprint("Paused after pass %d, with %zu to go", probe.steps_done() - 1,
                        plan.passes.size() - probe.steps_done());
        colour = ui::kWarning;
    } else if (plan.view) {
        status = plural(std::ssize(plan.passes), "pass", "passes");
        if (plan.total_ms >= 0) status += ", " + time_text(plan.total_ms);
    } else if (probe.busy()) {
        status = probe.activity();
    }
    ui::text(status, colour);
    ui::mark("status", status);
    const int refusing = workspace.catalogue.refusal.op;
    if (ImGui::IsItemClicked()) refusing >= 0 ? workspace.select_operator(refusing) : workspace.select_model();
}

void Inspector::State::draw_toolbar() {
    Probe& probe = workspace.probe;
    const float search_width = std::min(ui::em(19), ImGui::GetContentRegionAvail().x / 3);
    pane("controls", {-search_width - ui::em(0.5F), ImGui::GetFrameHeight()}, [&] {
        if (workspace.host.toolbar) {
            workspace.host.toolbar();
        } else if (ui::toggle("Live", following, "Keep following the instance's inputs")) {
            following = !following;
        }
        ImGui::SameLine();
        if (ui::button("Step", "Run one more pass, and show what it wrote (S)", probe.can_run()) || ui::typed('s')) {
            following = false;
            probe.step();
        }
        if (probe.steps_done() >= 0) {
            ImGui::SameLine();
            if (ui::button("Stop", "Drop the paused run")) probe.stop_stepping();
        }
        ImGui::SameLine();
        if (ui::button("Measure", "Time each pass on the GPU (M)", probe.can_run()) || ui::typed('m')) probe.measure();
        ImGui::SameLine(0, ui::em());
        draw_status();
    });
    ImGui::SameLine();
    if (std::exchange(wants_search, false) || ui::typed('/')) ImGui::SetKeyboardFocusHere();
    search->draw();
}

void Inspector::State::draw_tabs() {
    for (int index = 0; index < std::ssize(tabs); ++index) {
        if (ui::tab(index, tabs[index].first, index == tab)) tab = index;
    }
    ui::end_tabs();
    pane(tabs[tab].first, {}, [&] { tabs[tab].second->draw(); });
}

Inspector::Inspector(tp_instance instance, Host host)
    : host_(completed(std::move(host))), state_(std::make_unique<State>(host_, view_of(instance), instance)) {}

Inspector::Inspector(std::shared_ptr<const tp_model_view> model, Host host)
    : host_(completed(std::move(host))), state_(std::make_unique<State>(host_, std::move(model), tp_instance{})) {}

Inspector::~Inspector() = default;

void Inspector::draw() {
    if (state_->workspace.probe.stale()) {
        const tp_instance live = state_->workspace.probe.live();
        const tp_model_view* view = nullptr;
        if (tp_inspect_model(live, &view, nullptr) != TP_OK) return ui::placeholder("The instance was destroyed.");
        state_ = std::make_unique<State>(host_, ModelView(view, tp_inspect_free_model), live);
    }
    State& state = *state_;
    state.update();
    state.draw_toolbar();

    const ImVec2 room = ImGui::GetContentRegionAvail();
    Panes& panes = host_.panes;
    pane("left", {std::max(room.x * panes.left, 1.0F), 0}, [&] { state.draw_tabs(); });
    ImGui::SameLine(0, ui::em(0.2F));
    ui::splitter("columns", true, panes.left, room.x);
    ImGui::SameLine(0, ui::em(0.3F));
    pane("right", {}, [&] {
        pane("details", {0, std::max(room.y * panes.top, 1.0F)}, [&] { state.details->draw(); });
        ui::splitter("rows", false, panes.top, room.y);
        pane("viewer", {}, [&] { state.viewer->draw(); });
    });
}

void Inspector::refresh() {
    state_->workspace.probe.refresh();
}

void Inspector::step() {
    state_->workspace.probe.step();
}

void Inspector::measure() {
    state_->workspace.probe.measure();
}

bool Inspector::select(std::string_view name) {
    Workspace& workspace = state_->workspace;
    const auto operators = workspace.catalogue.operators;
    const auto op =
        std::find_if(operators.begin(), operators.end(), [&](const auto& view) { return view.name == name; });
    const int tensor = workspace.catalogue.find(name);
    if (op != operators.end()) {
        workspace.select_operator(static_cast<int>(op - operators.begin()));
    } else if (tensor >= 0) {
        workspace.select_tensor(tensor);
    }
    return op != operators.end() || tensor >= 0;
}

bool Inspector::show_panel(std::string_view name) {
    state_->workspace.wanted_panel = name;
    return std::any_of(state_->tabs.begin(), state_->tabs.end(), [&](const auto& tab) { return tab.first == name; });
}

void Inspector::focus_search() {
    state_->wants_search = true;
}

bool Inspector::running() const {
    return state_->workspace.probe.busy();
}

std::string Inspector::failure() const {
    const Workspace& workspace = state_->workspace;
    if (workspace.diagnosis.busy()) return "";
    const std::string rule = workspace.catalogue.refusal.op >= 0 ? workspace.diagnosis.cure().rule : "";
    return workspace.probe.failure() + (rule.empty() ? "" : ". " + rule);
}

bool Inspector::busy() const {
    return running() || !state_->workspace.wanted_panel.empty() || state_->workspace.diagnosis.busy() ||
           std::any_of(state_->tabs.begin(), state_->tabs.end(), [](const auto& tab) { return tab.second->busy(); });
}

}  // namespace tp::inspector
