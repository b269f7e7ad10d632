#include "runtime/compile/stages/build_program.hpp"

#include <map>

#include "runtime/compile/images/texture_conversion.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/scopes.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Value;

/// The most elements of a constant that is handed to later segments on the CPU. A larger one, or one that costs too
/// much to compute, is left in a GPU buffer like any other tensor.
constexpr int64_t kMaxCarriedConstant = int64_t{1} << 24;

/// Rearranges a counted value as a buffer holds it: row-major for its true extent, followed by zeros.
Value compacted(ir::Builder& builder, const Value& counted) {
    const auto [axis, count_id] = builder.counted(counted).value();
    const Expr count = load(builder.program().value(count_id), {});
    const Value value = builder.with_count(counted, std::nullopt);
    const Shape outer(value.shape.begin(), value.shape.begin() + axis);
    const Shape through(value.shape.begin(), value.shape.begin() + axis + 1);
    const int64_t runs = element_count(outer);
    return builder.map(value.shape, [&, axis = axis](const Coords& at) {
        const Expr slice = ir::flatten(Coords(at.begin(), at.begin() + axis + 1), through).expr();
        Coords from = at;
        if (runs > 1) {
            std::ranges::copy(ir::unflatten(ir::to_index(slice / count, 0, runs - 1), outer), from.begin());
            from[axis] = ir::to_index(binary(ir::Op::Rem, slice, count), 0, through.back() - 1);
        }
        return select(less(slice, count * static_cast<double>(runs)), load(value, from), ir::literal(value.type, 0.0));
    });
}

/// Refuses input shapes that give one symbol two values. Broadcasting would often hide that mistake.
void require_consistent_symbols(const Model& model, const Request& request) {
    // For each symbol, the input that it was first seen in, and its value there.
    std::map<std::string_view, std::pair<const Tensor*, int64_t>> seen;
    for (size_t i = 0; i < request.inputs.size(); ++i) {
        const Tensor& input = model.tensors[model.main().inputs[i]];
        const Shape& shape = request.inputs[i].tensor.shape;
        for (size_t axis = 0; input.shape && axis < std::min(input.shape->size(), shape.size()); ++axis) {
            const Dimension& dimension = (*input.shape)[axis];
            if (!names_one_extent(dimension)) continue;
            const auto [first, extent] = seen.try_emplace(dimension.symbol, &input, shape[axis]).first->second;
            if (extent == shape[axis]) continue;
            fail(
                Fault::Shape,
                "the dimension {} is {} in the input {}, but {} in the input {}; set shapes that agree, or import with "
                "--shape to give the two dimensions different names",
                quote(dimension.symbol), extent, quote(first->name), shape[axis], quote(input.name));
        }
    }
}

class ProgramBuilder {
public:
    ProgramBuilder(const Model& model, const Request& request) : model_(model), request_(request) {}

    BuiltProgram run() {
        std::vector<Terminal>& terminals = signature_.terminals;
        std::vector<std::pair<TensorIndex, Value>> given;
        given.reserve(request_.inputs.size());
        for (size_t i = 0; i < request_.inputs.size(); ++i) given.push_back(add_input(i));
        lowered_ = ops::lower_segment(model_, builder_, request_.start, given);
        if (builder_.program().inputs.size() > terminals.size()) terminals.push_back({false, Terminal::kRandomKey});
        request_.start.graph == 0 && lowered_.reason.empty() ? add_model_outputs() : add_stop();

        ir::Program program = builder_.finish(outputs_);
        for (size_t i = 0; i < program.inputs.size(); ++i) {
            const ir::Input& input = *program.definitions[program.inputs[i]].as<ir::Input>();
            if (input.consulted && input.values->count() > 0)
                signature_.inputs[terminals[i].port].assumed = input.values;
        }
        terminals.insert(terminals.end(), output_terminals_.begin(), output_terminals_.end());
        return {std::move(program), std::move(signature_)};
    }

private:
    std::pair<TensorIndex, Value> add_input(size_t i) {
        const InputRequest& input = request_.inputs[i];
        const Received source = request_.start.resumes
                                    ? request_.received[i]
                                    : Received{model_.main().inputs[i], model_.tensors[model_.main().inputs[i]].type};
        const std::string& name = model_.tensors[source.tensor].name;
        Port& port = signature_.inputs.emplace_back(Port{{source.type, input.tensor.shape}});
        port.textures.resize(input.textures.size());
        if (source.kind == Received::Kind::Constant) {
            port.assumed = input.tensor.values;
            return {source.tensor, builder_.constant(port.assumed.value())};
        }
        for (size_t k = 0; k < input.textures.size(); ++k) signature_.terminals.push_back({false, i, k});
        if (!input.textures.empty()) return {source.tensor, from_textures(builder_, name, port, input.textures)};
        signature_.terminals.push_back({false, i});
        return {source.tensor, builder_.input(name, source.type, input.tensor.shape, input.tensor.values)};
    }

