#include <algorithm>
#include <cctype>
#include <numeric>

#include "workspace.hpp"

namespace tp::inspector {
namespace {

ImU32 word_colour(std::string_view word) {
    if (std::isdigit(static_cast<unsigned char>(word.front()))) return IM_COL32(224, 180, 120, 255);
    for (const std::string_view keyword :
         {"for", "if", "else", "return", "const", "layout", "uniform", "buffer", "in", "out", "readonly", "writeonly",
          "restrict", "shared", "while", "break", "continue"}) {
        if (word == keyword) return IM_COL32(200, 150, 235, 255);
    }
    for (const std::string_view type : {"void", "float", "double", "int", "uint", "bool"}) {
        if (word == type) return ui::kAccent;
    }
    return word.size() <= 5 && word.find("vec") != std::string_view::npos ? ui::kAccent : ui::kText;
}

void draw_glsl_line(std::string_view line) {
    const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; };
    while (!line.empty()) {
        size_t length = 1;
        ImU32 colour = ui::kDim;
        if (line.starts_with("//") || line.starts_with("#")) {
            length = line.size();
        } else if (is_word(line.front())) {
            length = std::find_if_not(line.begin(), line.end(), is_word) - line.begin();
            colour = word_colour(line.substr(0, length));
        }
        ImGui::SameLine(0, 0);
        ImGui::PushStyleColor(ImGuiCol_Text, colour);
        ImGui::TextUnformatted(line.data(), line.data() + length);
        ImGui::PopStyleColor();
        line.remove_prefix(length);
    }
}

class PassesPanel : public Panel {
public:
    using Panel::Panel;

    void draw() override {
        if (!workspace_.require_plan()) return;
        const PlanFacts& plan = workspace_.probe.plan();
        // The operator may have been selected before there was a plan.
        if (selection_.pass < 0 && selection_.op >= 0 && !plan.passes_of_operator[selection_.op].empty()) {
            workspace_.selection.pass = plan.passes_of_operator[selection_.op].front();
            seen_ = -1;
        }
        if (plan.view->continues != nullptr || !plan.view->is_first) draw_segments();
        const float height = ImGui::GetContentRegionAvail().y;
        if (ui::toggle("Slowest first", sorted_by_time_, "Sort the passes by their GPU time")) {
            sorted_by_time_ = !sorted_by_time_;
            if (sorted_by_time_ && plan.total_ms < 0) workspace_.probe.measure();
            sorted_plan_.reset();
        }
        const bool resorted = std::exchange(sorted_plan_, plan.view) != plan.view;
        if (resorted) sort(plan);
        ImGui::SameLine();
        draw_summary(plan);
        if (ui::begin_table("passes",
                            {{"#", 1.8F},
                             {"Node"},
                             {"Operators", 8.5F},
                             {"Kernel", 5.4F},
                             {"GPU time", 4.5F},
                             {"Share", 3},
                             {"Mul-adds", 4.2F}},
                            {0, std::max(height * share_, 1.0F)})) {
            const auto selected = workspace_.selection_is_new(seen_)
                                      ? std::find(rows_.begin(), rows_.end(), selection_.pass)
                                      : rows_.end();
            const int reveal = selected != rows_.end() ? static_cast<int>(selected - rows_.begin()) : -1;
            if (resorted && sorted_by_time_) ImGui::SetScrollY(0);
            ui::table_rows(rows_.size(), reveal, [&](int row) { draw_row(plan, row); });
            ImGui::EndTable();
        }
        ui::splitter("passes splitter", false, share_, height);
        if (selection_.pass < 0 || selection_.pass >= std::ssize(plan.passes)) {
            return ui::placeholder("Select a pass to see its operators, tensors and shader.");
        }
        draw_pass(plan, selection_.pass);
    }

private:
    void draw_segments() {
        Probe& probe = workspace_.probe;
        const int count = probe.segment_count();
        if (count == 0 || probe.steps_done() >= 0) {
            ui::text("One segment of the run.", ui::kDim);
        } else {
            std::vector<std::string> names(count);
            for (int i = 0; i < count; ++i) names[i] = sprint("Segment %d of %d", i + 1, count);
            if (int shown = probe.shown_segment(); ui::combo("segment", shown, names, ui::em(10))) {
                probe.show_segment(shown);
                workspace_.selection = {.serial = selection_.serial + 1};
            }
        }
        ImGui::SameLine();
        const char* reason = probe.plan().view->continues;
        ui::text(reason != nullptr ? reason : "", ui::kDim);
    }

    void sort(const PlanFacts& plan) {
        rows_.resize(plan.passes.size());
        std::iota(rows_.begin(), rows_.end(), 0);
        std::stable_sort(rows_.begin(), rows_.end(),
                         [&](int a, int b) { return plan.passes[a].milliseconds > plan.passes[b].milliseconds; });
        slowest_ms_ = rows_.empty() ? 0 : plan.passes[rows_.front()].milliseconds;
        half_count_ = 0;
        for (double sum = 0; sum < plan.total_ms / 2;) sum += plan.passes[rows_[half_count_++]].milliseconds;
        if (!sorted_by_time_) std::iota(rows_.begin(), rows_.end(), 0);
    }

