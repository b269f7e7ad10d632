#include "diagram.hpp"

#include <algorithm>

#include "../panels/workspace.hpp"

namespace tp::inspector {
namespace {

constexpr size_t kMostLines = 4;
constexpr size_t kMostTags = 6;
/// This is wide enough for a shape such as 1×128×160×160.
constexpr float kTagWidth = 104;
constexpr ImU32 kPortColour = IM_COL32(62, 67, 78, 255);

/// Collects the tensors that an operator reads, including those that its subgraphs take from the enclosing graph.
void collect_reads(const Catalogue& catalogue, const tp_operator_view& op, std::vector<int>& reads) {
    reads.insert(reads.end(), op.inputs.data, op.inputs.data + op.inputs.count);
    for (const tp_attribute_view& attribute : attributes(op)) {
        for (const uint32_t index : items(attribute.graphs)) {
            const tp_graph_view& graph = catalogue.graphs[index];
            std::vector<int> inner(graph.outputs.data, graph.outputs.data + graph.outputs.count);
            for (const tp_operator_view& child :
                 catalogue.operators.subspan(graph.first_operator, graph.operator_count)) {
                collect_reads(catalogue, child, inner);
            }
            std::erase_if(inner, [&](int tensor) { return catalogue.facts[tensor].graph == static_cast<int>(index); });
            reads.insert(reads.end(), inner.begin(), inner.end());
        }
    }
}

std::string weight_text(const Catalogue& catalogue, int tensor) {
    const Values values = Values::of(catalogue.tensors[tensor].array);
    if (type_size(values.type) == 0 || values.shape.size() > 1 || values.count() > 4) return catalogue.shape(tensor);
    std::string text;
    for (int64_t i = 0; i < values.count(); ++i) {
        text += (i > 0 ? ", " : "") + (is_real(values.type) ? sprint("%.4g", values.at(i)) : values.text(i));
    }
    return values.shape.empty() ? "= " + text : "= [" + text + "]";
}

/// Returns the initializer that holds a tensor's values, or -1. That is the tensor itself, or the value of a Constant
/// that has one reader. Such a tensor is drawn as a line in its reader's box.
int stored_as(const Catalogue& catalogue, int tensor) {
    if (catalogue.tensors[tensor].kind == TP_KIND_INITIALIZER) return tensor;
    const Catalogue::TensorFacts& facts = catalogue.facts[tensor];
    if (facts.producer < 0 || facts.consumers.size() != 1 ||
        catalogue.graph_of_operator[facts.consumers[0]] != facts.graph)
        return -1;
    const tp_operator_view& op = catalogue.operators[facts.producer];
    const bool plain = op.type == std::string_view("Constant") && *op.unsupported == '\0' && op.attribute_count == 1 &&
                       op.attributes->tensors.count == 1;
    return plain ? static_cast<int>(op.attributes->tensors.data[0]) : -1;
}

class Builder {
public:
    Builder(const Catalogue& catalogue, Diagram& diagram) : catalogue_(catalogue), diagram_(diagram) {}

    Sketch build(const tp_graph_view& graph) {
        for (const uint32_t input : items(graph.inputs)) wire_of(static_cast<int>(input));
        for (uint32_t i = 0; i < graph.operator_count; ++i) add_operator(static_cast<int>(graph.first_operator + i));
        for (const uint32_t output : items(graph.outputs)) {
            const int wire = wire_of(static_cast<int>(output));
            const int box = add(port(static_cast<int>(output)));
            sketch_.wires[wire].to.push_back(box);
        }
        return std::move(sketch_);
    }

private:
    /// Returns the width of text at the given font size, in diagram units.
    static float units(std::string_view text, float font) { return ui::width_of(text) * font / ui::em(); }

    Diagram::Box port(int tensor) const {
        return {-1, tensor, ui::fitted(catalogue_.tensors[tensor].name, ui::em(12)), kPortColour};
    }

    int add(Diagram::Box box) {
        const int index = static_cast<int>(diagram_.boxes.size());
        for (const int tensor : box.tags) {
            wires_[tensor] = static_cast<int>(sketch_.wires.size());
            sketch_.wires.push_back({index});
            diagram_.tensor_of_wire.push_back(tensor);
            diagram_.box_of_tensor[tensor] = index;
        }
        if (box.tags.size() > kMostTags) box.tags.resize(kMostTags);
        float width = units(box.title, Diagram::kFont) + Diagram::kPadding;
        for (const Diagram::Line& line : box.lines) width = std::max(width, units(line.text, Diagram::kSmallFont));
        width = std::max(width + 2 * Diagram::kPadding,
                         kTagWidth * static_cast<float>(std::max<size_t>(box.tags.size(), 1)));
        sketch_.nodes.push_back({width, box.height() + (box.tags.empty() ? 0 : Diagram::kTag)});
        diagram_.boxes.push_back(std::move(box));
        return index;
    }

    /// Returns a tensor's wire. If no operator in this graph has written the tensor, it first gets a box of its own.
    int wire_of(int tensor) {
        if (!wires_.contains(tensor)) {
            Diagram::Box box = port(tensor);
            box.tags = {tensor};
            add(std::move(box));
        }
        return wires_[tensor];
    }

    void add_operator(int index) {
        const tp_operator_view& op = catalogue_.operators[index];
        if (op.outputs.count == 1 && stored_as(catalogue_, static_cast<int>(op.outputs.data[0])) >= 0) return;
        Diagram::Box box{index, -1, ui::fitted(op.type, ui::em(14)), family_colour(op.type)};
        std::vector<int> constants;
        for (const uint32_t input : items(op.inputs)) {
            const int stored = stored_as(catalogue_, static_cast<int>(input));
            if (stored < 0) continue;
            const int constant = catalogue_.facts[input].producer;
            if (constant >= 0) constants.push_back(constant);
            if (box.lines.size() < kMostLines)
                box.lines.push_back({ui::fitted(weight_text(catalogue_, stored), ui::em(12)), static_cast<int>(input)});
        }
        for (const tp_attribute_view& attribute : attributes(op)) {
            for (const uint32_t graph : items(attribute.graphs)) {
                box.lines.push_back({"Open " + ui::fitted(attribute.name, ui::em(10)), -1, static_cast<int>(graph)});
            }
        }
        for (const uint32_t output : items(op.outputs)) {
            if (catalogue_.tensors[output].kind != TP_KIND_EMPTY) box.tags.push_back(static_cast<int>(output));
        }
        std::vector<int> reads;
        collect_reads(catalogue_, op, reads);
        std::vector<int> wires;
        for (const int tensor : reads) {
            if (catalogue_.tensors[tensor].kind != TP_KIND_EMPTY && stored_as(catalogue_, tensor) < 0)
                wires.push_back(wire_of(tensor));
        }
        const int added = diagram_.box_of_operator[index] = add(std::move(box));
        for (const int constant : constants) diagram_.box_of_operator[constant] = added;
        for (const int wire : wires) {
            std::vector<int>& to = sketch_.wires[wire].to;
            if (to.empty() || to.back() != added) to.push_back(added);
        }
    }

    const Catalogue& catalogue_;
    Diagram& diagram_;
    Sketch sketch_;
    std::unordered_map<int, int> wires_;
};

}  // namespace

Diagram::Diagram(const Catalogue& catalogue, int graph) {
    task.start([sketch = Builder(catalogue, *this).build(catalogue.graphs[graph])](Progress& progress) {
        return lay_out(sketch, progress);
    });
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
