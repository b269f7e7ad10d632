#include "diagram.hpp"

#include <algorithm>
#include <map>

#include "../panels/workspace.hpp"
#include "../probes/operands.hpp"

namespace tp::inspector {
namespace {

constexpr size_t kMostLines = 4;
constexpr size_t kMostTags = 6;
/// A folded diagram bundles more tensors than this into one wire, or one box.
constexpr size_t kMostApart = 4;
/// This is wide enough for a shape such as 1×128×160×160.
constexpr float kTagWidth = 104;
constexpr ImU32 kPortColour = IM_COL32(62, 67, 78, 255);

/// Adds boxes and the wires between them. A wire is found by a key, which is a tensor or a resource.
class Sketcher {
public:
    Sketcher(const Catalogue& catalogue, Diagram& diagram) : catalogue_(catalogue), diagram_(diagram) {}

    Sketch sketch;

protected:
    Diagram::Box port(int tensor) const {
        return {.tensor = tensor, .title = ui::fitted(catalogue_.tensors[tensor].name, ui::em(12))};
    }

    /// Adds a box. `writes` has a key for each of its tags, or else several that share its only tag.
    int add(Diagram::Box box, const std::vector<int>& reads, const std::vector<int>& writes) {
        const int index = static_cast<int>(diagram_.boxes.size());
        for (const int key : reads) {
            std::vector<int>& to = sketch.wires[wires_.at(key)].to;
            if (to.empty() || to.back() != index) to.push_back(index);
        }
        for (size_t i = 0; i < writes.size(); ++i) {
            if (i < box.tags.size()) {
                sketch.wires.push_back({index});
                diagram_.wires.push_back({box.tags[i].tensor, static_cast<int>(std::min(i, kMostTags - 1))});
            }
            wires_[writes[i]] = static_cast<int>(sketch.wires.size()) - 1;
        }
        if (box.tags.size() > kMostTags) box.tags.resize(kMostTags);
        if (box.is_port()) box.colour = kPortColour;
        const auto units = [](std::string_view text, float font) { return ui::width_of(text) * font / ui::em(); };
        float width = units(box.title, Diagram::kFont) + (box.op >= 0 ? 1 : 5) * Diagram::kPadding;
        for (const Diagram::Line& line : box.lines) width = std::max(width, units(line.text, Diagram::kSmallFont));
        width = std::max(width + 2 * Diagram::kPadding,
                         kTagWidth * static_cast<float>(std::max<size_t>(box.tags.size(), 1)));
        sketch.nodes.push_back({width, box.height() + (box.tags.empty() ? 0 : Diagram::kTag)});
        diagram_.boxes.push_back(std::move(box));
        return index;
    }

    const Catalogue& catalogue_;
    Diagram& diagram_;
    std::unordered_map<int, int> wires_;
};

class OperatorSketcher : public Sketcher {
public:
    OperatorSketcher(const Catalogue& catalogue, Diagram& diagram, const Folds& folds, int group)
        : Sketcher(catalogue, diagram), folds_(folds), group_(std::max(group, 0)), folded_(group >= 0) {
        const Folds::Group& whole = folds.groups[group_];
        sketch.compact = folded_ && !whole.children.empty();
        add_entries(whole);
        auto child = whole.children.begin();
        for (int position = whole.first; position < whole.end;) {
            if (folded_ && child != whole.children.end() && folds.groups[*child].first == position) {
                add_group(*child);
                position = folds.groups[*child++].end;
            } else {
                add_operator(folds.order[position++]);
            }
        }
        add_exits();
    }

private:
    bool has_wire(int tensor) const {
        return catalogue_.tensors[tensor].kind != TP_KIND_EMPTY && stored_as(catalogue_, tensor) < 0;
    }
    bool bundles(const std::vector<int>& tensors) const { return folded_ && tensors.size() > kMostApart; }

    std::span<const int> operators_of(int group) const {
        const Folds::Group& range = folds_.groups[group];
        return std::span(folds_.order).subspan(range.first, range.end - range.first);
    }

    /// Returns the tensors that come into a group by wire, each once.
    std::vector<int> entering(int group) const {
        std::vector<int> tensors;
        for (const int op : operators_of(group)) {
            for (const int tensor : reads_of(catalogue_, catalogue_.operators[op])) {
                if (has_wire(tensor) && !folds_.holds(group, catalogue_.facts[tensor].producer))
                    tensors.push_back(tensor);
            }
        }
        return distinct(std::move(tensors));
    }

    std::vector<int> leaving(int group) const {
        std::vector<int> tensors;
        for (const int op : operators_of(group)) {
            for (const int tensor : items(catalogue_.operators[op].outputs)) {
                if (has_wire(tensor) && folds_.leaves(group, tensor)) tensors.push_back(tensor);
            }
        }
        return tensors;
    }

