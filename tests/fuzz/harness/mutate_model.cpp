#include "tests/fuzz/harness/mutate_model.hpp"

#include <algorithm>
#include <functional>
#include <sstream>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/table.hpp"
#include "tests/fuzz/harness/checks.hpp"
#include "tests/fuzz/harness/seeds.hpp"

namespace tp::fuzz {
namespace {

using enum ElementType;
using Kind = ops::AttributeRule::Kind;

constexpr std::array kTypes{Float32, Float32, Int64,  Int64, Bool,  Float16, Float64,
                            Uint8,   Int8,    Uint16, Int16, Int32, Uint32,  Uint64};
constexpr int64_t kMostStoredElements = 64;
constexpr size_t kMostOperators = 12;

/// Mutates one operator, or the tensors of the whole model.
class Mutation {
public:
    Mutation(Model& model, Random& random)
        : model_(model),
          random_(random),
          graph_(random.pick(model.graphs)),
          position_(graph_.operators.empty() ? 0 : random.below(graph_.operators.size())) {}

    void run() {
        static const std::vector<std::function<void(Mutation&)>> kMoves{
            &Mutation::swap_type,      &Mutation::change_opset,   &Mutation::add_attribute, &Mutation::add_attribute,
            &Mutation::edit_attribute, &Mutation::edit_attribute, &Mutation::rewire,        &Mutation::change_outputs,
            &Mutation::edit_operand,   &Mutation::edit_operand,   &Mutation::edit_operand,  &Mutation::replace_extent,
            &Mutation::replace_extent, &Mutation::replace_type,   &Mutation::freeze_input,  &Mutation::graft,
            &Mutation::graft,          &Mutation::quantise_tensor};
        if (graph_.operators.empty())
            graft();
        else
            random_.pick(kMoves)(*this);
    }

private:
    Operator& op() { return graph_.operators[position_]; }

    /// Changes, adds or removes one item.
    template <typename T, typename Make>
    void edit(std::vector<T>& items, Make make) {
        if (items.empty() || random_.one_in(6)) {
            const T item = make();
            items.insert(items.begin() + random_.below(items.size() + 1), item);
        } else if (random_.one_in(6)) {
            items.erase(items.begin() + random_.below(items.size()));
        } else {
            const T item = make();
            random_.pick(items) = item;
        }
    }

    void edit(Shape& numbers) {
        edit(numbers, [&] { return random_.integer(); });
    }

    int64_t extent() { return std::max<int64_t>(random_.integer(), Dimension::kFree); }

    TensorIndex add(Tensor tensor) {
        tensor.name = fmt::format("{}", random_.below(INT32_MAX));
        model_.tensors.push_back(std::move(tensor));
        return static_cast<TensorIndex>(model_.tensors.size() - 1);
    }

    TensorIndex add_input(const Tensor& like) {
        return model_.graphs[0].inputs.emplace_back(add({"", TensorKind::Input, like.type, like.shape}));
    }

    void store(TensorIndex index, const Array& values) {
        Tensor& tensor = model_.tensors[index];
        tensor.type = values.type;
        tensor.shape = importer::fixed_dimensions(values.shape);
        tensor.offset = model_.blob.size();
        tensor.size = values.bytes.size();
        model_.blob = to_bytes(to_file(model_.blob.whole()) + to_file(values.bytes));
    }

    TensorIndex add_constant(const Array& values) {
        const TensorIndex index = add({"", TensorKind::Initializer});
        store(index, values);
        return index;
    }

    /// Returns random values, with the shape cut down to a few elements.
    Array arbitrary_array(ElementType type, Shape shape) {
        int64_t count = 1;
        for (int64_t& extent : shape) {
            extent = std::clamp<int64_t>(extent, 0, kMostStoredElements / std::max<int64_t>(count, 1));
            count *= std::max<int64_t>(extent, 1);
        }
        Shape values(element_count(shape));
        const bool mild = random_.one_in(2);
        for (int64_t& value : values) value = mild ? static_cast<int64_t>(random_.below(3)) : random_.integer();
        return Array::from_integers(type, shape, values);
    }

