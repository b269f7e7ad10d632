// ONNX as exporters really write it. tests/formats checks many more such files against their own runtimes.
#include "tests/importer/onnx_syntax.hpp"

namespace tp::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a sequence can be edited, mapped and joined") {
    const Model model =
        imported(onnx_file(R"((float[2, 3] x) => (float[?, ?] y, int64 n) <int64 two = {2}, int64 zero = {0}> {
        parts = SplitToSequence<axis = 1>(x, two) more = SequenceInsert(parts, x, zero) fewer = SequenceErase(more)
        doubled = SequenceMap(fewer) <body = b (float v) => (float w) { w = Add(v, v) }>
        n = SequenceLength(doubled) y = ConcatFromSequence<axis = 1>(doubled) })"));
    const std::vector<Array> outputs = evaluate(model, {floats({2, 3}, {1, 2, 3, 4, 5, 6})});
    check_values(outputs[0], {2, 4, 6, 2, 4, 8, 10, 12, 8, 10});
    check_values(outputs[1], {2});
}

TEST_CASE("an optional comes out of a branch, and a sequence is no operand for arithmetic") {
    const Model model = imported(onnx_file(R"((float[2] x, bool c) => (float[2] y) {
        o = If(c) <then_branch = a () => (float p) { p = Optional(x) }, else_branch = b () => (float q) { q = Optional() }>
        has = OptionalHasElement(o)
        y = If(has) <then_branch = d () => (float r) { r = OptionalGetElement(o) }, else_branch = e () => (float s) { s = Neg(x) }> })"));
    for (const int64_t taken : {0, 1})
        check_values(evaluate(model, {floats({2}, {1, 2}), Array::from_integers(ElementType::Bool, {}, {taken})})[0],
                     taken != 0 ? Values{1, 2} : Values{-1, -2});
    check_refused(Fault::BadModel, "is given a sequence",
                  [] { imported(onnx_file("(float[2] x) => (float y) { s = SequenceConstruct(x) y = Neg(s) }")); });
    check_refused(Fault::Unsupported, "'y' is a sequence",
                  [] { imported(onnx_file("(float[2] x) => (float y) { y = SequenceConstruct(x) }")); });
}

TEST_CASE("a classifier gives probabilities for its map, and numbers for its labels") {
    const Model model = imported(onnx_file(R"((float[N, 1] x) => (string[N] label, float chances) {
        label, scores = ai.onnx.ml.LinearClassifier<coefficients = [1.0, -1.0], classlabels_strings = ["up", "down"], post_transform = "SOFTMAX">(x)
        chances = ai.onnx.ml.ZipMap<classlabels_strings = ["up", "down"]>(scores) })"));
    const std::vector<Array> outputs = evaluate(model, {floats({2, 1}, {0.5, -1})});
    CHECK(outputs[0].integers() == Shape{0, 1});
    check_values(outputs[1], {0.731059, 0.268941, 0.119203, 0.880797});
    CHECK(model.metadata.labels == std::vector<Labels>{{"label", {"up", "down"}}, {"chances", {"up", "down"}}});
    CHECK(model.metadata.notes.size() == 2);
}

TEST_CASE("a tree follows missing values, and one with a cycle is refused") {
    const auto tree = [](const char* no) {
        return onnx_file(fmt::format(
            R"((float[3, 1] x) => (float y) {{ y = ai.onnx.ml.TreeEnsembleRegressor<nodes_treeids = [0, 0, 0],
            nodes_nodeids = [0, 1, 2], nodes_featureids = [0, 0, 0], nodes_modes = ["BRANCH_LT", "LEAF", "LEAF"], nodes_values = [1.0, 0.0, 0.0],
            nodes_truenodeids = [1, 0, 0], nodes_falsenodeids = [{}, 0, 0], nodes_missing_value_tracks_true = [1, 0, 0], base_values = [0.5],
            target_treeids = [0, 0], target_nodeids = [1, 2], target_ids = [0, 0], target_weights = [10.0, 20.0]>(x) }})",
            no));
    };
    check_values(evaluate(imported(tree("2")), {floats({3, 1}, {0, 1, NAN})})[0], {10.5, 20.5, 10.5});
    check_refused(Fault::BadModel, "has a cycle", [&] { imported(tree("0")); });
}

