#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/ir/expressions/index.hpp"
#include "runtime/model/array.hpp"

// A model for concrete shapes, as a list of primitives that each define one value.
namespace tp {
struct CustomOperator;
struct CustomSignature;
}  // namespace tp

namespace tp::ir {

using ValueId = uint32_t;

/// A logical tensor. Where and how it is stored is the planner's business.
struct Value {
    ValueId id = 0;
    ElementType type = ElementType::Float32;
    Shape shape;

    int rank() const { return static_cast<int>(shape.size()); }
    int64_t count() const { return element_count(shape); }
};

/// One element. Coordinates out of range give an unspecified element of the same tensor.
Expr load(const Value& value, const Coords& coords);

/// The element that NumPy's broadcasting pairs with `coords`, which may have more axes than the value.
Expr load_broadcast(const Value& value, const Coords& coords);

struct Input {
    /// Known on the host too, if the caller gave it.
    std::optional<Array> values;
    /// Lowering read `values`, so the program holds only for them.
    bool consulted = false;
};

struct Constant {
    Array values;
};

/// For each position r in `size`, the target's element at target_offset + r . target_strides is the source's at
/// source_offset + r . source_strides. Positions are row-major. Each target stride divides the one before it, so the
/// target is a box in some reshaping of the result; source strides are free, and may be zero or negative.
struct Region {
    ValueId source = 0;
    Shape size;
    int64_t source_offset = 0;
    Shape source_strides;
    int64_t target_offset = 0;
    Shape target_strides;
};

/// Data movement. Regions do not overlap, and elements outside them all are zero.
struct View {
    std::vector<Region> regions;
};

/// Says that a map's elements are (level - zero) * scale, where the levels are of a narrower type and have the map's
/// shape. Such a map is never stored: its readers widen in registers.
struct Dequantisation {
    ValueId quantised = 0;
    /// Of the map's coordinates. Both are int32 if the map is, and else float32.
    Expr zero;
    Expr scale;
    /// The levels are 8-bit integers that fit four bits.
    bool nibbles = false;
};

/// Each element is `body`, whose variables are its coordinates.
struct Map {
    Expr body;
    std::optional<Dequantisation> dequantisation;
};

/// Each element combines `body` over all of `extents`. The variables are the element's coordinates, then one for each
/// extent. `op` is Add, Mul, Min or Max.
struct Reduce {
    Op op = Op::Add;
    Shape extents;
    Expr body;
};

/// `a` is [batch..., M, K]. `b` is [K, N], or has the same batch axes.
struct MatMul {
    ValueId a = 0;
    ValueId b = 0;
};

/// One entry for each spatial axis. Padding at the far end follows from the result's shape.
struct ConvGeometry {
    Shape strides;
    Shape dilations;
    Shape pads_begin;
    int64_t groups = 1;
    bool transposed = false;
};

/// `input` is [N, C, spatial...]. `weights` is [M, C / groups, kernel...], or [C, M / groups, kernel...] if transposed.
struct Conv {
    ValueId input = 0;
    ValueId weights = 0;
    ConvGeometry geometry;
    /// If the elements are whole numbers whose sums must be exact: a bound on the size of those. Otherwise 0.
    int64_t exact_bound = 0;
};

/// One end of Winograd's F(4x4, 3x3), which only the planner makes. An image [N, C, H, W] is covered by `rows` by
/// `columns` tiles, each of which has 36 terms for each channel: [1, 36 * C, tiles].
struct Winograd {
    static constexpr int64_t kTile = 4;
    static constexpr int64_t kPatch = 6;
    static constexpr int64_t kDomainSize = kPatch * kPatch;

    ValueId source = 0;
    /// From an image's overlapping patches to terms; otherwise from terms to the result's tiles.
    bool to_domain = false;
    int64_t rows = 0;
    int64_t columns = 0;
    int64_t pad_top = 0;
    int64_t pad_left = 0;
};

/// One output of a host's operator. Only its GLSL can compute it, so it is never constant, folded or fused.
struct Custom {
    std::shared_ptr<const CustomOperator> op;
    std::shared_ptr<const CustomSignature> signature;
    /// Those of the signature's inputs that are not omitted.
    std::vector<ValueId> inputs;
    size_t output = 0;
};

/// Greedy suppression of overlapping boxes. `boxes` is [batches, n, 4], the least corner first. `scores` is
/// [batches, classes, n], and NaN for a box that is no candidate. `overlap` is the one ratio of intersection to union
/// that a box may not exceed. All are float32. The result is int32, with a row for each batch and class: how many boxes
/// were picked, the picks from the best down, and then working space.
struct Suppress {
    static constexpr int64_t kStateWords = 4;

    ValueId boxes = 0;
    ValueId scores = 0;
    ValueId overlap = 0;
    int64_t most = 0;

    int64_t row_length(int64_t candidates) const { return 1 + most + kStateWords + candidates; }
};

using Primitive = std::variant<Input, Constant, View, Map, Reduce, MatMul, Conv, Winograd, Suppress, Custom>;

/// The GPU decides one extent of a value. The shape holds a bound for it, and what lies past the count is unspecified.
struct Counted {
    int axis = 0;
    /// An int32 scalar.
    ValueId count = 0;

    bool operator==(const Counted&) const = default;
};

constexpr int kNoOperator = -1;

struct Definition {
    Value value;
    Primitive primitive;
    /// The main graph's operator that it came from.
    int source = kNoOperator;
    /// The model's name for the value, if it has one.
    std::string name;
    std::optional<Counted> counted;
};

struct Program {
    /// Indexed by ValueId; each follows those it reads.
    std::vector<Definition> definitions;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    const Value& value(ValueId id) const { return definitions[id].value; }
};

/// The values read, each once.
std::vector<ValueId> operands(const Expr& expr);
std::vector<ValueId> operands(const Primitive& primitive);

/// Null unless the definition is a map that widens.
const Dequantisation* dequantisation_of(const Definition& definition);

/// For each value, whether one of `roots` is it or depends on it.
std::vector<bool> needed_by(const Program& program, const std::vector<ValueId>& roots);

/// The value that a reduction starts from.
Expr identity(Op op, ElementType type);

/// Of convolutions and matrix products, by the direct algorithm. The total saturates.
int64_t multiply_adds(const Program& program, const Definition& definition);
int64_t multiply_adds(const Program& program);

}  // namespace tp::ir
