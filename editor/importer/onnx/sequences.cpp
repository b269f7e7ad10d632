#include "editor/importer/onnx/sequences.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "editor/importer/edits/graph_writer.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/scopes.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer {
namespace {

using enum ElementType;

bool makes_sequence(const Operator& op) {
    constexpr std::array kTypes{"SequenceEmpty", "SequenceConstruct", "SplitToSequence", "SequenceInsert",
                                "SequenceErase"};
    return std::ranges::count(kTypes, op.type) > 0;
}

bool reads_sequence(const Operator& op) {
    constexpr std::array kTypes{"SequenceInsert", "SequenceErase", "SequenceAt", "SequenceLength",
                                "ConcatFromSequence"};
    return std::ranges::count(kTypes, op.type) > 0;
}

bool is_on_optional(const Operator& op) {
    return op.type == "Optional" || op.type == "OptionalHasElement" || op.type == "OptionalGetElement";
}

/// The tensors that go with one that stands for a sequence or an optional.
struct Companions {
    std::optional<TensorIndex> shapes;
    std::optional<TensorIndex> present;

    bool any() const { return shapes || present; }
};

class Expander {
public:
    Expander(Model& model, const std::vector<KeptOperator>& kept) : model_(model), kept_(kept), w_(model) {}

    void run() {
        w_.stem = "sequence";
        expand(0);
        for (const TensorIndex output : model_.main().outputs) {
            if (of(output).any())
                fail(Fault::Unsupported,
                     "output {} is a sequence or an optional, and only tensors are supported; export it as plain "
                     "tensors",
                     quote(model_.tensors[output].name));
        }
        w_.finish();
        validate(model_);
    }

private:
    Companions of(TensorIndex tensor) const {
        const auto found = companions_.find(tensor);
        return found == companions_.end() ? Companions() : found->second;
    }

    bool is_given(const Tensors& tensors, size_t i) const {
        return i < tensors.size() && model_.tensors[tensors[i]].kind != TensorKind::Empty;
    }

    void require(bool holds, const Operator& op, const char* what) const {
        if (!holds) fail(Fault::BadModel, "{} {}; export the model again", describe(model_, op), what);
    }

    /// Gives a tensor new companions of the kinds that `like` has, and returns them.
    Tensors accompany(TensorIndex tensor, const Companions& like) {
        Tensors added;
        Companions made;
        if (like.shapes) made.shapes = added.emplace_back(w_.intermediate("shapes"));
        if (like.present) made.present = added.emplace_back(w_.intermediate("present"));
        if (model_.tensors[tensor].kind != TensorKind::Empty) companions_[tensor] = made;
        return added;
    }

    /// Lists a tensor's companions, of the kinds that `like` has. What is not an optional counts as present.
    Tensors list(const Operator& op, TensorIndex tensor, const Companions& like) {
        const Companions own = of(tensor);
        require(own.shapes.has_value() == like.shapes.has_value() && (like.present || !own.present), op,
                "mixes tensors, sequences and optionals");
        Tensors listed;
        if (own.shapes) listed.push_back(*own.shapes);
        if (like.present) listed.push_back(own.present ? *own.present : w_.number(1, Bool));
        return listed;
    }

    uint32_t subgraph(const Operator& op, const char* name, size_t inputs, size_t outputs) const {
        const auto* graph = std::get_if<GraphRef>(op.attribute(name));
        require(graph != nullptr && model_.graphs[graph->index].inputs.size() == inputs &&
                    model_.graphs[graph->index].outputs.size() == outputs,
                op, "lacks a subgraph that fits its inputs and outputs");
        return graph->index;
    }

    static void insert(Tensors& tensors, size_t at, const Tensors& more) {
        tensors.insert(tensors.begin() + at, more.begin(), more.end());
    }

    void expand(uint32_t graph) {
        const uint32_t outer = std::exchange(w_.graph, graph);
        for (Operator& op : std::exchange(model_.graphs[graph].operators, {})) add(std::move(op));
        w_.graph = outer;
    }