    static std::vector<int> distinct(std::vector<int> tensors) {
        std::sort(tensors.begin(), tensors.end());
        tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
        return tensors;
    }

    int add_writer(Diagram::Box box, const std::vector<int>& reads, const std::vector<int>& writes) {
        if (box.op < 0 && bundles(writes)) {
            box.tags = {{-1, plural(std::ssize(writes), "tensor", "tensors")}};
        } else {
            for (const int tensor : writes) box.tags.push_back({tensor});
        }
        const int added = add(std::move(box), reads, writes);
        for (const int tensor : writes) diagram_.box_of_tensor[tensor] = added;
        return added;
    }

    void add_entries(const Folds::Group& whole) {
        std::vector<int> tensors = entering(group_);
        if (whole.parent < 0) {
            const tp_graph_view& graph = catalogue_.graphs[folds_.graph];
            tensors.insert(tensors.end(), graph.inputs.data, graph.inputs.data + graph.inputs.count);
            // An output may be a tensor of an enclosing graph.
            for (const uint32_t output : items(graph.outputs)) {
                const int source = catalogue_.facts[output].source;
                if (has_wire(source) && !folds_.holds(0, catalogue_.facts[source].producer)) tensors.push_back(source);
            }
            tensors = distinct(std::move(tensors));
        }
        if (bundles(tensors)) {
            add_writer({.title = plural(std::ssize(tensors), "input", "inputs"), .bundled = tensors}, {}, tensors);
            return;
        }
        for (const int tensor : tensors) add_writer(port(tensor), {}, {tensor});
    }

    void add_exits() {
        const auto outputs = items(catalogue_.graphs[folds_.graph].outputs);
        const std::vector<int> tensors =
            group_ > 0 ? leaving(group_) : std::vector<int>(outputs.begin(), outputs.end());
        std::vector<int> sources;
        for (const int tensor : tensors) {
            const int stored = stored_as(catalogue_, tensor);
            if (stored < 0) sources.push_back(catalogue_.facts[tensor].source);
            if (bundles(tensors)) continue;
            Diagram::Box box = port(tensor);
            if (stored >= 0) box.lines = {{constant_text(tensor, ""), tensor}};
            add(std::move(box), std::exchange(sources, {}), {});
        }
        if (bundles(tensors))
            add({.title = plural(std::ssize(tensors), "output", "outputs"), .bundled = tensors}, sources, {});
    }

    /// Describes a stored tensor by its values if they are few, and otherwise by its shape.
    std::string constant_text(int tensor, std::string_view role) const {
        const std::string values = small_values(catalogue_, tensor, 4);
        const std::string text =
            values.empty() ? "  " + catalogue_.shape(stored_as(catalogue_, tensor)) : " = " + values;
        return ui::fitted(role.empty() ? text.substr(values.empty() ? 2 : 1) : std::string(role) + text, ui::em(18));
    }

