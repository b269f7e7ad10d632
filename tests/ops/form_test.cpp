// Checks the form of lowered programs, on which the speed of their plans depends.
#include <algorithm>

#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using namespace std::string_literals;

const ir::Definition& last_definition(const ir::Program& program) {
    return program.definitions[program.outputs[0]];
}

int64_t count_nodes(const ir::Program& program, ir::Op op) {
    const std::vector<ir::Expr> nodes =
        ir::post_order({dynamic_cast<const ir::Map&>(*last_definition(program).primitive).body});
    return std::ranges::count_if(nodes, [&](const ir::Expr& node) { return node->op == op; });
}

}  // namespace

TEST_CASE("data movement is one view of the input") {
    const Array x = random_array({1, 8, 4, 4});
    for (const Single& single : std::vector<Single>{{21, "DepthToSpace", {x}, {{"blocksize", int64_t{2}}}},
                                                    {21, "SpaceToDepth", {x}, {{"blocksize", int64_t{2}}}},
                                                    {21, "Tile", {x, int64s({1, 2, 1, 3})}},
                                                    {21, "Gather", {x, int64s({-1, 5, 3})}, {{"axis", int64_t{1}}}},
                                                    {21, "Pad", {x, int64s({0, 0, -1, 0, 0, 0, 0, -1})}}}) {
        INFO(single.type);
        const ir::Program program = single.program();
        CHECK(last_definition(program).as<ir::View>() != nullptr);
        CHECK(operands(last_definition(program)) == program.inputs);
    }
}

TEST_CASE("resizing by whole numbers needs no table") {
    for (const char* transformation : {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"}) {
        const ir::Program program =
            Single{19,
                   "Resize",
                   {random_array({1, 1, 5, 7}), kOmitted, row({1, 1, 2, 3})},
                   {{"mode", "linear"s}, {"coordinate_transformation_mode", std::string(transformation)}}}
                .program();
        CHECK(operands(last_definition(program)) == program.inputs);
        CHECK(count_nodes(program, ir::Op::Load) == 4);
    }
}

TEST_CASE("a range of reflected rows reads little more than those rows") {
    const ir::Program program =
        Single{19, "Pad", {random_array({1000}), int64s({4, 4})}, {{"mode", "reflect"s}}}.program();
    for (const int64_t first : {0, 450, 908}) {
        const ir::Expr read = substitute(dynamic_cast<const ir::Map&>(*last_definition(program).primitive).body,
                                         {ir::coordinate(0, 100) + first});
        CHECK(read->args[0]->high - read->args[0]->low < 104);
    }
}

TEST_CASE("only values that decide a shape are read on the host") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {6});
    const TensorIndex bound = m.input("bound", {});
    const TensorIndex picks = m.input("picks", {2}, ElementType::Int64);
    const TensorIndex padded = m.op("Pad", {m.op("Clip", {x, bound}), m.ints({1, 1}), bound});
    const TensorIndex gathered = m.op("Gather", {padded, picks});
    const Model model = m.finish({m.op("Expand", {gathered, m.input("shape", {2}, ElementType::Int64)})});

    std::vector<ops::InputSpec> inputs{{{6}}, {Shape{}}, {{2}}, {{2}}};
    check_mentions(refusal([&] { ops::lower(model, inputs); }), "Expand 'Expand_3': a shape depends on");
    inputs[3].values = int64s({3, 1});
    const ir::Program program = ops::lower(model, inputs);
    CHECK(program.value(program.outputs[0]).shape == Shape{3, 2});
    CHECK(program.definitions[program.outputs[0]].source == 3);
    CHECK(program.definitions[program.outputs[0]].name == model.tensors[model.main().outputs[0]].name);
}

}  // namespace tp::test
