// Tests what follows a detector when nothing is in view: loops with no iterations, and the empty tensors that they
// give.
#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;

std::string integer(const char* name, int64_t number) {
    return fmt::format("attribute {{ name: '{}' type: INT i: {} }} ", name, number);
}

std::string constant(const char* name, const char* dimensions, const char* numbers) {
    return fmt::format("initializer {{ name: '{}' data_type: 7 dims: [{}] int64_data: [{}] }} ", name, dimensions,
                       numbers);
}

/// Returns a model that keeps the boxes whose flag is set, followed by `rest`. The tensor "counted" has their number
/// from a shape, and "summed" has it from a sum on the GPU.
Model detector(const std::string& rest) {
    return read_text(value("input", "boxes", "3 2") + value("input", "flags", "3", Bool) + constant("zero", "", "0") +
                     constant("front", "1", "0") + constant("one", "1", "1") +
                     node("Compress", {"boxes", "flags"}, "kept", integer("axis", 0)) +
                     node("Shape", {"kept"}, "extents") + node("Gather", {"extents", "zero"}, "counted") +
                     node("Cast", {"flags"}, "ones", integer("to", 7)) +
                     node("ReduceSum", {"ones"}, "summed", integer("keepdims", 0)) +
                     node("Greater", {"summed", "zero"}, "any") + rest + output("y"));
}

/// Returns a Loop that stacks the "item" of `body`, and declares no types or shapes. Names end in `tag`, so that loops
/// can nest.
std::string stack(const std::vector<std::string>& inputs, const std::string& result, const std::string& body,
                  const std::string& tag = "") {
    return node(
        "Loop", inputs, result,
        subgraph("body", input("i" + tag) + input("go" + tag) + body + output("go" + tag) + output("item" + tag)));
}

/// Checks frames with two boxes in view, then none, then two again, on both the GPU and the CPU.
void check_frames(const Rig& rig, const std::string& graph, const Array& with_two, const Array& with_none) {
    INFO(graph);
    const Model model = detector(graph);
    tensorpass::Instance instance = rig.instantiate(model);
    for (const int64_t seen : {1, 0, 1}) {
        const std::vector<Array> inputs{floats({3, 2}, {1, 2, 3, 4, 5, 6}),
                                        Array::from_integers(Bool, {3}, {seen, 0, seen})};
        const Array& expected = seen == 1 ? with_two : with_none;
        for (const Array& actual : {run(instance, model, inputs)[0], evaluate(model, inputs)[0]}) {
            CHECK(actual.type == expected.type);
            CHECK(actual.shape == expected.shape);
            CHECK(actual.reals() == expected.reals());
        }
    }
}

const Array kTwo = floats({2, 2}, {1, 2, 5, 6});
const Array kNone = floats({0, 2}, {});
const std::string kPick = node("Gather", {"kept", "i"}, "item");

TEST_CASE("a loop with no iterations gives empty scan outputs, whatever stops it") {
    const Rig rig;
    check_frames(rig, stack({"counted"}, "y", kPick), kTwo, kNone);
    check_frames(rig, stack({"summed"}, "y", kPick), kTwo, kNone);
    check_frames(rig, constant("two", "", "2") + stack({"two", "any"}, "y", kPick), kTwo, kNone);
    check_frames(rig, node("Sub", {"summed", "one"}, "fewer") + stack({"fewer"}, "y", kPick), floats({1, 2}, {1, 2}),
                 kNone);
}

TEST_CASE("scan outputs of an empty loop have the shapes that an iteration would give") {
    const Rig rig;
    const std::string slice = node("Unsqueeze", {"i", "front"}, "from") + node("Add", {"from", "one"}, "to") +
                              node("Slice", {"kept", "from", "to"}, "part") +
                              node("Squeeze", {"part", "front"}, "item");
    check_frames(rig, stack({"summed"}, "y", slice), kTwo, kNone);

    check_frames(rig, stack({"summed"}, "y", stack({"counted"}, "item", node("Gather", {"kept", "i2"}, "item2"), "2")),
                 floats({2, 2, 2}, {1, 2, 5, 6, 1, 2, 5, 6}), floats({0, 0, 2}, {}));
    check_frames(rig,
                 stack({"summed"}, "y", node("Gather", {"kept", "i"}, "box") + node("Sub", {"kept", "box"}, "item")),
                 floats({2, 2, 2}, {0, 0, 4, 4, -4, -4, 0, 0}), floats({0, 0, 2}, {}));
    check_frames(rig, stack({"counted"}, "y", node("NonZero", {"flags"}, "item")),
                 Array::from_integers(Int64, {2, 1, 2}, {0, 2, 0, 2}), Array::from_integers(Int64, {0, 1, 0}, {}));
}

TEST_CASE("a body that no data suits falls back on its declarations") {
    const auto idle = [](const std::string& declared) {
        const std::string body =
            input("i") + input("go") + node("Reshape", {"boxes", "one"}, "item") + output("go") + declared;
        const Model model = detector(node("Loop", {"summed"}, "y", subgraph("body", body)));
        return evaluate(model, {random_array({3, 2}), Array::from_integers(Bool, {3}, {0, 0, 0})})[0];
    };
    CHECK(idle(value("output", "item", "n 7")).shape == Shape{0, 0, 7});
    check_mentions(refusal([&] { idle(output("item")); }), "output 'item' is unknown; declare that type");
}

TEST_CASE("a Scan over no detections may read them from outside") {
    const Rig rig;
    const std::string body =
        input("box") + node("Gather", {"kept", "zero"}, "best") + node("Sub", {"box", "best"}, "item") + output("item");
    check_frames(rig, node("Scan", {"kept"}, "y", integer("num_scan_inputs", 1) + subgraph("body", body)),
                 floats({2, 2}, {0, 0, 4, 4}), kNone);
}

TEST_CASE("empty results of loops and branches flow on") {
    const Rig rig;
    const Array boxes = floats({3, 2}, {1, 2, 3, 4, 5, 6});
    const Array both = floats({5, 2}, {1, 2, 5, 6, 1, 2, 3, 4, 5, 6});
    const std::string join = node("Concat", {"found", "boxes"}, "y", integer("axis", 0));
    check_frames(rig, stack({"summed"}, "found", kPick) + join, both, boxes);
    const std::string branches =
        subgraph("then_branch", node("Abs", {"kept"}, "yes") + output("yes")) +
        subgraph("else_branch", node("Slice", {"boxes", "front", "front"}, "no") + output("no"));
    check_frames(rig, node("If", {"any"}, "found", branches) + join, both, boxes);
    check_frames(rig, constant("form", "3", "0, -1, 1") + node("Reshape", {"kept", "form"}, "y"),
                 floats({2, 2, 1}, {1, 2, 5, 6}), floats({0, 2, 1}, {}));
}

}  // namespace
}  // namespace tp::test
