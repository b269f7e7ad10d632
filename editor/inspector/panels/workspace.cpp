#include "workspace.hpp"

#include <algorithm>

#include "../probes/operands.hpp"

namespace tp::inspector {

void Workspace::select_model() {
    selection = {Selection::Kind::Model, -1, selection.tensor, -1, -1, selection.serial + 1};
}

void Workspace::select_operator(int op) {
    const tp_indices& outputs = catalogue.operators[op].outputs;
    const PlanFacts& plan = probe.plan();
    const bool has_pass = plan.view && !plan.passes_of_operator[op].empty();
    selection = {Selection::Kind::Operator,
                 op,
                 outputs.count > 0 ? static_cast<int>(outputs.data[0]) : -1,
                 has_pass ? plan.passes_of_operator[op].front() : -1,
                 -1,
                 selection.serial + 1};
}

void Workspace::select_tensor(int tensor) {
    const int producer = catalogue.facts[tensor].producer;
    producer >= 0 ? select_operator(producer) : select_model();
    selection.kind = Selection::Kind::Tensor;
    selection.tensor = tensor;
}

void Workspace::select_pass(int pass) {
    const tp_pass_view& view = probe.plan().passes[pass];
    const int op = probe.plan().operator_of_pass[pass];
    op >= 0 ? select_operator(op) : select_model();
    for (const uint32_t resource : items(view.writes)) {
        if (const int tensor = probe.plan().tensor_of_resource[resource]; tensor >= 0) selection.tensor = tensor;
    }
    selection.pass = pass;
}

std::string Workspace::describe_operator(int op) const {
    return std::string(catalogue.operators[op].type) + "  " + catalogue.operator_name(op);
}

std::string Workspace::describe_tensor(int tensor) const {
    const std::string type = catalogue.type(tensor);
    return type + (type.empty() ? "" : " ") + catalogue.shape(tensor);
}

void Workspace::operator_link(int op) {
    if (ui::link(describe_operator(op))) select_operator(op);
}

void Workspace::tensor_link(int tensor) {
    const tp_tensor_view& view = catalogue.tensors[tensor];
    if (view.kind == TP_KIND_EMPTY) return ui::text("left out", ui::kDim);
    const std::string description = describe_tensor(tensor);
    const float room = ImGui::GetContentRegionAvail().x;
    const bool both = ui::width_of(ui::legible(view.name)) + ui::width_of(description) + ui::em() < room;
    if (ui::link(*view.name != '\0' ? view.name : "unnamed")) select_tensor(tensor);
    ui::mark(std::string("link ") + view.name);
    if (description.empty()) return;
    if (both) ImGui::SameLine();
    ui::text(description, ui::kDim);
}

void Workspace::draw_failure() {
    if (probe.failure().empty()) return;
    ui::paragraph(probe.failure(), ui::kBad);
    ui::mark("failure", probe.failure());
    const int op = catalogue.refusal.op;
    if (op < 0) return;
    if (ui::link("Show it in the graph")) {
        select_operator(op);
        wanted_panel = "Graph";
    }
    ui::mark("refusing operator", catalogue.operator_name(op));
    if (diagnosis.busy()) return ui::text("Looking for sizes that fit…", ui::kDim);
    const Diagnosis::Cure& cure = diagnosis.cure();
    if (!cure.rule.empty()) ui::paragraph(cure.rule, ui::kWarning);
    if (!cure.rule.empty()) ui::mark("cure", cure.rule);
    for (size_t offer = 0; offer < cure.offers.size(); ++offer) {
        const std::vector<Extents>& shapes = cure.offers[offer];
        std::string label;
        std::string tip;
        for (size_t i = 0; i < shapes.size(); ++i) {
            if (shapes[i] == diagnosis.inputs()[i].shape) continue;
            label += (label.empty() ? "" : ", ") + shape_text(shapes[i]);
            tip += (tip.empty() ? "" : "\n") + ui::legible(catalogue.tensors[catalogue.main().inputs.data[i]].name) +
                   " becomes " + shape_text(shapes[i]);
        }
        if (!host.set_shapes) {
            ui::paragraph("It runs if " + tip + ".");
            continue;
        }
        label = "Use " + ui::fitted(label, ui::em(16));
        if (offer > 0) ui::flow(ui::button_width(label.c_str()));
        ImGui::PushID(static_cast<int>(offer));
        if (ui::primary_button(label.c_str(), tip.c_str())) host.set_shapes(shapes);
        ImGui::PopID();
    }
}

bool Workspace::require_plan() const {
    if (probe.plan().view && probe.failure().empty()) return true;
    ui::placeholder(!probe.can_run()           ? "This model cannot run, so it has no plan."
                    : !probe.failure().empty() ? probe.failure()
                    : probe.busy()             ? probe.activity()
                                               : "Nothing has run yet.");
    return false;
}

std::string pass_types(const Catalogue& catalogue, const tp_pass_view& pass) {
    std::string types;
    for (const int op : items(pass.operators)) {
        if (!is_hidden(catalogue, op))
            types += (types.empty() ? "" : " + ") + std::string(catalogue.operators[op].type);
    }
    return types;
}

std::string pass_name(const Catalogue& catalogue, const PlanFacts& plan, int pass) {
    const int op = plan.operator_of_pass[pass];
    // All the passes of a subgraph belong to the operator that owns it, so its name would not tell them apart.
    const std::vector<int>& owners = catalogue.owner_of_graph;
    return op >= 0 && std::count(owners.begin(), owners.end(), op) == 0 ? catalogue.operator_name(op)
                                                                        : plan.passes[pass].label;
}

ImU32 family_colour(std::string_view type) {
    struct Family {
        ImU32 colour;
        /// Substrings of operator types. An operator belongs to the first family that has a match.
        std::vector<std::string_view> parts;
    };
    static const std::vector<Family> kFamilies{
        {IM_COL32(54, 98, 158, 255), {"Conv", "MatMul", "Gemm", "Einsum", "LSTM", "GRU", "RNN", "Attention"}},
        {IM_COL32(118, 84, 150, 255), {"uantize", "Cast"}},
        {IM_COL32(150, 78, 66, 255), {"Relu", "Sigmoid", "Tanh", "Soft", "Clip", "Elu", "elu", "Swish", "Mish"}},
        {IM_COL32(58, 122, 84, 255), {"Pool", "Reduce", "ArgM", "TopK", "Cum", "NonMax"}},
        {IM_COL32(44, 118, 126, 255), {"Norm", "LRN"}},
        {IM_COL32(132, 108, 58, 255),
         {"Reshape", "Transpose", "Concat", "Slice", "Split", "queeze", "Flatten", "Gather", "Scatter", "Pad", "Resize",
          "Upsample", "Expand", "Tile", "Space", "Shape", "Sample"}},
        {IM_COL32(150, 72, 118, 255), {"If", "Loop", "Scan"}}};
    for (const Family& family : kFamilies) {
        for (const std::string_view part : family.parts) {
            if (type.find(part) != std::string_view::npos) return family.colour;
        }
    }
    return IM_COL32(82, 90, 106, 255);
}

}  // namespace tp::inspector