    void add(Operator op) {
        const bool is_standard = op.domain.empty() && std::ranges::count(kept_, KeptOperator{"", op.type}) == 0;
        if (is_standard && op.type == "If") {
            branch(op);
        } else if (is_standard && (op.type == "Loop" || op.type == "SequenceMap")) {
            if (op.type == "SequenceMap") map_as_loop(op);
            loop(op);
        } else if (is_standard && (makes_sequence(op) || reads_sequence(op))) {
            sequence(op);
        } else if (is_standard && is_on_optional(op)) {
            optional(op);
        } else if (is_standard && op.type == "Identity" && op.inputs.size() == 1 && is_given(op.outputs, 0)) {
            companions_[op.outputs[0]] = of(op.inputs[0]);
        } else {
            for (const TensorIndex input : op.inputs)
                require(!of(input).any(), op, "is given a sequence or an optional, but takes tensors");
            for (const GraphRef inner : subgraphs(op)) {
                expand(inner.index);
                for (const TensorIndex output : model_.graphs[inner.index].outputs) list(op, output, {});
            }
        }
        w_.append(std::move(op));
    }

    void sequence(Operator& op) {
        require(op.outputs.size() == 1, op, "must have one output");
        const bool reads = reads_sequence(op);
        for (size_t i = reads ? 1 : 0; i < op.inputs.size(); ++i) list(op, op.inputs[i], {});
        if (reads) {
            // A branch that is never taken may read an omitted argument of a function.
            if (!op.inputs.empty() && absent_.contains(op.inputs[0])) op.inputs[0] = empty_sequence();
            const Companions given = op.inputs.empty() ? Companions() : of(op.inputs[0]);
            require(given.shapes.has_value(), op, "needs a sequence as its first input");
            insert(op.inputs, 1, {given.shapes.value()});
            if (op.type == "ConcatFromSequence") op.inputs.push_back(w_.slice(op.inputs[1], 0, 0, 1));
        }
        if (makes_sequence(op)) insert(op.outputs, 1, accompany(op.outputs[0], {0}));
        op.domain = kOwnDomain;
        op.version = 1;
    }

    TensorIndex empty_sequence() {
        const TensorIndex empty = w_.intermediate("empty");
        add({"", "SequenceEmpty", "", GraphWriter::kOpset, {}, {empty}});
        return empty;
    }

    void optional(Operator& op) {
        require(op.outputs.size() == 1 && is_given(op.outputs, 0), op, "must have one output");
        const bool given = is_given(op.inputs, 0);
        TensorIndex source = 0;
        if (op.type == "OptionalHasElement") {
            const std::optional<TensorIndex> present = given ? of(op.inputs[0]).present : std::nullopt;
            source = present ? *present : w_.number(given ? 1 : 0, Bool);
        } else {
            const auto* type = std::get_if<std::string>(op.attribute("type"));
            source = given                                              ? op.inputs[0]
                     : type != nullptr && type->starts_with("sequence") ? empty_sequence()
                                                                        : w_.reals({0}, {});
            if (!given && type == nullptr) absent_.insert(op.outputs[0]);
            companions_[op.outputs[0]] = {of(source).shapes, op.type == "Optional"
                                                                 ? std::optional(w_.number(given ? 1 : 0, Bool))
                                                                 : std::nullopt};
        }
        op = {op.name, "Identity", "", GraphWriter::kOpset, {source}, op.outputs};
    }

    void branch(Operator& op) {
        const size_t count = op.outputs.size();
        const std::array branches{subgraph(op, "then_branch", 0, count), subgraph(op, "else_branch", 0, count)};
        for (const uint32_t graph : branches) expand(graph);
        for (size_t i = 0; i < count; ++i) {
            Companions like = of(model_.graphs[branches[0]].outputs[i]);
            if (!like.present) like.present = of(model_.graphs[branches[1]].outputs[i]).present;
            for (const uint32_t graph : branches) {
                const Tensors more = list(op, model_.graphs[graph].outputs[i], like);
                insert(model_.graphs[graph].outputs, model_.graphs[graph].outputs.size(), more);
            }
            const Tensors more = accompany(op.outputs[i], like);
            insert(op.outputs, op.outputs.size(), more);
        }
    }

