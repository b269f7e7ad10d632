#include <map>

#include "editor/importer/arrays/array_files.hpp"
#include "tests/importer/onnx_syntax.hpp"

namespace tp::test {
namespace {

using importer::ImportOptions;

ImportOptions with_tails(const Texts& tails) {
    return {.fitting = {.tails = tails}};
}

/// A model with a picture of 64x32 pixels, whose other inputs become its outputs.
std::string detector(const std::vector<std::string>& shapes) {
    std::string inputs;
    std::string outputs;
    std::string nodes;
    for (size_t i = 0; i < shapes.size(); ++i) {
        inputs += fmt::format(", float[{}] x{}", shapes[i], i);
        outputs += fmt::format("{}float[{}] y{}", i == 0 ? "" : ", ", shapes[i], i);
        nodes += fmt::format("y{0} = Identity(x{0}) ", i);
    }
    return onnx_file(fmt::format("(float[1, 3, 32, 64] picture{}) => ({}) {{ {} }}", inputs, outputs, nodes));
}

std::vector<Array> detect(const Model& model, std::vector<Array> tables) {
    tables.insert(tables.begin(), random_array({1, 3, 32, 64}));
    return evaluate(model, tables);
}

Array table(int64_t rows, int64_t columns, const std::map<int64_t, Values>& filled, double rest = 0) {
    Values values(rows * columns, rest);
    for (const auto& [row, numbers] : filled) std::ranges::copy(numbers, values.begin() + row * columns);
    return floats({1, rows, columns}, values);
}

TEST_CASE("an input is fixed to numbers or to a file") {
    const std::string file = onnx_file(
        "(float[2] x, float[n] gain, int8 step) => (float[2] y) { s = Cast<to = 1>(step) g = Mul(x, gain) y = Add(g, "
        "s) }");
    const Scratch folder;
    importer::write_npy(floats({2}, {3, 4}), folder / "gain.npy");
    const auto fixed = [&](const Texts& constants) {
        return imported(file, {.fitting = {.constants = constants}}, folder);
    };
    for (const char* gain : {"gain=3, 4", "gain=gain.npy"}) {
        const Model model = fixed({gain, "step=-1"});
        CHECK(names_of(model, model.main().inputs) == Texts{"x"});
        check_values(evaluate(model, {floats({2}, {1, 2})})[0], {2, 7});
    }
    check_refused(Fault::Type, "int8 cannot hold", [&] { fixed({"step=300"}); });
    check_refused(Fault::Type, "a whole number", [&] { fixed({"step=0.5"}); });
    check_refused(Fault::Shape, "do not fill", [&] { fixed({"x=1,2,3"}); });
    check_refused(Fault::UnknownName, "no input 'sr'", [&] { fixed({"sr=1"}); });
}

TEST_CASE("choosing outputs drops what they do not need, and keeps the state that they do") {
    const std::string file =
        onnx_file(R"((float[2] x, float[2] h, float[2] other) => (float[2] y, float[2] next, float[2] odd) {
        sum = Add(x, h) y = Neg(sum) next = Abs(sum) odd = game.Unknown(other) })");
    const auto chosen = [&](const Texts& outputs) {
        return imported(file, {.state_pairs = {{"next", "h"}}, .fitting = {.outputs = outputs}});
    };
    const Model model = chosen({"sum"});
    CHECK(names_of(model, model.main().inputs) == Texts{"x", "h"});
    CHECK(names_of(model, model.main().outputs) == Texts{"sum", "next"});
    CHECK(model.main().operators.size() == 2);
    check_refused(Fault::UnknownName, "no tensor 'z'", [&] { chosen({"z"}); });
    check_refused(Fault::InvalidArgument, "named twice", [&] { chosen({"y", "y"}); });
}

TEST_CASE("another model is appended by names, and importing again repeats every step") {
    const Scratch folder;
    folder.write("head.onnx",
                 onnx_file(R"((float[2] features, float[2] x, bool c) => (float[2] y) <float[2] w = {10, 100}> {
        s = Mul(features, w) y = If(c) <then_branch = a () => (float p) { p = Add(s, x) }, else_branch = b () => (float q) { q = Neg(s) }> })"));
    const std::string file =
        onnx_file("(float[2] x) => (float[2] y, float[2] z) <float[2] w = {2, 3}> { y = Mul(x, w) z = Neg(x) }");
    const Model model =
        imported(file, {.fitting = {{"head.onnx,y=features"}, {"c=true"}, {"topk,k=1"}, {"scores", "z"}}}, folder);
    CHECK(names_of(model, model.main().inputs) == Texts{"x"});
    check_values(evaluate(model, {floats({2}, {1, 2})})[0], {602});
    CHECK(as_text(asset::encode(imported(file, importer::stored_options(model), folder)).span()) ==
          as_text(asset::encode(model).span()));
    check_refused(Fault::UnknownName, "say which to join",
                  [&] { imported(file, {.fitting = {{"head.onnx"}}}, folder); });
    check_refused(Fault::Shape, "its input 'c' is bool",
                  [&] { imported(file, {.fitting = {{"head.onnx,y=c"}}}, folder); });
    check_refused(Fault::InvalidArgument, "fitted already", [&] { importer::apply_options(model, {}); });
}

TEST_CASE("tails for classes and sequences follow one another, and pass labels on") {
    const std::string file = onnx_file(
        "(float[1, T, 2] x, int64[1, T] attention_mask) => (float[1, T, 3] scores) <float[2, 3] w = {1, 0, 1, 0, 1, "
        "1}> { scores = MatMul(x, w) }",
        "metadata_props { key: 'labels' value: 'a,b,c' }");
    const auto run = [&](const Texts& tails) {
        return evaluate(
            imported(file, with_tails(tails)),
            {floats({1, 3, 2}, {4, 0, 2, 0, -1, 2}), Array::from_integers(ElementType::Int64, {1, 3}, {1, 1, 0})});
    };
    check_values(run({"last"})[0], {-1, 2, 1});
    check_values(run({"last", "softmax"})[0], {0.035119, 0.705385, 0.259496});
    check_values(run({"argmax,axis=1"})[0], {0, 2, 0});
    check_values(run({"last", "topk,k=2"})[1], {1, 2});
    check_values(run({"mean"})[0], {3, 0, 3});
    check_values(run({"mean,normalise"})[0], {0.707107, 0, 0.707107});

    const Model model = imported(file, with_tails({"last", "topk,k=2"}));
    CHECK(names_of(model, model.main().outputs) == Texts{"scores", "classes"});
    CHECK(fixed_shape(model.tensors[model.main().outputs[1]]) == Shape{1, 2});
    CHECK(model.tensors[model.main().outputs[1]].type == ElementType::Int64);
    CHECK(model.metadata.labels == std::vector<Labels>{{"classes", {"a", "b", "c"}}});
    CHECK_MESSAGE(model.main().operators[0].type == "Gather", "the dense layer must see only the last position");
    check_refused(Fault::InvalidArgument, "there is no tail 'best'", [&] { run({"best"}); });
    check_refused(Fault::InvalidArgument, "no option 'n'", [&] { run({"topk,n=2"}); });
}

TEST_CASE("the YOLO tail reads rows, columns and grids, and suppresses within each class") {
    const Array rows =
        table(8, 7, {{0, {20, 10, 8, 4, 0.5, 0.9, 0}}, {3, {21, 10, 8, 4, 1, 0.8, 0}}, {5, {20, 10, 8, 4, 1, 0, 0.6}}});
    std::vector<Array> found = detect(imported(detector({"1, 8, 7"}), with_tails({"yolo"})), {rows});
    check_values(found[0], {17, 8, 25, 12, 16, 8, 24, 12});
    check_values(found[1], {0.8, 0.6});
    check_values(found[2], {0, 1});
    CHECK(detect(imported(detector({"1, 8, 7"}), with_tails({"yolo,agnostic"})), {rows})[1].count() == 1);

    found = detect(imported(detector({"1, 6, 8"}), with_tails({"yolo,classes=1"})),
                   {table(6, 8, {{0, {0, 9}}, {1, {0, 5}}, {2, {0, 2}}, {3, {0, 4}}, {4, {0.1, 0.7}}, {5, {0, 42}}})});
    check_values(found[0], {8, 3, 10, 7});
    check_values(found[3], {42});

    // The grids are 4x2 and 2x1, and the box is in the second cell of the first one's second row.
    found = detect(imported(detector({"1, 10, 6"}), with_tails({"yolo,strides=16:32"})),
                   {table(10, 6, {{5, {0.5, 0.25, 0, 0, 1, 1}}})});
    check_values(found[0], {16, 12, 32, 28});
}

TEST_CASE("the SSD tail makes MediaPipe's anchors, or reads others from a file") {
    // 8x4 cells have 2 anchors each, and then 4x2 cells have 6 each. Number 70 is in the second of those.
    std::vector<Array> found = detect(imported(detector({"1, 112, 1", "1, 112, 6"}), with_tails({"ssd"})),
                                      {table(112, 1, {{70, {0.5}}}, -9), table(112, 6, {{70, {1, 2, 10, 6, -3, 0}}})});
    check_values(found[0], {20, 7, 30, 13});
    check_values(found[1], {0.622459});
    check_values(found[3], {21, 8});

    const Scratch folder;
    importer::write_npy(floats({2, 4}, {0.25, 0.5, 0.5, 0.5, 0.75, 0.5, 0.25, 0.5}), folder / "anchors.npy");
    const std::string file = detector({"1, 2, 4", "1, 2, 3"});
    found =
        detect(imported(file, with_tails({"ssd,anchors=anchors.npy,activation=none,background,yx"}), folder),
               {table(2, 4, {{1, {0, 10, 0, 5 * std::log(2.0)}}}), table(2, 3, {{0, {1, 0, 0}}, {1, {0.9, 0, 0.6}}})});
    check_values(found[0], {48, 8, 80, 24});
    check_values(found[2], {2});
    check_refused(Fault::Shape, "anchors=FILE.npy", [&] { imported(file, with_tails({"ssd"})); });
}

TEST_CASE("the SSD tail joins the tables of a detector that has a pair for each grid") {
    const std::vector<Array> found =
        detect(imported(detector({"1, 64, 1", "1, 48, 1", "1, 64, 6", "1, 48, 6"}), with_tails({"ssd"})),
               {table(64, 1, {}, -9), table(48, 1, {{6, {0.5}}}, -9), table(64, 6, {}),
                table(48, 6, {{6, {1, 2, 10, 6, -3, 0}}})});
    check_values(found[0], {20, 7, 30, 13});
    check_refused(Fault::Shape, "each anchor needs", [&] {
        imported(detector({"1, 48, 1", "1, 64, 1", "1, 64, 6", "1, 48, 6"}), with_tails({"ssd"}));
    });
}

TEST_CASE("the crops tail gives each box a transform, which keypoints may turn") {
    // The box is 16 by 8 around (32, 16), and its second keypoint lies straight below its first.
    const auto crop = [](const std::string& tail) {
        return detect(imported(detector({"1, 112, 1", "1, 112, 8"}), with_tails({"ssd", tail})),
                      {table(112, 1, {{70, {0.5}}}, -9), table(112, 8, {{70, {8, 8, 16, 8, 1, 1, 1, 4}}})})[0];
    };
    check_values(crop("crops"), {0.25, 0, 0.375, 0, 0.5, 0.25});
    check_values(crop("crops,aspect=4"), {0.5, 0, 0.25, 0, 0.25, 0.375});
    check_values(crop("crops,scale=2,shift=0:-0.5"), {0.5, 0, 0.25, 0, 1, -0.25});
    check_values(crop("crops,points=0:1"), {0, -0.25, 0.625, 0.5, 0, 0.25});
    check_values(crop("crops,points=1:0,angle=90"), {0.25, 0, 0.375, 0, 0.5, 0.25});
    check_refused(Fault::InvalidArgument, "from 0 to 1", [&] { crop("crops,points=0:2"); });
    check_refused(Fault::InvalidArgument, "above 0", [&] { crop("crops,scale=0"); });
    check_refused(Fault::UnknownName, "no tensor 'boxes'",
                  [] { imported(detector({"1, 8, 7"}), with_tails({"crops"})); });
}

TEST_CASE("the batch head frees a batch that constants spell out, unless the rows would mix") {
    const auto model_of = [](const char* last, const Texts& heads) {
        return imported(onnx_file(fmt::format(R"((float[1, 1, 2, 2] x) => (float[1, 32] y)
            <float[1, 1, 2, 2] more = {{1, 2, 3, 4}}, int64[4] sizes = {{1, 2, 4, 4}}, int64[2] flat = {{1, -1}},
             int64[1] first = {{0}}> {{
            wide = Concat<axis = 1>(x, more) large = Resize(wide, , , sizes) row = Reshape(large, flat) y = {} }})",
                                              last)),
                        {.fitting = {.heads = heads}});
    };
    const Model batched = model_of("Softmax(row)", {"batch,name=faces"});
    CHECK(to_string(*batched.tensors[batched.main().outputs[0]].shape) == "[faces, 32]");
    Values expected;
    for (const Values& row : {Values{1, 0, 2, 5}, Values{-1, 3, 0, 1}})
        std::ranges::copy(evaluate(model_of("Softmax(row)", {}), {floats({1, 1, 2, 2}, row)})[0].reals(),
                          std::back_inserter(expected));
    check_values(evaluate(batched, {floats({2, 1, 2, 2}, {1, 0, 2, 5, -1, 3, 0, 1})})[0], expected);

    check_refused(Fault::Unsupported, "may not keep the rows apart",
                  [&] { model_of("Softmax<axis = 0>(row)", {"batch"}); });
    check_refused(Fault::Shape, "more than one row", [&] { model_of("Squeeze(row, first)", {"batch"}); });
    check_refused(Fault::Shape, "a fixed batch of 1", [&] { model_of("Neg(row)", {"batch", "batch"}); });
}

}  // namespace
}  // namespace tp::test
