#include "runtime/compile/stages/build_program.hpp"

#include <map>

#include "runtime/compile/images/texture_conversion.hpp"
#include "runtime/compile/stages/declare_sizes.hpp"
#include "runtime/ir/primitives/input.hpp"
#include "runtime/ir/primitives/update.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/scopes.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Value;

/// The most elements of a constant that is handed to later segments on the CPU. A larger one, or one that costs too
/// much to compute, is left in a GPU buffer like any other tensor.
constexpr int64_t kMaxCarriedConstant = int64_t{1} << 24;

/// Lowering starts again at most this often because it has found sizes to be equal.
constexpr int kMostUnifications = 4;

/// The shape with its limit in place of a count.
ir::Sizes uncounted(ir::Sizes shape) {
    for (ir::Size& size : shape) size = ir::uncounted(size);
    return shape;
}

/// Rearranges a counted value as the host gets it: row-major for its true extent, followed by zeros.
Value with_zeros(ir::Builder& builder, const Value& value) {
    const ir::Sizes shape = uncounted(value.shape);
    return builder.map(shape, [&](const Coords& at) {
        const ir::Index position = flatten(at, shape);
        return select(at_least(position, value.count()), ir::literal(value.type, 0.0),
                      load(value, unflatten(position, value.shape)));
    });
}

Port port_of(ElementType type, const ir::Sizes& shape) {
    const auto counted = std::ranges::find_if(shape, &ir::Size::is_counted);
    if (std::ranges::count_if(shape, &ir::Size::is_counted) > 1)
        throw ir::Undecided("it has two sizes that the GPU decides");
    const ir::Sizes sizes = uncounted(shape);
    return {{type, sizes.lengths(), counted == shape.end() ? -1 : static_cast<int>(counted - shape.begin())}, sizes};
}

class ProgramBuilder {
public:
    /// `in_place` says which inputs may be updated in place.
    ProgramBuilder(const Model& model, const Request& request, const DeclaredSizes& sizes, std::vector<bool>& in_place)
        : model_(model), request_(request), sizes_(sizes), in_place_(in_place), builder_(sizes.symbols) {}

    /// Gives nothing if an update in place has turned out to be wrong. It has then been struck off `in_place`.
    std::optional<BuiltProgram> run(const Mode& mode) {
        // A batch cannot be followed through the tables of a rolled loop, and a pin may be inside one.
        if (!request_.rows && request_.options.pinned.empty())
            builder_.set_rolled_bytes(rolled_bytes(request_.device, mode));
        std::vector<Terminal>& terminals = signature_.terminals;
        std::vector<std::pair<TensorIndex, Value>> given;
        given.reserve(request_.inputs.size());
        for (size_t i = 0; i < request_.inputs.size(); ++i) given.push_back(add_input(i));
        lowered_ = ops::lower_segment(model_, builder_, request_.start, given, mode.decisions, caches_);
        if (builder_.program().inputs.size() > terminals.size()) terminals.push_back({false, Terminal::kRandomKey});
        request_.start.graph == 0 && lowered_.reason.empty() ? add_model_outputs() : add_stop();

        ir::Program program = builder_.finish(outputs_);
        for (size_t i = 0; i < program.inputs.size(); ++i) {
            const ir::Input& input = *program.definitions[program.inputs[i]].as<ir::Input>();
            if (terminals[i].port == Terminal::kRandomKey || terminals[i].of_output) continue;
            Port& port = signature_.inputs[terminals[i].port];
            if (input.consulted && input.values->count() > 0) port.assumed = input.values;
            if (builder_.inputs_in_sizes().contains(program.inputs[i])) port.elements = input.elements;
        }
        terminals.insert(terminals.end(), output_terminals_.begin(), output_terminals_.end());
        if (!updates_hold(program)) return std::nullopt;
        return BuiltProgram{std::move(program), std::move(signature_), sizes_.rows};
    }

private:
    ir::Sizes resolved(ir::Sizes sizes) const {
        for (ir::Size& size : sizes) size = sizes_.symbols->resolved(size);
        return sizes;
    }

