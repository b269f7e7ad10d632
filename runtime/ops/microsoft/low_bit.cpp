// ONNX Runtime's operators on weights that are quantised in blocks, and packed several to a byte.
#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Gives each value of `bits` bits a byte of its own, which lengthens the last axis. The lowest bits come first.
Value unpacked(const Call& c, const Value& bytes, int64_t bits) {
    require_same_type({0, Uint8}, bytes);
    require_rank(bytes, 1);
    const int64_t per_byte = 8 / bits;
    if (per_byte == 1) return bytes;
    const int last = bytes.rank() - 1;
    const Sizes shape = spliced(bytes.shape, last, {bytes.shape[last] * per_byte});
    const int mask = (1 << bits) - 1;
    if (!c.builder.is_constant(bytes) || !c.builder.is_cheap(bytes)) {
        return c.builder.map(shape, [&](const Coords& at) {
            const Expr byte = load(bytes, spliced(at, last, {at[last] / per_byte}));
            return binary(Op::ShiftRight, byte, cast((at[last] % per_byte * bits).expr(), Uint8)) & mask;
        });
    }
    // A plain loop is many times quicker than folding that expression, and these are most of a language model's bytes.
    ir::Evaluator evaluator(c.builder.program());
    const ir::Deferred packed = defer(c.builder.program(), bytes.id, evaluator);
    const auto compute = [source = packed.compute, extents = Shape(shape), per_byte, bits, mask] {
        const Array array = source();
        std::vector<std::byte> values(array.bytes.size() * per_byte);
        for (std::byte* next = values.data(); const std::byte byte : array.bytes.span()) {
            for (int64_t shift = 0; shift < 8; shift += bits) *next++ = byte >> shift & static_cast<std::byte>(mask);
        }
        return Array{Uint8, extents, Bytes(std::move(values))};
    };
    return c.builder.add(Uint8, shape,
                         ir::Deferred{compute, digest_of(std::as_bytes(std::span(&bits, 1)), packed.elements)});
}

/// Reads the input `i`, whose bytes hold `rows` equally long rows of packed values. Returns the first `columns` values
/// of each row, transposed to the shape [columns, rows].
Value columns_of(const Call& c, size_t i, int64_t rows, int64_t columns) {
    const Value all = unpacked(c, c.input(i), c.integer("bits", 4));
    const int64_t length = all.count() / rows;
    if (c.input(i).count() % rows != 0 || length < columns) {
        fail(Fault::Shape, "its input {} has the shape {}, but must hold {} rows of {} values", i,
             to_string(c.input(i).shape), rows, columns);
    }
    return strided(c.builder, all, {columns, rows}, 0, {1, length});
}

Expr middle_of(int64_t bits) {
    return ir::literal(Float32, static_cast<double>(1 << (bits - 1)));
}

Value matmul_n_bits(Call& c) {
    const Value& a = c.floats(0);
    const int64_t depth = in_range("'K'", c.integer("K"), 1);
    const int64_t columns = in_range("'N'", c.integer("N"), 1);
    const int64_t block = in_range("'block_size'", c.integer("block_size"), 1);
    const int64_t blocks = ceil_div(depth, block);
    const int64_t bits = c.integer("bits", 4);
    const auto by_block = [&](const Value& table) {
        return transpose(c.builder, reshape(c.builder, table, {columns, blocks}), {1, 0});
    };
    const Coords at = ir::coordinates({depth, columns});
    Index group = at[0] / block;
    if (c.has_input(4)) {
        require_rank(c.indices(4), 1, 1);
        in_range("the length of 'g_idx'", c.input(4).shape[0], depth);
        group = ir::to_index(load(c.input(4), {at[0]}), 0, blocks - 1);
    }
    const auto element = [&](const Value& table) { return load(table, {group, at[1]}); };
    Expr zero = middle_of(bits);
    if (c.has_input(3))
        zero = element(is_float(c.input(3).type) ? by_block(c.input(3)) : columns_of(c, 3, columns, blocks));
    const Expr scale = element(by_block(c.floats(2)));
    Value y = matrix_product(c.builder, a,
                             dequantised(c.builder, columns_of(c, 1, columns, depth), zero, scale, a.type, bits < 8));
    if (!c.has_input(5)) return y;
    require_shape("the bias", c.input(5), {columns});
    return c.apply("Add", {y, c.input(5)});
}

