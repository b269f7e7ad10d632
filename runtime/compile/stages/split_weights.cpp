#include "runtime/compile/stages/split_weights.hpp"

#include <algorithm>

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/building/rewriter.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Value;

/// The most bytes that a value takes in memory, in any layout: one of its axes may be padded to a multiple of four.
int64_t padded_bytes(const Shape& shape, ElementType type) {
    const int64_t count = element_count(shape);
    int64_t most = count;
    for (const int64_t extent : shape) {
        if (extent > 1) most = std::max(most, count / extent * round_up(extent, 4));
    }
    return most * element_size(type);
}

bool can_bind(const Value& value, const kernels::Device& device) {
    if (!value.shape.is_fixed()) return true;
    const int64_t bytes = padded_bytes(value.shape, value.type);
    const int64_t texel_bytes = std::min(4 * element_size(value.type), 16);
    return bytes <= device.limits.block_bytes ||
           (device.tuning.texture_reads && bytes / texel_bytes <= device.limits.buffer_texels);
}

class Splitter : public ir::Rewriter {
public:
    Splitter(const ir::Program& program, const kernels::Device& device) : Rewriter(program), device_(device) {}

private:
    struct Piece {
        int64_t first;
        Value value;
    };

    Value rewritten(const ir::Definition& definition) override {
        if (const auto* product = definition.as<ir::Product>()) {
            if (std::optional<Value> split = split_product(definition, *product)) return *std::move(split);
        }
        if (const auto* map = definition.as<ir::Map>(); map != nullptr && !map->dequantises) {
            const Expr body = ir::rewrite(renumbered(map->body), [&](const Expr& leaf) {
                return leaf->op == ir::Op::Load ? split_lookup(leaf, definition.value.shape) : std::nullopt;
            });
            return builder_.add(definition.value.type, definition.value.shape, ir::Map{body});
        }
        return Rewriter::rewritten(definition);
    }

    /// Cuts a constant along an axis. Gives no pieces if it needs no cutting, or if that axis is too short to help.
    std::vector<Piece> pieces_of(const Value& whole, int axis) {
        const ir::PrimitivePtr primitive = builder_.program().definitions[whole.id].primitive;
        const ir::Dequantisation* dequantisation = primitive->dequantisation();
        const Value stored = dequantisation ? builder_.program().value(dequantisation->quantised) : whole;
        if (!builder_.is_constant(whole) || can_bind(stored, device_)) return {};
        Shape shape = whole.shape;
        shape[axis] = 4;
        const int64_t length = device_.limits.block_bytes / padded_bytes(shape, stored.type) * 4;

        std::vector<Piece> pieces;
        Shape starts(shape.size(), 0);
        for (int64_t& first = starts[axis]; length > 0 && first < whole.shape[axis]; first += length) {
            shape[axis] = std::min(length, int64_t{whole.shape[axis]} - first);
            Value piece = slice(builder_, stored, shape, starts, Shape(shape.size(), 1));
            if (dequantisation != nullptr) {
                Coords at = ir::coordinates(shape);
                at[axis] = at[axis] + first;
                piece =
                    builder_.dequantise(whole.type, {piece.id, substitute(dequantisation->zero, at),
                                                     substitute(dequantisation->scale, at), dequantisation->nibbles});
            }
            pieces.push_back({first, piece});
        }
        return pieces;
    }

    std::optional<Value> split_product(const ir::Definition& definition, const ir::Product& product) {
        if (const auto* conv = definition.as<ir::Conv>(); conv != nullptr && conv->geometry.groups > 1)
            return std::nullopt;
        const Value& left = values_[product.operands()[0]];
        const Value& weights = values_[product.operands()[1]];
        const int columns = product.columns(weights).axis;
        const int channels = product.channel_axis(definition.value);
        std::vector<Value> parts;
        for (const Piece& piece : pieces_of(weights, columns)) {
            ir::Sizes shape = definition.value.shape;
            shape[channels] = piece.value.shape[columns];
            parts.push_back(builder_.add(definition.value.type, shape,
                                         product.rebuilt(left.id, piece.value.id, product.exact_bound)));
        }
        return parts.empty() ? std::nullopt : std::optional(concat(builder_, parts, channels));
    }

    /// If the load's place depends on data, this replaces it with a chain of maps that each try one piece.
    std::optional<Expr> split_lookup(const Expr& lookup, const ir::Sizes& shape) {
        const Coords at(lookup->args.begin(), lookup->args.end());
        const auto computed = std::ranges::find_if(at, [](const ir::Index& i) { return !operands(i.expr()).empty(); });
        if (computed == at.end() || operands(lookup).size() == ir::kMaxOperands) return std::nullopt;
        const auto axis = static_cast<int>(computed - at.begin());
        const Value table = builder_.program().value(static_cast<ir::ValueId>(lookup->immediate.integer));
        std::optional<Expr> found;
        for (const Piece& piece : pieces_of(table, axis)) {
            Coords within = at;
            within[axis] = clamp(at[axis] - piece.first, 0, piece.value.shape[axis] - 1);
            const Expr element = load(piece.value, within);
            const Expr body = found ? select(at_least(at[axis], piece.first), element, *found) : element;
            found = load(builder_.add(table.type, shape, ir::Map{body}), ir::coordinates(shape));
        }
        return found;
    }

    const kernels::Device& device_;
};

}  // namespace

ir::Program split_weights(ir::Program program, const kernels::Device& device) {
    const auto is_too_large = [&](const ir::Definition& definition) { return !can_bind(definition.value, device); };
    if (std::ranges::none_of(program.definitions, is_too_large)) return program;
    return Splitter(program, device).run();
}

}  // namespace tp::compile
