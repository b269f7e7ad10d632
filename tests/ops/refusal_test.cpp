#include <algorithm>
#include <set>

#include "runtime/ops/support.hpp"
#include "runtime/ops/table.hpp"
#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using namespace std::string_literals;

void check_refused(const Single& single, const std::string& part) {
    const std::string message = refusal([&] { single.result(); });
    check_mentions(message, single.type + " '" + single.type + "_0'");
    check_mentions(message, part);
}

/// Makes a value of the attribute's kind from `number`, if that kind can be made from a number.
std::optional<AttributeValue> attribute_from(const ops::AttributeRule& rule, int64_t number, size_t length) {
    using Kind = ops::AttributeRule::Kind;
    if (rule.kind == Kind::Integer || rule.kind == Kind::ElementType) return number;
    if (rule.kind == Kind::Integers) return Shape(length, number);
    if (rule.kind == Kind::Real) return static_cast<float>(number);
    if (rule.kind == Kind::Reals) return std::vector<float>(length, static_cast<float>(number));
    if (rule.kind != Kind::Text) return std::nullopt;
    std::string_view rest = rule.choices;
    for (size_t i = 0; i < length; ++i) rest.remove_prefix(rest.find('|') + 1);
    return std::string(rest.substr(0, rest.find('|')));
}

/// Returns an operator whose inputs and attributes fit its row of the table, but are otherwise random.
Single arbitrary(const ops::Row& row, std::mt19937& random) {
    using enum ElementType;
    const auto one_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
    const Shape numbers{0, 1, 1, 1, 2, 2, 3, -1, -2, kMaxElements, INT32_MAX, INT64_MAX, INT64_MIN};
    const auto count = [&](ops::Count allowed) {
        return allowed.least + random() % (std::min(allowed.most, allowed.least + 5) - allowed.least + 1);
    };
    Single single{one_of(Shape{row.since, std::max(row.since, 13), ops::kNewestOpset}), std::string(row.type)};
    single.outputs = std::max<size_t>(count(row.outputs), 1);
    const size_t rank = random() % 5;
    // Operators with many inputs accept few combinations, so some attempts give all inputs the same shape and small
    // values.
    const Shape common(rank, one_of(Shape{0, 1, 1, 2}));
    const bool alike = random() % 2 == 0;
    for (size_t i = std::max<size_t>(count(row.inputs), 1); i > 0; --i) {
        const bool is_list = !single.inputs.empty() && random() % 2 == 0;
        Shape shape(is_list ? 1 : rank);
        for (int64_t& extent : shape) extent = is_list ? rank * (random() % 3) : one_of(Shape{0, 1, 2, 2, 2, 4});
        if (alike) shape = common;
        Shape values(element_count(shape));
        for (int64_t& value : values) value = alike ? one_of(Shape{0, 1}) : one_of(numbers);
        const ElementType type = one_of(std::array{Float32, Float32, is_list ? Int64 : Float32, Int64, Float16, Bool});
        single.inputs.push_back(Array::from_integers(type, shape, values));
    }
    for (const ops::AttributeRule& rule : row.attributes) {
        if (rule.name.empty() || single.opset < rule.first || single.opset > rule.last) continue;
        if (!rule.is_required && random() % 3 != 0) continue;
        const int64_t number = one_of(numbers);
        if (const auto value = attribute_from(rule, number, random() % 5)) {
            single.attributes.push_back({std::string(rule.name), *value});
        }
    }
    return single;
}

}  // namespace

TEST_CASE("one report lists everything that is unsupported, with the nodes' names") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {-1});
    m.input("words", {1}, static_cast<ElementType>(8));
    m.op("Teleport\n", {x});
    m.op("Teleport\n", {x});
    m.op("Relu", {x}, {{"colour", 1.0F}});
    m.op("Pad", {x, m.ints({1, 1})}, {{"mode", "mirror"s}});
    m.op("Cast", {x}, {{"to", int64_t{17}}});
    m.op("Elu", {x}, {{"alpha", int64_t{1}}});
    m.op("Concat", {x});
    m.op("Add", {x});
    m.op("Add", {m.omitted(), x});
    m.op("Relu", {x});
    Model model = m.finish({m.op("Relu", {x})});
    model.graphs[0].operators[9].domain = "com.example";
    model.graphs[0].operators[10].version = ops::kNewestOpset + 1;

    CHECK(ops::find_unsupported(model).size() == 12);
    const std::string report = refusal([&] { ops::require_supported(model); });
    CHECK(std::ranges::count(report, '\n') == 11);
    for (const char* part : {"'words' has the element type string", "_0', Teleport", "'colour'", "'Relu_2'",
                             "'mirror', but only constant|reflect|edge|wrap", "float8e4m3fn", "'alpha' must be a float",
                             "'axis' is missing", "1 input(s), but takes 2", "input 0 is omitted",
                             "--custom-op com.example:Relu", "is newer than the newest supported"}) {
        check_mentions(report, part);
    }
}

TEST_CASE("the report looks inside subgraphs") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {}, ElementType::Bool);
    Model model = m.finish({m.op("If", {x})});
    model.graphs[0].operators[0].attributes = {{"then_branch", GraphRef{1}}};
    model.graphs.push_back({"then", {}, {x}, {{"inner", "Teleport", "", 21}}});
    const std::string report = refusal([&] { ops::require_supported(model); });
    check_mentions(report, "If 'If_0'");
    check_mentions(report, "Teleport 'inner'");
}