    /// The rows that the GPU gives an input. The first input whose first axis has its name brings the number.
    ir::Size counted_rows(size_t input, const ir::Size& limit) {
        const std::string& symbol = model_.tensors[model_.main().inputs[input]].shape.value().front().symbol;
        const auto [entry, added] = counted_rows_.try_emplace(symbol);
        if (!added) return entry->second;
        signature_.terminals.push_back({.port = input, .is_count = true});
        const Value given = builder_.input("length of " + symbol, ElementType::Uint32, {});
        const ir::Expr rows = minimum(load(given, {}), ir::length(limit, ElementType::Uint32));
        const Value clamped = builder_.add(ElementType::Int32, {}, ir::Map{cast(rows, ElementType::Int32)});
        return entry->second = builder_.count(clamped, limit);
    }

    std::pair<TensorIndex, Value> add_input(size_t i) {
        const InputRequest& input = request_.inputs[i];
        const Received source = request_.start.resumes
                                    ? request_.received[i]
                                    : Received{model_.main().inputs[i], model_.tensors[model_.main().inputs[i]].type};
        const std::string& name = model_.tensors[source.tensor].name;
        Port& port = signature_.inputs.emplace_back(port_of(source.type, resolved(sizes_.shapes[i])));
        port.textures.resize(input.textures.size());
        if (source.kind == Received::Kind::Constant) {
            port.assumed = input.tensor.values;
            return {source.tensor, builder_.constant(port.assumed.value())};
        }
        ir::Sizes shape = port.sizes;
        if (input.counted) shape[0] = counted_rows(i, shape[0]);
        for (size_t k = 0; k < input.textures.size(); ++k) signature_.terminals.push_back({false, i, k});
        if (!input.textures.empty())
            return {source.tensor, from_textures(builder_, name, port.type, shape, input.textures)};
        signature_.terminals.push_back({false, i});
        const Value value =
            builder_.input(name, source.type, port.sizes, input.tensor.values, resolved(sizes_.elements[i]));
        if (input.counted)
            return {source.tensor, builder_.map(shape, [&](const Coords& at) { return load(value, at); })};
        if (in_place_[i]) {
            caches_.push_back({value.id});
            cache_ports_.push_back(i);
        }
        return {source.tensor, value};
    }

    /// Makes an output the cache that its state input is, if it holds what an operator made of that.
    bool add_cache(const Value& value) {
        const size_t index = signature_.outputs.size();
        for (size_t i = 0; i < caches_.size(); ++i) {
            const ops::Cache& cache = caches_[i];
            if (request_.inputs[cache_ports_[i]].updated_into != index || !cache.contents ||
                cache.contents->id != value.id)
                continue;
            const ir::Update& update = *builder_.program().definitions[cache.whole.id].as<ir::Update>();
            signature_.outputs.push_back(port_of(value.type, value.shape));
            signature_.outputs.back().in_place = {cache_ports_[i], update.axis, cache.whole.shape, update.starts,
                                                  builder_.program().value(update.slices).shape[update.axis]};
            outputs_.push_back(cache.whole);
            output_terminals_.push_back({true, index});
            return true;
        }
        return false;
    }

    /// An update in place is right only if it is the output that becomes the state, and nothing reads the old state.
    bool updates_hold(const ir::Program& program) {
        const std::vector<bool> needed = needed_by(program, program.roots());
        bool hold = true;
        for (size_t i = 0; i < caches_.size(); ++i) {
            const ops::Cache& cache = caches_[i];
            if (!cache.contents ||
                (!needed[cache.input] && std::ranges::count(program.outputs, cache.whole.id) == 1 && !signature_.stop &&
                 signature_.outputs[*request_.inputs[cache_ports_[i]].updated_into].in_place))
                continue;
            in_place_[cache_ports_[i]] = hold = false;
        }
        return hold;
    }