    Array arbitrary_array() {
        Shape shape(random_.below(3));
        for (int64_t& extent : shape) extent = static_cast<int64_t>(random_.below(5));
        return arbitrary_array(random_.pick(kTypes), shape);
    }

    /// Picks a tensor that the operator at `position` may read, most often one written just before it.
    TensorIndex visible(size_t position) {
        std::vector<TensorIndex> found = ops::joined(model_.main().inputs, graph_.inputs);
        for (size_t i = 0; i < position; ++i) found = ops::joined(found, graph_.operators[i].outputs);
        if (found.empty()) return add_constant(arbitrary_array());
        return random_.one_in(2) ? found.back() : random_.pick(found);
    }

    /// Sets the opset of all operators in a domain, since an ONNX file has only one for each.
    void set_opset(std::string_view domain, int64_t opset) {
        for (Graph& graph : model_.graphs) {
            for (Operator& each : graph.operators) each.version = each.domain == domain ? opset : each.version;
        }
    }

    AttributeValue arbitrary_value(const ops::AttributeRule& rule) {
        std::vector<std::string> choices;
        std::istringstream text{std::string(rule.choices)};
        for (std::string choice; std::getline(text, choice, '|');) choices.push_back(choice);
        const size_t length = random_.below(5);
        switch (rule.kind) {
            case Kind::Real: return random_.real();
            case Kind::Text: return choices.empty() ? std::string("ij,jk") : random_.pick(choices);
            case Kind::Tensor: return TensorRef{add_constant(arbitrary_array())};
            case Kind::Integers: return Shape(length, random_.integer());
            case Kind::Reals: return std::vector<float>(length, random_.real());
            case Kind::Texts: return std::vector<std::string>(length, "Elu");
            case Kind::ElementType: return static_cast<int64_t>(random_.pick(kTypes));
            default: return choices.empty() ? random_.integer() : int64_t{std::stoll(random_.pick(choices))};
        }
    }

    void set_attribute(const ops::AttributeRule& rule) {
        if (rule.kind == Kind::Graph || op().version < rule.first || op().version > rule.last) return;
        std::erase_if(op().attributes, [&](const Attribute& old) { return old.name == rule.name; });
        op().attributes.push_back({std::string(rule.name), arbitrary_value(rule)});
    }

    void swap_type() {
        const std::span<const ops::Family> families = ops::families();
        const ops::Row& row = random_.pick(random_.pick(families).rows);
        op().type = row.type;
        op().domain = row.domain;
        if (ops::find_row(row.type, op().version, row.domain) != &row) set_opset(row.domain, row.since);
        std::erase_if(op().attributes, [&](const Attribute& attribute) {
            return std::ranges::count(row.attributes, attribute.name, &ops::AttributeRule::name) == 0;
        });
        for (const ops::AttributeRule& rule : row.attributes) {
            if (rule.is_required) set_attribute(rule);
        }
        while (std::ssize(op().inputs) < row.inputs.least) op().inputs.push_back(visible(position_));
        op().inputs.resize(std::min<size_t>(op().inputs.size(), row.inputs.most));
    }

    void change_opset() { set_opset(std::string(op().domain), 1 + random_.below(ops::kNewestOpset)); }

    void add_attribute() {
        const ops::Row* row = ops::find_row(op().type, op().version, op().domain);
        const size_t rules =
            row != nullptr ? std::ranges::count_if(row->attributes, [](const auto& rule) { return !rule.name.empty(); })
                           : 0;
        rules > 0 ? set_attribute(row->attributes[random_.below(rules)]) : edit_operand();
    }