TEST_CASE("a form from another opset is refused, not ignored") {
    const Array x = random_array({1, 2});
    check_refused({13, "Squeeze", {x}, {{"axes", Shape{0}}}}, "'axes' is not supported in opset 13");
    check_refused({11, "Squeeze", {x, int64s({0})}}, "exists from opset 13");
    check_refused({6, "Clip", {x, kOmitted, floats({}, {0})}}, "exists from opset 11");
    check_refused({4, "Reshape", {x}}, "opset 4 is too old");
    check_refused({13, "Dropout", {x, kOmitted, Array::from_integers(ElementType::Bool, {}, {1})}}, "training mode");
}

TEST_CASE("shapes, types and values that do not fit are refused with the operator's name") {
    const Array x = random_array({1, 2, 4, 4});
    const Array weights = random_array({3, 2, 3, 3});
    check_refused({21, "Add", {x, random_array({3})}}, "1x2x4x4 and 3 do not broadcast");
    check_refused({21, "Add", {x, int64s({1})}}, "float32 and int64");
    check_refused({21, "Sigmoid", {int64s({1})}}, "'x' is int64");
    check_refused({21, "Conv", {x, random_array({3, 1, 3, 3})}}, "does not fit weights");
    check_refused({21, "Conv", {x, random_array({3, 2, 5, 5})}}, "window spans 5");
    check_refused({21, "Conv", {x, weights, row({1})}}, "the bias has the shape 1, but must have 3");
    check_refused({21, "Conv", {x, weights}, {{"strides", Shape{0, 1}}}}, "'strides' is 0");
    check_refused({21, "Conv", {x, weights}, {{"pads", Shape{1, 1}}}}, "'pads' has 2 value(s), but needs 4");
    check_refused({21, "Reshape", {x, int64s({-1, 5})}}, "cannot be reshaped to -1x5");
    check_refused({21, "Reshape", {x, int64s({INT64_MAX, 2})}}, "past the limit");
    check_refused({21, "Unsqueeze", {x, int64s({0, 1, 2, 3, 4})}}, "9 axes, past the limit of 8");
    check_refused({21, "Softmax", {x}, {{"axis", int64_t{4}}}}, "no axis 4");
    check_refused({21, "Unsqueeze", {x, int64s({1, 1})}}, "listed twice");
    check_refused({21, "Gather", {x, int64s({1})}}, "an index is 1, but must be from -1 to 0");
    check_refused({21, "Split", {row({1, 2, 3}), int64s({1, 1})}, {}, 2}, "add up to 2");
    check_refused({21, "Resize", {x, kOmitted, row({1, 1, NAN, 2})}}, "scale of axis 2");
    check_refused({21, "Resize", {row({1, 2}), kOmitted, kOmitted, int64s({kMaxElements - 1})}}, "needs a table");
    check_refused({21, "Range", {floats({}, {0}), floats({}, {1}), floats({}, {0})}}, "delta is 0");
}

TEST_CASE("a shape that would take the CPU too long is refused") {
    ModelBuilder m;
    const TensorIndex huge = m.op("Expand", {m.ints({1}), m.ints({kMaxElements})});
    const Model model = m.finish({m.op("ConstantOfShape", {m.op("ReduceMax", {huge})})});
    check_mentions(refusal([&] { ops::lower(model, {}); }), "store them in the model as a constant");
}

TEST_CASE("no two rows claim one operator and opset") {
    std::set<std::tuple<std::string_view, std::string_view, int>> seen;
    for (const ops::Family& family : ops::families()) {
        for (const ops::Row& entry : family.rows) CHECK(seen.emplace(entry.domain, entry.type, entry.since).second);
    }
}

TEST_CASE("arbitrary operands give a result of the lowered shape or a refusal") {
    std::mt19937 random(1);
    for (const ops::Family& family : ops::families()) {
        // These families need subgraphs, or weights and scales of shapes that random choices seldom give.
        const bool is_picky =
            family.name == "Control flow" || family.name == "Recurrence" || !family.rows[0].domain.empty();
        int results = 0;
        for (const ops::Row& entry : family.rows) {
            INFO(std::string(entry.type));
            // A small family that accepts few operands gets more attempts, so that the outcome does not depend on the
            // seed.
            for (int attempt = 0; attempt < (results > 0 || is_picky ? 400 : 8000); ++attempt) {
                const Single single = arbitrary(entry, random);
                Model model = single.model();
                model.graphs[0].operators[0].domain = entry.domain;
                refusal([&] {
                    const ir::Program program =
                        ops::lower(model, {{single.inputs[0].shape, single.inputs[0]}}, ops::Decisions::OnCpu);
                    const auto is_large = [](const ir::Definition& definition) {
                        const auto* reduce = definition.as<ir::Reduce>();
                        return definition.value.count().capacity() > 4096 ||
                               (reduce && element_count(reduce->extents).capacity() > 4096);
                    };
                    if (std::ranges::any_of(program.definitions, is_large)) return;
                    ir::Evaluator evaluator(program);
                    for (const ir::ValueId id : program.outputs) {
                        const ir::Value& value = program.value(id);
                        CHECK(std::ssize(evaluator.evaluate(id).bytes) == value.count() * element_size(value.type));
                    }
                    ++results;
                });
            }
        }
        CHECK_MESSAGE((results > 0 || is_picky), std::string(family.name));
    }
}

}  // namespace tp::test
