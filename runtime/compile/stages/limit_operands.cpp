#include "runtime/compile/stages/limit_operands.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include "runtime/ir/building/rewriter.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Value;
using ir::ValueId;

size_t operand_count(const Expr& expr) {
    return ir::operands(expr).size();
}

class Limiter : public ir::Rewriter {
public:
    Limiter(const ir::Program& program, bool folds, size_t most) : Rewriter(program), folds_(folds), most_(most) {}

private:
    Value rewritten(const ir::Definition& definition) override {
        const ir::Fusion fusion = definition.primitive->fusion();
        if (fusion == ir::Fusion::Tiled) return with_fewer_tables(definition);
        if (fusion == ir::Fusion::Opaque || ir::operands(definition).size() <= most_)
            return Rewriter::rewritten(definition);
        const Value& value = definition.value;
        const ir::ElementExpression element = element_expression(old_, definition).value();
        domain_ = value.shape;
        domain_.insert(domain_.end(), element.extents.begin(), element.extents.end());
        const Expr body = split(renumbered(element.body));
        return fusion == ir::Fusion::Reduction
                   ? builder_.add(value.type, value.shape, ir::Reduce(element.op, element.extents, body))
                   : builder_.add(value.type, value.shape, ir::Map(body));
    }

    /// The bindings that a tiled kernel needs for an operand. It dequantises as it loads, so it reads the tables too.
    size_t bindings_for(const Value& operand) const {
        const ir::Definition& definition = builder_.program().definitions[operand.id];
        const ir::Dequantisation* dequantisation = dequantisation_of(definition);
        if (dequantisation == nullptr) return 1;
        return std::ranges::count_if(ir::operands(definition), [&](ValueId id) {
            const Value& read = builder_.program().value(id);
            return id == dequantisation->quantised || !folds_ || !read.count().is(1) || !builder_.is_constant(read);
        });
    }

    /// Gives operands passes of their own in which to be dequantised, until the kernel can bind the rest.
    Value with_fewer_tables(const ir::Definition& definition) {
        std::vector<Value> operands;
        for (const ValueId id : definition.primitive->operands()) operands.push_back(values_[id]);
        const auto add = [&](size_t sum, const Value& operand) { return sum + bindings_for(operand); };
        for (Value& operand : operands) {
            if (bindings_for(operand) > 1 && std::accumulate(operands.begin(), operands.end(), size_t{0}, add) > most_)
                operand = builder_.map(operand.shape, [&](const Coords& at) { return load(operand, at); });
        }
        return builder_.add(definition.value.type, definition.value.shape,
                            definition.primitive->with_operands(operands));
    }

    /// Rebuilds an expression from the leaves up, storing parts of each node that reads too many values.
    Expr split(const Expr& body) {
        std::unordered_map<uint64_t, Expr> rebuilt;
        for (const Expr& old : ir::post_order({body})) {
            ir::Node node = *old.operator->();
            for (Expr& arg : node.args) arg = rebuilt.at(arg.key());
            while (operand_count(Expr(node)) > most_) store_some(node.args);
            rebuilt.emplace(old.key(), Expr(std::move(node)));
        }
        return rebuilt.at(body.key());
    }

    /// Stores the argument that reads the most values. If none reads two, they are the many indices of a load or of a
    /// sum. Those that read either of two values are then stored together.
    void store_some(std::vector<Expr>& args) {
        Expr& heaviest = *std::ranges::max_element(args, {}, operand_count);
        if (operand_count(heaviest) > 1) return store({&heaviest});
        std::set<ValueId> two;
        std::vector<Expr*> parts;
        for (Expr& arg : args) {
            for (const ValueId id : ir::operands(arg)) {
                if (two.size() < 2) two.insert(id);
                if (two.contains(id)) parts.push_back(&arg);
            }
        }
        store(parts);
    }

    /// Replaces expressions of one type with loads from a new value. That spans only the axes that they depend on, and
    /// has one more if there are several.
    void store(const std::vector<Expr*>& parts) {
        std::vector<Expr> bodies;
        bodies.reserve(parts.size());
        for (const Expr* part : parts) bodies.push_back(*part);
        ir::Sizes shape(domain_.size(), 1);
        for (const Expr& node : ir::post_order(bodies)) {
            if (node->op == ir::Op::Coordinate) shape.at(node->immediate.integer) = domain_.at(node->immediate.integer);
        }
        Coords at = ir::coordinates(shape);
        const bool several = parts.size() > 1;
        if (several) shape.emplace_back(std::ssize(parts));
        const Value stored =
            builder_.map(shape, [&](const Coords& own) { return several ? pick(bodies, own.back()) : bodies[0]; });
        if (several) at.emplace_back(0);
        for (size_t i = 0; i < parts.size(); ++i) {
            if (several) at.back() = static_cast<int64_t>(i);
            const Expr loaded = load(stored, at);
            // An index keeps its bounds.
            *parts[i] =
                loaded.type() == ElementType::Int32 ? to_index(loaded, bodies[i]->low, bodies[i]->high).expr() : loaded;
        }
    }

    bool folds_;
    size_t most_;
    /// The extents of the variables of the expression that is being split.
    ir::Sizes domain_;
};

}  // namespace

ir::Program limit_operands(ir::Program program, const Options& options, const kernels::Limits& limits) {
    if (limits.operands() >= ir::kMaxOperands) return program;
    return Limiter(program, options.fold, limits.operands()).run();
}

}  // namespace tp::compile