    void edit_attribute() {
        if (op().attributes.empty()) return add_attribute();
        const auto chosen = op().attributes.begin() + random_.below(op().attributes.size());
        if (random_.one_in(8)) {
            op().attributes.erase(chosen);
        } else if (auto* integers = std::get_if<Shape>(&chosen->value)) {
            edit(*integers);
        } else if (auto* reals = std::get_if<std::vector<float>>(&chosen->value)) {
            edit(*reals, [&] { return random_.real(); });
        } else if (auto* text = std::get_if<std::string>(&chosen->value); text && op().type == "Einsum") {
            static constexpr std::array kParts{"", "i", "j", "k", "l", ",", "...", "->"};
            const size_t at = random_.below(text->size() + 1);
            const size_t removed = random_.below(2);
            text->replace(at, removed, random_.pick(kParts));
        } else {
            add_attribute();
        }
    }

    void rewire() {
        edit(random_.one_in(8) ? graph_.outputs : op().inputs, [&] {
            if (random_.one_in(2)) return visible(position_);
            if (random_.one_in(4)) return add({"", TensorKind::Empty});
            const TensorIndex constant = add_constant(arbitrary_array());
            return random_.one_in(2) ? constant : add_input(model_.tensors[constant]);
        });
        for (const TensorIndex output : model_.main().outputs) {
            TensorKind& kind = model_.tensors[output].kind;
            if (kind == TensorKind::Intermediate) kind = TensorKind::Output;
        }
    }

    void change_outputs() {
        op().outputs.push_back(add({"", random_.one_in(4) ? TensorKind::Empty : TensorKind::Intermediate}));
        if (random_.one_in(2)) std::swap(op().outputs.back(), random_.pick(op().outputs));
    }

    void edit_operand() {
        if (op().inputs.empty()) return rewire();
        const TensorIndex index = random_.pick(op().inputs);
        Tensor& tensor = model_.tensors[index];
        if (tensor.kind == TensorKind::Initializer && is_supported(tensor.type)) {
            store(index, edited(model_.initializer(index)));
        } else if (random_.one_in(8)) {
            tensor.type = random_.pick(kTypes);
        } else if (tensor.shape) {
            edit(*tensor.shape, [&] { return Dimension{extent()}; });
        }
    }

    Array edited(const Array& old) {
        if (random_.one_in(8)) return Array::from_doubles(random_.pick(kTypes), old.shape, old.reals());
        const auto shape_for = [&](int64_t count) { return count == old.count() ? old.shape : Shape{count}; };
        if (is_float(old.type)) {
            std::vector<double> values = old.reals();
            edit(values, [&] { return random_.real(); });
            return Array::from_doubles(old.type, shape_for(std::ssize(values)), values);
        }
        Shape values = old.integers();
        edit(values);
        return Array::from_integers(old.type, shape_for(std::ssize(values)), values);
    }

    /// Replaces an extent in all inputs at once, so that their shapes still agree.
    void replace_extent() {
        const auto old = static_cast<int64_t>(1 + random_.below(6));
        const Dimension fresh{extent()};
        for (const TensorIndex input : model_.main().inputs) {
            if (auto& shape = model_.tensors[input].shape) std::ranges::replace(*shape, Dimension{old}, fresh);
        }
    }

    void replace_type() {
        const ElementType old = random_.pick(model_.tensors).type;
        const ElementType fresh = random_.pick(kTypes);
        for (TensorIndex index = 0; index < model_.tensors.size(); ++index) {
            Tensor& tensor = model_.tensors[index];
            if (tensor.type != old) continue;
            if (tensor.kind == TensorKind::Initializer && is_supported(old)) {
                const Array values = model_.initializer(index);
                store(index, Array::from_doubles(fresh, values.shape, values.reals()));
            } else {
                tensor.type = fresh;
            }
        }
    }