    void add_output(const std::string& name, const Value& value, const Textures& textures) {
        const size_t index = signature_.outputs.size();
        const std::optional<ir::Counted> counted = builder_.counted(value);
        signature_.outputs.push_back({{value.type, value.shape, counted ? counted->axis : -1}});
        signature_.outputs.back().textures.resize(textures.size());
        if (!textures.empty()) {
            if (counted)
                fail(Fault::Shape, "the GPU decides the size of {}, so it cannot go to a texture", quote(name));
            if (textures.size() > 1) signature_.terminals.push_back({true, index, 1});
            outputs_.push_back(to_texture(builder_, name, value, textures));
            output_terminals_.push_back({true, index, 0});
            return;
        }
        outputs_.push_back(counted ? compacted(builder_, value) : value);
        output_terminals_.push_back({true, index});
        if (!counted) return;
        builder_.name(outputs_.back(), name);
        outputs_.push_back(builder_.program().value(counted->count));
        output_terminals_.push_back({.of_output = true, .port = index, .is_count = true});
    }

    /// Ends a program that reaches the end of the model. Pinned tensors follow the model's own outputs.
    void add_model_outputs() {
        std::vector<TensorIndex> wanted = model_.main().outputs;
        wanted.insert(wanted.end(), request_.options.pinned.begin(), request_.options.pinned.end());
        for (size_t i = 0; i < wanted.size(); ++i) {
            const std::string& name = model_.tensors[wanted[i]].name;
            std::optional<Value> value = lowered_.values[wanted[i]];
            // A pinned tensor may lie in a branch that this run did not take. It is then empty.
            if (!value && request_.start.resumes) value = builder_.view(ElementType::Float32, {0}, {});
            if (!value)
                fail(Fault::UnknownName, "{} has no value in the main graph, so it cannot be pinned", quote(name));
            add_output(name, *value, i < request_.output_textures.size() ? request_.output_textures[i] : Textures{});
        }
    }

    /// Ends a program that stops early. Its outputs are the tensors that it wrote and that later operators need.
    void add_stop() {
        const Graph& graph = model_.graphs[request_.start.graph];
        std::vector<bool> fresh = tensors_written(model_, graph, request_.start.op, lowered_.end);
        std::vector<bool> needed = tensors_needed(model_, graph, lowered_.end);
        for (const TensorIndex input : model_.main().inputs) fresh[input] = !request_.start.resumes;
        for (const TensorIndex pinned : request_.options.pinned) needed[pinned] = true;

        Stop& stop = signature_.stop.emplace(Stop{lowered_.end, lowered_.reason});
        for (TensorIndex tensor = 0; tensor < fresh.size(); ++tensor) {
            const std::optional<Value>& value = lowered_.values[tensor];
            if (!fresh[tensor] || !needed[tensor] || !value) continue;
            if (builder_.is_constant(*value) && value->count() <= kMaxCarriedConstant && builder_.is_cheap(*value)) {
                stop.constants.emplace_back(tensor, builder_.host(*value));
            } else {
                stop.outputs.push_back(tensor);
                add_output(model_.tensors[tensor].name, *value, {});
            }
        }
    }

    const Model& model_;
    const Request& request_;
    Signature signature_;
    ir::Builder builder_;
    ops::Lowered lowered_;
    std::vector<Value> outputs_;
    std::vector<Terminal> output_terminals_;
};

}  // namespace

BuiltProgram build_program(const Model& model, const Request& request) {
    if (!request.start.resumes) require_consistent_symbols(model, request);
    return ProgramBuilder(model, request).run();
}

}  // namespace tp::compile
