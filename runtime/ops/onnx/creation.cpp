// Operators that make a tensor from attributes or from shapes.
#include <algorithm>
#include <cmath>

#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

Value integer_list(Call& c, const Sizes& values) {
    return c.builder.sizes({std::ssize(values)}, values);
}

Value integer_scalar(Call& c, const Size& value) {
    return c.builder.sizes({}, {value});
}

Value constant(Call& c) {
    int given = 0;
    for (const char* name : {"value", "sparse_value", "value_int", "value_ints", "value_float", "value_floats"})
        given += c.has(name);
    if (given != 1) fail(Fault::BadModel, "it has {} attributes that give its value, but needs exactly one", given);
    if (c.has("value")) return c.tensor("value");
    // The importer has already made the sparse tensor dense.
    if (c.has("sparse_value")) return c.tensor("sparse_value");
    if (c.has("value_int")) return integer_scalar(c, c.integer("value_int"));
    if (c.has("value_ints")) return integer_list(c, c.integers("value_ints", {}, kMaxElements));
    if (c.has("value_float")) return c.builder.constant(Array::from_doubles(Float32, {}, {c.real("value_float")}));
    const std::vector<double> values = c.reals("value_floats");
    return c.builder.constant(Array::from_doubles(Float32, {std::ssize(values)}, values));
}

Value constant_of_shape(Call& c) {
    const Sizes shape = c.host_sizes(0);
    if (!c.has("value")) return c.builder.zeros(Float32, shape);
    return expand(c.builder, reshape(c.builder, c.tensor("value"), {}), shape);
}

Value shape_of(Call& c) {
    const int64_t rank = c.input(0).rank();
    const auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
    const int64_t start = bound(c.integer("start"));
    return integer_list(c, part(c.input(0).shape, start, std::max(start, bound(c.integer("end", rank)))));
}

Value size_of(Call& c) {
    return integer_scalar(c, c.input(0).count());
}

/// Returns the length of an integer Range. It is exact for all int64 arguments, and saturates at INT64_MAX.
int64_t steps_between(int64_t start, int64_t limit, int64_t delta) {
    if (delta > 0 ? limit <= start : limit >= start) return 0;
    const auto difference = [&](uint64_t from, uint64_t to) { return delta > 0 ? to - from : from - to; };
    return std::min<uint64_t>((difference(start, limit) - 1) / difference(0, delta), INT64_MAX - 1) + 1;
}

Size range_length(const Call& c) {
    const Array delta = c.host(2);
    if (delta.real(0) == 0) fail(Fault::Shape, "its delta is 0, so the range has no end");
    const bool is_whole = delta.real(0) == std::floor(delta.real(0)) && std::abs(delta.real(0)) <= kMaxElements;
    const auto end = [&](size_t i) { return c.walker().whole_size(c.input(i)); };
    if (const std::optional<Size> start = is_whole ? end(0) : std::nullopt, limit = start ? end(1) : std::nullopt;
        limit) {
        const auto step = static_cast<int64_t>(delta.real(0));
        const Size distance = step > 0 ? *limit - *start : *start - *limit;
        return distance >= 0 ? ceil_div(distance, std::abs(step)) : Size(0);
    }
    const Array start = c.host(0);
    const Array limit = c.host(1);
    const int64_t count = is_float(delta.type)
                              ? saturate_to_int64(std::ceil((limit.real(0) - start.real(0)) / delta.real(0)))
                              : steps_between(start.integer(0), limit.integer(0), delta.integer(0));
    return std::max<int64_t>(count, 0);
}

Value range(Call& c) {
    const std::vector<Value> inputs = c.inputs();
    const ElementType type = c.numbers(0).type;
    const Expr first = c.scalar(0);
    const Expr step = c.scalar(2);
    require_length("the limit", inputs[1].count(), 1);
    const ElementType working = is_float(type) ? real_type(type) : type;
    return c.builder.map({range_length(c)}, [&](const Coords& at) {
        return cast(cast(first, working) + cast(at[0].expr(), working) * cast(step, working), type);
    });
}

Value eye_like(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 2, 2);
    const ElementType type = c.type("dtype", x.type);
    const int64_t diagonal = std::clamp(c.integer("k"), -kMaxElements, kMaxElements);
    return c.builder.map(x.shape,
                         [&](const Coords& at) { return cast(inside(at[1] - at[0], diagonal, diagonal + 1), type); });
}

constexpr Row kRows[] = {
    {"Constant",
     1,
     0,
     1,
     constant,
     {attr::tensor("value"), attr::tensor("sparse_value").from(11), attr::integer("value_int").from(12),
      attr::integers("value_ints").from(12), attr::real("value_float").from(12), attr::reals("value_floats").from(12)}},
    {"ConstantOfShape", 9, 1, 1, constant_of_shape, {attr::tensor("value")}},
    {"Shape", 1, 1, 1, shape_of, {attr::integer("start").from(15), attr::integer("end").from(15)}},
    {"Size", 1, 1, 1, size_of},
    {"Range", 11, 3, 1, range, {attr::integer("stash_type", "1").from(27)}},
    {"EyeLike", 9, 1, 1, eye_like, {attr::element_type("dtype"), attr::integer("k")}},
};

}  // namespace

Family creation_family() {
    return {"Creation", kRows};
}

}  // namespace tp::ops