/// The values that the 16 codes stand for. FP4 has a sign, two bits of exponent and one of mantissa. NF4's are
/// quantiles of the normal distribution, as the QLoRA paper (Dettmers and others, 2023) lists them.
std::vector<double> code_values(bool normal) {
    if (normal) {
        return {-1,
                -0.6961928009986877,
                -0.5250730514526367,
                -0.39491748809814453,
                -0.28444138169288635,
                -0.18477343022823334,
                -0.09105003625154495,
                0,
                0.07958029955625534,
                0.16093020141124725,
                0.24611230194568634,
                0.33791524171829224,
                0.44070982933044434,
                0.5626170039176941,
                0.7229568362236023,
                1};
    }
    std::vector<double> values;
    for (const double sign : {1, -1}) {
        for (const double twelfths : {0.0, 0.0625, 8.0, 12.0, 4.0, 6.0, 2.0, 3.0})
            values.push_back(sign * twelfths / 12);
    }
    return values;
}

/// The weights are [N, K] as one list, in blocks that may span rows. The upper half of a byte comes first.
Value matmul_bnb4(Call& c) {
    const Value& a = c.floats(0);
    const Shape shape{in_range("'N'", c.integer("N"), 1), in_range("'K'", c.integer("K"), 1)};
    const int64_t block = in_range("'block_size'", c.integer("block_size"), 1);
    const Value codes = unpacked(c, reshape(c.builder, c.input(1), {ceil_div(element_count(shape), 2)}), 4);
    const Value largest = reshape(c.builder, c.floats(2), {ceil_div(element_count(shape), block)});
    const Value table = c.builder.constant(Array::from_doubles(largest.type, {16}, code_values(c.flag("quant_type"))));
    const Value weights = c.builder.map(shape, [&](const Coords& at) {
        const Index place = flatten(at, shape);
        const Expr code = load(codes, {place / 2 * 2 + 1 - place % 2});
        return cast(load(table, {ir::to_index(code, 0, 15)}) * load(largest, {place / block}), a.type);
    });
    return matrix_product(c.builder, a, c.flag("transB", true) ? transpose(c.builder, weights, {1, 0}) : weights);
}

Value gather_block_quantized(Call& c) {
    const bool nibbles = c.holds_nibbles(0);
    const int64_t bits = nibbles ? 4 : c.integer("bits", 4);
    const auto values = [&](size_t i) { return nibbles ? c.input(i) : unpacked(c, c.input(i), bits); };
    const Value data = values(0);
    const int axis = normalise_axis(c.integer("quantize_axis", 1), data.rank());
    const int gathered = normalise_axis(c.integer("gather_axis"), data.rank());
    const int64_t block = in_range("'block_size'", c.integer("block_size", 128), 1);
    const Value& scales = c.floats(2);
    require_shape("the tensor of scales", scales, spliced(data.shape, axis, {ceil_div(data.shape[axis], block)}));
    Coords entry = ir::coordinates(data.shape);
    entry[axis] = entry[axis] / block;
    Expr zero = nibbles ? ir::literal(Float32, 0.0) : middle_of(bits);
    if (c.has_input(3)) {
        const Value points = values(3);
        require_shape("the tensor of zero points, unpacked,", points,
                      spliced(scales.shape, data.rank() - 1, {round_up(scales.shape.back(), nibbles ? 1 : 8 / bits)}));
        zero = load(points, entry);
    }
    // An index that is out of range gives zeros.
    const Value& indices = c.indices(1);
    const Size rows = in_range("the length of the gathered axis", data.shape[gathered], 1);
    const Value within = each(c.builder, indices, [&](const Expr& index) { return position(index, rows).expr(); });
    const Value table = dequantised(c.builder, data, zero, load(scales, entry), scales.type, bits < 8);
    const Value y = c.apply("Gather", {table, within}, {{"axis", int64_t{gathered}}});
    return c.builder.map(y.shape, [&](const Coords& at) {
        const Index index = ir::to_index(load(indices, part(at, gathered, gathered + indices.rank())), -rows - 1, rows);
        return select(inside(index, -rows, rows), load(y, at), ir::literal(y.type, 0.0));
    });
}

using namespace attr;

constexpr AttributeRule kDepth = integer("K").required();
constexpr AttributeRule kColumns = integer("N").required();
constexpr AttributeRule kBlock = integer("block_size");
constexpr AttributeRule kBits = integer("bits", "2|4|8");

constexpr Row kRows[] = {
    {"MatMulNBits",
     1,
     {3, 6},
     1,
     matmul_n_bits,
     {kDepth, kColumns, kBits, kBlock.required(), integer("accuracy_level"), integer("weight_prepacked", "0")},
     kMicrosoft},
    {"MatMulBnb4",
     1,
     3,
     1,
     matmul_bnb4,
     {kDepth, kColumns, kBlock.required(), flag("quant_type").required(), flag("transB"), flag("training_mode")},
     kMicrosoft},
    {"GatherBlockQuantized",
     1,
     {3, 4},
     1,
     gather_block_quantized,
     {kBits, kBlock, integer("gather_axis"), integer("quantize_axis")},
     kMicrosoft},
};

}  // namespace

Family low_bit_family() {
    return {"Weights in blocks, of ONNX Runtime", kRows};
}

}  // namespace tp::ops