    void add_output(const std::string& name, const Value& value, const Textures& textures) {
        const size_t index = signature_.outputs.size();
        Port& port = signature_.outputs.emplace_back(port_of(value.type, value.shape));
        const bool counted = port.counted_axis >= 0;
        port.textures.resize(textures.size());
        if (!textures.empty()) {
            if (counted)
                fail(Fault::Shape, "the GPU decides the size of {}, so it cannot go to a texture", quote(name));
            if (textures.size() > 1) signature_.terminals.push_back({true, index, 1});
            port.picture = resolved(sizes_.pictures[index]);
            outputs_.push_back(to_texture(builder_, name, value, textures, port.picture));
            output_terminals_.push_back({true, index, 0});
            return;
        }
        outputs_.push_back(counted && !signature_.stop ? with_zeros(builder_, value) : value);
        output_terminals_.push_back({true, index});
        if (!counted) return;
        builder_.name(outputs_.back(), name);
        outputs_.push_back(builder_.add(ElementType::Int32, {}, ir::Map{ir::length(value.shape[port.counted_axis])}));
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
            if (!value && request_.start.resumes) value = builder_.zeros(ElementType::Float32, {0});
            if (!value)
                fail(Fault::UnknownName, "{} has no value in the main graph, so it cannot be pinned", quote(name));
            if (add_cache(*value)) continue;
            add_output(name, *value, i < request_.output_textures.size() ? request_.output_textures[i] : Textures{});
        }
    }

    /// The elements of a few integers, if the host can work them out from the lengths of a run.
    std::optional<ir::Sizes> known_elements(const Value& value) {
        const auto* map = builder_.program().definitions[value.id].as<ir::Map>();
        if (!builder_.follows_sizes(value) || map == nullptr) return std::nullopt;
        ir::Sizes elements;
        for (int64_t i = 0; i < value.count(); ++i) {
            const std::optional<ir::Size> size = size_value(substitute(map->body, ir::unflatten(i, value.shape)));
            if (!size || size->is_counted()) return std::nullopt;
            elements.push_back(*size);
        }
        return elements;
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
            } else if (const std::optional<ir::Sizes> elements = known_elements(*value)) {
                stop.known.push_back({tensor, {value->type, value->shape}, *elements});
            } else {
                stop.outputs.push_back(tensor);
                add_output(model_.tensors[tensor].name, *value, {});
            }
        }
    }

    const Model& model_;
    const Request& request_;
    const DeclaredSizes& sizes_;
    std::vector<bool>& in_place_;
    Signature signature_;
    ir::Builder builder_;
    std::vector<ops::Cache> caches_;
    /// The input that each cache is.
    std::vector<size_t> cache_ports_;
    std::map<std::string, ir::Size> counted_rows_;
    ops::Lowered lowered_;
    std::vector<Value> outputs_;
    std::vector<Terminal> output_terminals_;
};

}  // namespace

BuiltProgram build_program(const Model& model, const Request& request, const Mode& mode) {
    const DeclaredSizes sizes = declare_sizes(model, request, mode.room);
    std::vector<bool> in_place;
    in_place.reserve(request.inputs.size());
    for (const InputRequest& input : request.inputs) in_place.push_back(input.updated_into && !request.rows);
    for (int unifications = 0;;) {
        std::optional<BuiltProgram> built = ProgramBuilder(model, request, sizes, in_place).run(mode);
        if (unifications < kMostUnifications && sizes.symbols->unify()) {
            ++unifications;
        } else if (built) {
            sizes.symbols->forget_capacities();
            built->signature.sources = sizes.sources;
            built->signature.capacities = sizes.capacities;
            return *std::move(built);
        }
    }
}

}  // namespace tp::compile