    void draw_summary(const PlanFacts& plan) const {
        if (plan.total_ms <= 0) return ui::text("Measure gives each pass's time.", ui::kDim);
        ui::text(sprint("Half of the %s goes to %s of %zu.", time_text(plan.total_ms).c_str(),
                        plural(half_count_, "pass", "passes").c_str(), plan.passes.size()),
                 ui::kDim);
    }

    void draw_row(const PlanFacts& plan, int row) {
        const int index = rows_[row];
        const tp_pass_view& pass = plan.passes[index];
        if (ui::selectable(index, index == selection_.pass)) workspace_.select_pass(index);
        const int done = workspace_.probe.steps_done();
        const ImU32 colour = done >= 0 && index >= done ? ui::kDim : ui::kText;
        ui::text(std::to_string(index), index + 1 == done ? ui::kWarning : ui::kDim);
        ImGui::TableNextColumn();
        const std::string name = pass_name(catalogue_, plan, index);
        ui::text(name, colour);
        if (ui::landmarks) ui::mark("pass " + std::to_string(index), name);
        ImGui::TableNextColumn();
        ui::text(pass_types(catalogue_, pass), colour);
        ImGui::TableNextColumn();
        ui::text(sprint("%s %s", pass.kernel, pass.variant), ui::kDim);
        ImGui::TableNextColumn();
        if (slowest_ms_ > 0) {
            const ImVec2 at = ImGui::GetCursorScreenPos();
            const float length = ImGui::GetContentRegionAvail().x * static_cast<float>(pass.milliseconds / slowest_ms_);
            ImGui::GetWindowDrawList()->AddRectFilled(at, at + ImVec2(length, ui::em()), IM_COL32(214, 84, 40, 110));
            ui::text_right(time_text(pass.milliseconds));
        }
        ImGui::TableNextColumn();
        if (slowest_ms_ > 0) {
            const std::string share = sprint("%.1f%%", 100 * pass.milliseconds / plan.total_ms);
            ui::text_right(share);
            if (ui::landmarks) ui::mark("share in row " + std::to_string(row), share);
        }
        ImGui::TableNextColumn();
        ui::text_right(pass.multiply_adds > 0 ? count_text(static_cast<double>(pass.multiply_adds)) : "", ui::kDim);
    }

    void resource_links(const char* name, const PlanFacts& plan, const tp_indices& resources) {
        ui::text(name, ui::kDim);
        for (const uint32_t resource : items(resources)) {
            const int tensor = plan.tensor_of_resource[resource];
            const char* label = tensor >= 0 ? catalogue_.tensors[tensor].name : plan.resources[resource].label;
            ui::flow(ui::width_of(ui::legible(label)));
            if (tensor < 0) {
                ui::text(label);
            } else if (ui::link(label)) {
                const int pass = selection_.pass;
                workspace_.select_tensor(tensor);
                workspace_.selection.pass = pass;
            }
        }
    }

    void draw_pass(const PlanFacts& plan, int index) {
        const tp_pass_view& pass = plan.passes[index];
        if (ui::button("Copy GLSL", "Copy the shader's source")) ImGui::SetClipboardText(pass.glsl);
        ImGui::SameLine();
        ui::text(sprint("Pass %d, %s invocations%s%s", index, count_text(static_cast<double>(pass.invocations)).c_str(),
                        *pass.barrier != '\0' ? ", after a barrier for " : "", pass.barrier),
                 ui::kDim);
        for (const uint32_t op : items(pass.operators).first(std::min(pass.operators.count, 12U))) {
            ui::flow(ui::width_of(catalogue_.operators[op].type));
            if (!ui::link(catalogue_.operators[op].type)) continue;
            workspace_.select_operator(static_cast<int>(op));
            workspace_.selection.pass = index;
        }
        resource_links("Reads", plan, pass.reads);
        resource_links("Writes", plan, pass.writes);

        if (source_ != pass.glsl) {
            source_ = pass.glsl;
            lines_.clear();
            for (std::string_view rest = source_; !rest.empty();
                 rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()))) {
                lines_.push_back(rest.substr(0, rest.find('\n')));
            }
        }
        ImGui::PushStyleColor(ImGuiCol_ChildBg, ui::kCanvas);
        ui::push_font(workspace_.host.monospace);
        ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, ui::em(0.15F)});
        if (ImGui::BeginChild("glsl", {}, false, ImGuiWindowFlags_HorizontalScrollbar)) {
            ImGuiListClipper clipper;
            for (clipper.Begin(static_cast<int>(lines_.size())); clipper.Step();) {
                for (int line = clipper.DisplayStart; line < clipper.DisplayEnd; ++line) {
                    ImGui::TextDisabled("%4d  ", line + 1);
                    draw_glsl_line(lines_[line]);
                }
            }
        }
        ImGui::EndChild();
        ui::mark("glsl", lines_.empty() ? "" : lines_.front());
        ImGui::PopStyleVar();
        ImGui::PopFont();
        ImGui::PopStyleColor();
    }

    float share_ = 0.42F;
    int seen_ = 0;
    bool sorted_by_time_ = false;
    std::shared_ptr<const tp_plan_view> sorted_plan_;
    std::vector<int> rows_;
    double slowest_ms_ = 0;
    /// How many of the slowest passes take half of the time.
    int half_count_ = 0;
    std::string source_;
    std::vector<std::string_view> lines_;
};

}  // namespace

std::unique_ptr<Panel> make_passes_panel(Workspace& workspace) {
    return std::make_unique<PassesPanel>(workspace);
}

}  // namespace tp::inspector
