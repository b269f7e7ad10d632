// The operators of ai.onnx.ml that prepare features and look up labels.
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/ml/scores.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Makes a constant of an attribute that is a list of integers or of reals.
Value list(const Call& c, const std::string& name, ElementType type) {
    if (is_float(type)) return real_table(c, name, {std::ssize(c.reals(name))}, type);
    const Shape numbers = c.integers(name, {}, kMaxElements);
    return c.builder.constant(Array::from_integers(type, {std::ssize(numbers)}, numbers));
}

/// The same for an attribute with one number for all features, or one for each.
Value per_feature(const Call& c, const std::string& name, const Value& x) {
    Value numbers = list(c, name, x.type);
    require_broadcasts_to(quote(name), numbers, x.shape);
    return numbers;
}

/// Equality, under which a NaN matches a NaN.
Expr matches(const Expr& a, const Expr& b) {
    return is_float(a.type()) ? equal(a, b) | (unary(Op::IsNan, a) & unary(Op::IsNan, b)) : equal(a, b);
}

Value scaler(Call& c) {
    const Value x = converted(c.builder, c.numbers(0), Float32);
    return c.builder.elementwise({x, per_feature(c, "offset", x), per_feature(c, "scale", x)},
                                 [](const std::vector<Expr>& e) { return (e[0] - e[1]) * e[2]; });
}

Value normalizer(Call& c) {
    const Value x = converted(c.builder, c.numbers(0), Float32);
    require_rank(x, 1, 2);
    const std::string_view kind = c.text("norm", "MAX");
    const Value norm = ReducedAxes(c.builder, x.shape, {x.rank() - 1})
                           .reduce(kind == "MAX" ? Op::Max : Op::Add, [&](const Coords& at) {
                               return kind == "MAX" ? load(x, at) : (kind == "L1" ? abs : square)(load(x, at));
                           });
    return c.builder.elementwise({x, norm}, [&](const std::vector<Expr>& e) {
        return select(equal(e[1], 0), e[0], e[0] / (kind == "L2" ? sqrt(e[1]) : e[1]));
    });
}

Value binarizer(Call& c) {
    return each(c.builder, c.numbers(0),
                [&](const Expr& x) { return cast(less(c.real("threshold"), to_real(x)), x.type()); });
}

Value imputer(Call& c) {
    const Value& x = c.numbers(0);
    const bool reals = is_float(x.type);
    const Expr missing = reals ? ir::literal(x.type, c.real("replaced_value_float"))
                               : cast(literal(Int64, ir::Scalar{c.integer("replaced_value_int64")}), x.type);
    return c.builder.elementwise(
        {x, per_feature(c, reals ? "imputed_value_floats" : "imputed_value_int64s", x)},
        [&](const std::vector<Expr>& e) { return select(matches(e[0], missing), e[1], e[0]); });
}

Value one_hot_encoder(Call& c) {
    const Value& x = c.numbers(0);
    const Value categories = list(c, "cats_int64s", Int64);
    return c.builder.map(joined(x.shape, categories.shape), [&](const Coords& at) {
        return cast(equal(cast(load(x, part(at, 0, x.rank())), Int64), load(categories, {at.back()})), Float32);
    });
}

Value label_encoder(Call& c) {
    const auto side = [&](const std::string& name) {
        if (c.has(name + "_tensor"))
            return reshape(c.builder, c.tensor(name + "_tensor"), {c.tensor(name + "_tensor").count()});
        return c.has(name + "_floats") ? list(c, name + "_floats", Float32) : list(c, name + "_int64s", Int64);
    };
    const Value& x = c.input(0);
    const Value keys = side("keys");
    const Value values = side("values");
    require_same_type(x, keys);
    require_length("the list of values", values.count(), in_range("the number of keys", keys.count(), 1));
    Expr fallback = is_float(values.type)
                        ? ir::literal(values.type, c.real("default_float", -0.0))
                        : cast(literal(Int64, ir::Scalar{c.integer("default_int64", -1)}), values.type);
    if (c.has("default_tensor")) fallback = load(reshape(c.builder, c.tensor("default_tensor"), {}), {});
    const Value found = c.builder.reduce(Op::Max, x.shape, keys.shape, [&](const Coords& at, const Coords& over) {
        return choose(matches(load(x, at), load(keys, over)), over[0], -1).expr();
    });
    return each(c.builder, found, [&](const Expr& index) {
        return select(less(index, 0), fallback, load(values, {ir::to_index(index, 0, keys.count() - 1)}));
    });
}

Value array_feature_extractor(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 1);
    const Value indices = reshape(c.builder, c.indices(1), {c.input(1).count()});
    return c.apply("Gather", {x.rank() == 1 ? reshape(c.builder, x, {1, x.shape[0]}) : x, indices},
                   {{"axis", int64_t{-1}}});
}

/// Each input is cut, or filled with zeros, to its number of features.
Value feature_vectorizer(Call& c) {
    const Shape widths = c.integers("inputdimensions", {}, kMaxElements);
    require_length("'inputdimensions'", widths.size(), c.input_count());
    std::vector<Value> parts;
    for (const int64_t width : widths) {
        const Value& given = c.numbers(parts.size());
        require_rank(given, 1);
        const Value x = reshape(
            c.builder, given,
            given.rank() == 1 ? Sizes{1, given.count()} : Sizes{given.shape[0], element_count(part(given.shape, 1))});
        parts.push_back(c.builder.map({x.shape[0], in_range("a number of features", width, 0)}, [&](const Coords& at) {
            return select(at_least(at[1], x.shape[1]), ir::literal(Float32, 0.0), cast(load(x, at), Float32));
        }));
    }
    return concat(c.builder, parts, 1);
}

using namespace attr;

constexpr std::array kEncoding{integers("keys_int64s"),   reals("keys_floats"),   tensor("keys_tensor"),
                               integers("values_int64s"), reals("values_floats"), tensor("values_tensor"),
                               integer("default_int64"),  real("default_float"),  tensor("default_tensor"),
                               text("default_string")};

constexpr Row kRows[] = {
    {"Scaler", 1, 1, 1, scaler, {reals("offset").required(), reals("scale").required()}, kMachineLearning},
    {"Normalizer", 1, 1, 1, normalizer, {text("norm", "MAX|L1|L2")}, kMachineLearning},
    {"Binarizer", 1, 1, 1, binarizer, {real("threshold")}, kMachineLearning},
    {"Imputer",
     1,
     1,
     1,
     imputer,
     {reals("imputed_value_floats"), integers("imputed_value_int64s"), real("replaced_value_float"),
      integer("replaced_value_int64")},
     kMachineLearning},
    {"OneHotEncoder", 1, 1, 1, one_hot_encoder, {integers("cats_int64s").required(), flag("zeros")}, kMachineLearning},
    {"LabelEncoder", 2, 1, 1, label_encoder, {}, kMachineLearning, kEncoding},
    {"ArrayFeatureExtractor", 1, 2, 1, array_feature_extractor, {}, kMachineLearning},
    {"FeatureVectorizer",
     1,
     {1, kUnlimited},
     1,
     feature_vectorizer,
     {integers("inputdimensions").required()},
     kMachineLearning},
};

}  // namespace

Family features_family() {
    return {"Features, of classical machine learning", kRows};
}

}  // namespace tp::ops