    /// Counts a group's operators by type, with convolutions and products first.
    void add_group(int group) {
        std::map<std::string_view, int> counts;
        for (const int op : operators_of(group)) ++counts[catalogue_.operators[op].type];
        std::vector<std::pair<std::string_view, int>> types(counts.begin(), counts.end());
        const auto rank = [](const auto& type) { return std::pair(is_heavy(type.first), type.second); };
        std::stable_sort(types.begin(), types.end(), [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
        std::string summary = plural(std::ssize(operators_of(group)), "operator", "operators");
        for (size_t i = 0; i < std::min<size_t>(types.size(), 3); ++i)
            summary += (i == 0 ? ": " : ", ") + std::to_string(types[i].second) + " " + std::string(types[i].first);
        const int added = add_writer({.group = group,
                                      .title = ui::fitted(folds_.groups[group].title, ui::em(22)),
                                      .colour = family_colour(types.front().first),
                                      .lines = {{ui::fitted(summary + (types.size() > 3 ? "…" : ""), ui::em(25))}}},
                                     entering(group), leaving(group));
        for (const int op : operators_of(group)) diagram_.box_of_operator[op] = added;
    }

    void add_operator(int index) {
        const tp_operator_view& op = catalogue_.operators[index];
        Diagram::Box box{.op = index, .title = ui::fitted(op.type, ui::em(14)), .colour = family_colour(op.type)};
        for (uint32_t i = 0; i < op.inputs.count && box.lines.size() < kMostLines; ++i) {
            const int input = static_cast<int>(op.inputs.data[i]);
            if (stored_as(catalogue_, input) >= 0) box.lines.push_back({constant_text(input, role_of(op, i)), input});
        }
        for (const tp_attribute_view& attribute : attributes(op)) {
            for (const uint32_t graph : items(attribute.graphs)) {
                box.lines.push_back({"Open " + ui::fitted(attribute.name, ui::em(10)), -1, static_cast<int>(graph)});
            }
        }
        std::vector<int> reads = reads_of(catalogue_, op);
        std::vector<int> writes(op.outputs.data, op.outputs.data + op.outputs.count);
        for (std::vector<int>* list : {&reads, &writes}) std::erase_if(*list, [&](int one) { return !has_wire(one); });
        diagram_.box_of_operator[index] = add_writer(std::move(box), reads, writes);
    }

    const Folds& folds_;
    int group_;
    bool folded_;
};

class PassSketcher : public Sketcher {
public:
    PassSketcher(const Catalogue& catalogue, Diagram& diagram, const PlanFacts& plan)
        : Sketcher(catalogue, diagram), plan_(plan) {
        for (int pass = 0; pass < std::ssize(plan.passes); ++pass) add_pass(pass);
        for (int resource = 0; resource < std::ssize(plan.resources); ++resource) {
            if (wires_.contains(resource) && holds(resource, TP_KIND_OUTPUT))
                add(port(plan.tensor_of_resource[resource]), {resource}, {});
        }
    }

private:
    bool holds(int resource, tp_tensor_kind kind) const {
        const int tensor = plan_.tensor_of_resource[resource];
        return tensor >= 0 && catalogue_.tensors[tensor].kind == kind;
    }

    Diagram::Tag tag(int resource) const {
        return {plan_.tensor_of_resource[resource], shape_text(Values::of(plan_.resources[resource].array).shape)};
    }

    void add_pass(int index) {
        const tp_pass_view& pass = plan_.passes[index];
        std::vector<int> reads;
        for (const int resource : items(pass.reads)) {
            if (!wires_.contains(resource) && holds(resource, TP_KIND_INPUT)) {
                Diagram::Box input = port(plan_.tensor_of_resource[resource]);
                input.tags = {tag(resource)};
                add(std::move(input), {}, {resource});
            }
            if (wires_.contains(resource)) reads.push_back(resource);
        }
        const int op = plan_.operator_of_pass[index];
        Diagram::Box box{.pass = index,
                         .title = sprint("#%d %s", index, pass.kernel),
                         .colour = family_colour(op >= 0 ? catalogue_.operators[op].type : "")};
        for (const std::string& text : {pass_types(catalogue_, pass), pass_name(catalogue_, plan_, index)}) {
            if (!text.empty()) box.lines.push_back({ui::fitted(text, ui::em(16))});
        }
        const std::vector<int> writes(pass.writes.data, pass.writes.data + pass.writes.count);
        for (const int resource : writes) {
            box.tags.push_back(tag(resource));
            // This pass adds to what an earlier one wrote.
            if (wires_.contains(resource)) reads.push_back(resource);
        }
        diagram_.box_of_pass.push_back(add(std::move(box), reads, writes));
    }

    const PlanFacts& plan_;
};

void start_layout(Task<Layout>& task, Sketch sketch) {
    task.start([sketch = std::move(sketch)](Progress& progress) { return lay_out(sketch, progress); });
}

}  // namespace

Diagram::Diagram(const Catalogue& catalogue, const Folds& folds, int group) {
    start_layout(task, OperatorSketcher(catalogue, *this, folds, group).sketch);
}

Diagram::Diagram(const Catalogue& catalogue, const PlanFacts& plan) {
    start_layout(task, PassSketcher(catalogue, *this, plan).sketch);
}

void Diagram::set_times(const PlanFacts& plan) {
    slowest_ms = 0;
    for (Box& box : boxes) box.milliseconds = box.pass >= 0 ? plan.passes[box.pass].milliseconds : -1;
    for (const auto& [op, index] : box_of_operator) {
        double& total = boxes[index].milliseconds;
        if (plan.view && plan.operator_ms[op] >= 0) total = std::max(total, 0.0) + plan.operator_ms[op];
    }
    for (const Box& box : boxes) slowest_ms = std::max(slowest_ms, box.milliseconds);
}

bool Diagram::update() {
    if (!task.ready()) return false;
    layout = task.take();
    map.assign(kMapColumns * kMapRows, 0);
    for (int box = 0; box < std::ssize(boxes); ++box) {
        const ImVec2 at = centre(box);
        const auto column = [&](float x) {
            return std::clamp(static_cast<int>(x / layout.width * kMapColumns), 0, kMapColumns - 1);
        };
        const int row = std::min(static_cast<int>(at.y / layout.height * kMapRows), kMapRows - 1);
        const float reach = layout.slots[box].width / 3;
        for (int x = column(at.x - reach); x <= column(at.x + reach); ++x)
            map[row * kMapColumns + x] = boxes[box].colour;
    }
    return true;
}

ImVec2 Diagram::centre(int box) const {
    const Layout::Slot& slot = layout.slots[box];
    return {slot.x, layout.rows[slot.row].top + boxes[box].height() / 2};
}

}  // namespace tp::inspector