    /// Makes an input constant, so that what depends on it can be computed during lowering. A large one becomes an
    /// Expand of a scalar.
    void freeze_input() {
        if (op().inputs.empty()) return;
        const size_t slot = random_.below(op().inputs.size());
        const Tensor tensor = model_.tensors[op().inputs[slot]];
        const std::optional<Shape> shape = fixed_shape(tensor);
        if (!shape || !is_supported(tensor.type)) return;
        const Array values = arbitrary_array(tensor.type, *shape);
        if (values.shape == *shape) {
            op().inputs[slot] = add_constant(values);
            return;
        }
        const TensorIndex scalar = add_constant(arbitrary_array(tensor.type, {}));
        const TensorIndex extents = add_constant(Array::from_integers(Int64, {std::ssize(*shape)}, *shape));
        const TensorIndex result = op().inputs[slot] = add({});
        graph_.operators.insert(graph_.operators.begin() + position_,
                                {"", "Expand", "", op().version, {scalar, extents}, {result}});
    }

    /// Adds an operator from a seed. It either feeds this operator, or comes last and reads existing tensors.
    void graft() {
        if (graph_.operators.size() >= kMostOperators) return swap_type();
        const Model& seed = random_.pick(operator_seeds());
        Operator fresh = seed.main().operators[0];
        for (TensorIndex& input : fresh.inputs) {
            const Tensor& tensor = seed.tensors[input];
            input = tensor.kind == TensorKind::Initializer ? add_constant(seed.initializer(input))
                    : tensor.kind == TensorKind::Input     ? add_input(tensor)
                                                           : add(tensor);
        }
        for (Attribute& attribute : fresh.attributes) {
            if (auto* one = std::get_if<TensorRef>(&attribute.value))
                one->index = add_constant(seed.initializer(one->index));
        }
        for (TensorIndex& output : fresh.outputs) output = add({});
        const bool feeds = !graph_.operators.empty() && !op().inputs.empty() && random_.one_in(3);
        const size_t position = feeds ? position_ : graph_.operators.size();
        if (feeds) random_.pick(op().inputs) = fresh.outputs[0];
        if (!fresh.inputs.empty() && (!feeds || random_.one_in(2))) {
            const size_t slot = random_.one_in(4) ? random_.below(fresh.inputs.size()) : 0;
            fresh.inputs[slot] = visible(position);
        }
        if (!feeds && &graph_ == &model_.main()) {
            model_.tensors[fresh.outputs[0]].kind = TensorKind::Output;
            graph_.outputs.push_back(fresh.outputs[0]);
        }
        graph_.operators.insert(graph_.operators.begin() + position, fresh);
    }

    void quantise_tensor() {
        static constexpr std::array kStored{Int8, Uint8, Int4, Uint4, Int16, Int32, Float16};
        Tensor& tensor = random_.pick(model_.tensors);
        Quantisation& quantisation = tensor.quantisation = {.real_type = Float32};
        if (tensor.kind != TensorKind::Initializer) tensor.type = random_.pick(kStored);
        if (tensor.type == Float16) return;
        if (random_.one_in(4)) quantisation.real_type = random_.one_in(2) ? Float16 : Float64;
        quantisation.kind = static_cast<Quantisation::Kind>(1 + random_.below(3));
        quantisation.axis = static_cast<int32_t>(random_.below(3));
        quantisation.block_size = random_.integer();
        const size_t count = quantisation.kind == Quantisation::Kind::PerTensor ? 1 : random_.below(5);
        while (quantisation.scales.size() < count) {
            quantisation.scales.push_back(random_.one_in(2) ? 1 : std::abs(random_.real()));
            quantisation.zero_points.push_back(static_cast<int32_t>(random_.below(2)));
        }
    }

    Model& model_;
    Random& random_;
    Graph& graph_;
    size_t position_;
};

}  // namespace

void mutate_model(Model& model, Random& random) {
    Mutation(model, random).run();
    importer::compact(model);
}

}  // namespace tp::fuzz