    /// The companions are carried after the loop's own states.
    void loop(Operator& op) {
        while (op.inputs.size() < 2) op.inputs.push_back(w_.omitted());
        const size_t states = op.inputs.size() - 2;
        require(op.outputs.size() >= states, op, "has too few outputs");
        const uint32_t index = subgraph(op, "body", 2 + states, 1 + op.outputs.size());
        Graph& body = model_.graphs[index];
        for (size_t i = 0; i < states; ++i) {
            const Companions like = of(op.inputs[2 + i]);
            const Tensors first = list(op, op.inputs[2 + i], like);
            insert(op.inputs, op.inputs.size(), first);
            const Tensors before = accompany(body.inputs[2 + i], like);
            insert(body.inputs, body.inputs.size(), before);
        }
        expand(index);
        Tensors after;
        Tensors last;
        for (size_t i = 0; i < op.outputs.size(); ++i) {
            const Companions like = i < states ? of(op.inputs[2 + i]) : Companions();
            const Tensors listed = list(op, body.outputs[1 + i], like);
            insert(after, after.size(), listed);
            const Tensors added = accompany(op.outputs[i], like);
            insert(last, last.size(), added);
        }
        insert(body.outputs, 1 + states, after);
        insert(op.outputs, states, last);
    }

    /// Makes a SequenceMap into a Loop whose body takes an element of each sequence, and appends its results.
    void map_as_loop(Operator& op) {
        require(is_given(op.inputs, 0), op, "needs a sequence as its first input");
        Graph& body = model_.graphs[subgraph(op, "body", op.inputs.size(), op.outputs.size())];
        const auto node = [](const char* type, const Tensors& inputs, TensorIndex output) {
            return Operator{"", type, "", GraphWriter::kOpset, inputs, {output}};
        };
        const Tensors elements =
            std::exchange(body.inputs, {w_.intermediate("iteration"), w_.intermediate("condition")});
        std::vector<Operator> start;
        start.reserve(elements.size());
        for (size_t i = 0; i < elements.size(); ++i)
            start.push_back(of(op.inputs[i]).shapes ? node("SequenceAt", {op.inputs[i], body.inputs[0]}, elements[i])
                                                    : node("Identity", {op.inputs[i]}, elements[i]));
        body.operators.insert(body.operators.begin(), start.begin(), start.end());
        const TensorIndex length = w_.intermediate("length");
        add(node("SequenceLength", {op.inputs[0]}, length));
        op.type = "Loop";
        op.inputs = {length, w_.omitted()};
        for (const TensorIndex result : std::exchange(body.outputs, {body.inputs[1]})) {
            op.inputs.push_back(empty_sequence());
            body.inputs.push_back(w_.intermediate("before"));
            body.outputs.push_back(w_.intermediate("after"));
            body.operators.push_back(node("SequenceInsert", {body.inputs.back(), result}, body.outputs.back()));
        }
    }

    Model& model_;
    const std::vector<KeptOperator>& kept_;
    GraphWriter w_;
    std::unordered_map<TensorIndex, Companions> companions_;
    /// The elements of omitted optionals, whose type nothing says.
    std::set<TensorIndex> absent_;
};

}  // namespace

void expand_sequences(Model& model, const std::vector<KeptOperator>& kept) {
    const auto starts_one = [](const Operator& op) {
        return op.domain.empty() &&
               (makes_sequence(op) || reads_sequence(op) || is_on_optional(op) || op.type == "SequenceMap");
    };
    if (std::ranges::any_of(model.graphs,
                            [&](const Graph& graph) { return std::ranges::any_of(graph.operators, starts_one); }))
        Expander(model, kept).run();
}

}  // namespace tp::importer