TEST_CASE("g_idx picks each row's scale and packed zero point") {
    // The weights are 1, 2, 3 and 4. The first block has the scale 1 and zero point 5, and the second has 10 and 6.
    const Model model = imported(onnx_file(R"((float[1, 4] x) => (float y)
        <uint8[2] w = {33, 67}, float[2] scales = {1, 10}, uint8[1] zeros = {101}, int32[4] groups = {1, 0, 0, 1}> {
        y = com.microsoft.MatMulNBits<K = 4, N = 1, block_size = 2>(x, w, scales, zeros, groups) })"));
    check_values(evaluate(model, {floats({1, 4}, {1, 2, 3, 4})})[0], {-50 - 6 - 6 - 80});
}

TEST_CASE("bfloat16 is widened exactly, and a cast to it rounds to even") {
    const Model model =
        imported(onnx_file("(float[3] x) => (bfloat16[3] y) { narrow = Cast<to = 16>(x) y = Mul(narrow, w) }",
                           "graph { initializer { name: 'w' data_type: 16 int32_data: 49152 } }"));
    CHECK(evaluate(model, {floats({3}, {1 + 0x1p-8, 1 + 0x3p-8, INFINITY})})[0].reals() ==
          Values{-2, -2 - 0x1p-5, -INFINITY});
    CHECK(model.metadata.notes.size() == 1);
}

TEST_CASE("a node that nothing reads is dropped, with its subgraphs") {
    const Model model =
        imported(onnx_file(R"((float[2] x, bool c) => (float[2] y) { a = game.Unknown(x) b = MatMul(x, c)
        unread = If(c) <then_branch = p () => (float q) { q = game.Unknown(a) }, else_branch = r () => (float s) { s = Neg(x) }>
        y = If(c) <then_branch = t () => (float u) { v = game.Unknown(x) u = Abs(x) }, else_branch = w () => (float z) { z = Neg(x) }> })"));
    CHECK(model.graphs.size() == 3);
    check_values(evaluate(model, {floats({2}, {-1, 2}), Array::from_integers(ElementType::Bool, {}, {1})})[0], {1, 2});
}

TEST_CASE("a refusal's advice fits its cause") {
    const auto check = [](const char* advice, const std::string& node, const char* more = "") {
        check_refused(Fault::Unsupported, advice,
                      [&] { imported(onnx_file("(float[2] x) => (float y) { y = " + node + "(x) }", more)); });
    };
    check("--custom-op com.microsoft:MoE", "com.microsoft.MoE");
    check("import the decoder by itself", "com.microsoft.BeamSearch");
    check("ORT_ENABLE_EXTENDED", "com.microsoft.nchwc.Conv",
          "opset_import { domain: 'com.microsoft.nchwc' version: 1 }");
    check("export it in opset 20 or later", "Gelu");
}

TEST_CASE("external data loads through the links of a Hugging Face cache, and through no others") {
    const Scratch folder;
    const std::string file = onnx_file("(float[1] x) => (float y) { c = Cast<to = 1>(w) y = Add(x, c) }",
                                       "graph { initializer { name: 'w' data_type: 2 dims: 1 data_location: EXTERNAL "
                                       "external_data { key: 'location' value: 'data' } } }");
    const auto read = [&](const std::string& model, const std::string& data, const fs::path& snapshot) {
        fs::remove_all(folder / snapshot);
        fs::create_directories(folder / snapshot);
        fs::create_symlink(folder.write(model, file), folder / snapshot / "model.onnx");
        fs::create_symlink(folder.write(data, "A"), folder / snapshot / "data");
        return importer::import_source(folder / snapshot / "model.onnx");
    };
    check_values(evaluate(read("a/blobs/1", "a/blobs/2", "a/snapshots/rev/onnx"), {floats({1}, {1})})[0], {66});
    check_refused(Fault::BadModel, "not inside", [&] { read("a/blobs/1", "b/blobs/2", "a/snapshots/rev"); });
    check_refused(Fault::BadModel, "not inside", [&] { read("b/blobs/1", "b/blobs/2", "a/snapshots/rev"); });
    check_refused(Fault::BadModel, "not inside", [&] { read("a/1", "a/2", "a/snapshots/rev"); });
}

TEST_CASE("metadata is kept, and gives labels and an image convention") {
    const auto with = [](const std::string& properties, const importer::ImportOptions& options = {}) {
        return imported(onnx_file("(float[1, 3, 4, 4] x) => (float[1, 3, 4, 4] y) { y = Relu(x) }",
                                  "producer_name: 'maker' producer_version: '2' doc_string: 'Finds' " + properties),
                        options);
    };
    const auto property = [](const std::string& key, const std::string& value) {
        return fmt::format(R"(metadata_props {{ key: "{}" value: "{}" }} )", key, value);
    };
    CHECK(with("").metadata.entries == std::vector<MetadataEntry>{{"producer", "maker 2"}, {"description", "Finds"}});
    for (const char* names : {R"({0: 'cat', 1: \"it's: 2\", 2: 'ox'})", R"([\"c\\u0061t\", \"it's: 2\", \"ox\"])",
                              R"(cat\r\nit's: 2\r\nox\r\n)", "cat, it's: 2, ox"})
        CHECK(with(property("names", names)).metadata.labels == std::vector<Labels>{{"y", {"cat", "it's: 2", "ox"}}});
    CHECK(with(property("names", "{1: 'cat', 0: 'ox'}")).metadata.labels.empty());

    const std::string described =
        property("Image.BitmapPixelFormat", "Bgr8") + property("Image.NominalPixelRange", "NominalRange_0_255");
    CHECK(with(described).settings.images == std::vector<ImageSetting>{{"x", {.bgr = true, .scale = 255}}});
    CHECK(with(described, {.images = {{"x", {.flip = true}}}}).settings.images ==
          std::vector<ImageSetting>{{"x", {.flip = true}}});
    CHECK(with(property("author", "Ultralytics")).settings.images.at(0).convention.fit == Fit::Letterbox);
}

}  // namespace
}  // namespace tp::test
