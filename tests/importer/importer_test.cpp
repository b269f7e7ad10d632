#include "editor/importer/importer.hpp"

#include "editor/importer/edits/pinned_shapes.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/importer/onnx_text.hpp"

using namespace tp;
using namespace tp::importer;
using namespace tp::test;
namespace fs = std::filesystem;

namespace {

const std::string kRelu = value("input", "x", "2") + node("Relu", {"x"}, "y") + output("y");

Model read(const std::string& graph, const std::vector<std::string>& shapes = {},
           decltype(read_source) how = read_source) {
    std::vector<PinnedShape> pins(shapes.size());
    std::ranges::transform(shapes, pins.begin(), parse_pinned_shape);
    return how(Scratch().write("model.onnx", onnx_model(graph)), {pins});
}

void refused(Fault fault, const char* text, const std::string& graph, const std::vector<std::string>& shapes = {}) {
    check_refused(fault, text, [&] { read(graph, shapes, import_source); });
}

TensorIndex row(const Model& model, const std::string& name) {
    const auto found = std::ranges::find(model.tensors, name, &Tensor::name);
    REQUIRE(found != model.tensors.end());
    return found - model.tensors.begin();
}

std::string shape_of(const Model& model, const std::string& name) {
    return to_string(model.tensors[row(model, name)].shape.value());
}

std::string weights(const std::string& fields) {
    return "initializer { name: 'w' " + fields + " } " + output("w");
}

std::vector<double> values_of(const Model& model) {
    return model.initializer(row(model, "w")).reals();
}

std::string external(const std::string& location, const std::string& offset = "1") {
    return onnx_model(weights("data_type: 2 dims: 2 data_location: EXTERNAL external_data { key: 'location' value: '" +
                              location + "' } external_data { key: 'offset' value: '" + offset + "' }"));
}

}  // namespace

TEST_CASE("dimensions keep their numbers and symbols, and the rest are free") {
    const Model model =
        read(value("input", "x", "batch 0 -1 ? 3") + value("value_info", "h", "batch 7") + node("Relu", {"x"}, "h") +
             node("Relu", {"h"}, "y") + value("output", "y", "1 1 1 1 1 1 1 1 1") + value("value_info", "stray", "1"));
    CHECK(shape_of(model, "x") == "[batch, 0, ?, ?, 3]");
    CHECK(model.tensors[row(model, "x")].shape->at(3).symbol.empty());
    CHECK(shape_of(model, "h") == "[batch, 7]");
    CHECK(!model.tensors[row(model, "y")].shape);
}

TEST_CASE("initializers are not inputs, omitted tensors are empty, and anything may be an output") {
    const Model model =
        read(value("input", "w", "1") + value("input", "x", "2") + weights("data_type: 1 float_data: 6") +
             node("Clip", {"x", "", "w"}, "y", "output: ''") + output("y") + output("x") + output("y"));
    const TensorIndex w = row(model, "w"), x = row(model, "x"), y = row(model, "y"), empty = row(model, "");
    CHECK(model.main().inputs == std::vector{x});
    CHECK(model.main().outputs == std::vector{w, y, x, y});
    CHECK(model.main().operators[0].inputs == std::vector{x, empty, w});
    CHECK(model.main().operators[0].outputs == std::vector{y, empty});
    CHECK(model.tensors[empty].kind == TensorKind::Empty);
    CHECK(shape_of(model, "w") == "scalar");
}

TEST_CASE("every data field is read") {
    const std::vector<std::pair<std::string, std::vector<double>>> cases{
        {"1 float_data: [1.5, -2]", {1.5, -2}},           {"2 int32_data: [255, 1]", {255, 1}},
        {"3 int32_data: [-128, 1]", {-128, 1}},           {"4 int32_data: [65535, 1]", {65535, 1}},
        {"5 int32_data: [-300, 1]", {-300, 1}},           {"6 int32_data: [-70000, 1]", {-70000, 1}},
        {"7 int64_data: [-5000000000, 1]", {-5e9, 1}},    {"9 int32_data: [256, 0]", {1, 0}},
        {"10 int32_data: [15360, 49152]", {1, -2}},       {"11 double_data: [0.1, 1]", {0.1, 1}},
        {"12 uint64_data: [4000000000, 1]", {4e9, 1}},    {"13 uint64_data: [10000000000000000000, 1]", {1e19, 1}},
        {R"(5 raw_data: '\x01\x01\xff\xff')", {257, -1}},
    };
    for (const auto& entry : cases)
        CHECK(values_of(read(weights("dims: 2 data_type: " + entry.first))) == entry.second);
    refused(Fault::BadModel, "tensor 'w': it has 4 bytes", weights("data_type: 1 dims: 2 float_data: 1"));
    refused(Fault::Unsupported, "past the limit", weights("data_type: 1 dims: [4000000000, 4000000000]"));
}

TEST_CASE("an unsupported type is kept by number") {
    const Tensor tensor = read(weights("data_type: 17 dims: 2 int32_data: [1, 2]")).tensors.at(0);
    CHECK(to_string(tensor.type) == "float8e4m3fn");
    CHECK(tensor.size == 2);
}

TEST_CASE("sparse initializers become dense") {
    const auto sparse = [](const std::string& indices, const std::string& dims = "[2, 2]") {
        return "sparse_initializer { dims: " + dims + " values { name: 'w' data_type: 1 dims: 2 float_data: [5, 6] } " +
               "indices { data_type: 7 " + indices + " } } " + output("w");
    };
    CHECK(values_of(read(sparse("dims: 2 int64_data: [1, 2]"))) == std::vector<double>{0, 5, 6, 0});
    CHECK(values_of(read(sparse("dims: [2, 2] int64_data: [0, 1, 1, 1]"))) == std::vector<double>{0, 5, 0, 6});
    refused(Fault::BadModel, "outside", sparse("dims: [2, 2] int64_data: [0, 2, 1, 1]"));
    refused(Fault::Unsupported, "dense form", sparse("dims: 2 int64_data: [1, 2]", "[20000, 20000]"));
}

TEST_CASE("attributes keep their types, with or without a type field") {
    const Model model = read(node("Constant", {}, "y",
                                  "attribute { name: 'a' type: INT } attribute { name: 'b' type: FLOATS } "
                                  "attribute { name: 'c' f: 0.5 } attribute { name: 'd' ints: [1, 2] } "
                                  "attribute { name: 'e' strings: 's' } "
                                  "attribute { name: 'value' t { name: 'y' data_type: 7 int64_data: 9 } }") +
                             output("y"));
    const TensorIndex constant = row(model, "y:value");
    CHECK(model.main().operators.at(0).attributes == std::vector<Attribute>{{"a", int64_t{0}},
                                                                            {"b", std::vector<float>()},
                                                                            {"c", 0.5F},
                                                                            {"d", std::vector<int64_t>{1, 2}},
                                                                            {"e", std::vector<std::string>{"s"}},
                                                                            {"value", TensorRef{constant}}});
    CHECK(model.initializer(constant).integer(0) == 9);
}

TEST_CASE("an operator's version is the opset of its domain") {
    const std::string graph = value("input", "x", "2") + node("Relu", {"x"}, "h", "domain: 'ai.onnx'") +
                              node("Mine", {"h"}, "y", "domain: 'studio'") + output("y");
    const std::string opsets =
        "opset_import { domain: 'ai.onnx' version: 9 } opset_import { domain: 'studio' version: 2 }";
    const std::vector<Operator> operators =
        read_source(Scratch().write("m", onnx_model(graph, opsets))).main().operators;
    CHECK(operators[0].domain.empty());
    CHECK(operators[0].version == 9);
    CHECK(operators[1].version == 2);
    refused(Fault::BadModel, "no opset", graph);
}

TEST_CASE("nodes are sorted, counting what their subgraphs read") {
    const std::string branch = "g { " + node("Neg", {"h"}, "local") + output("local") + " }";
    const Model model =
        read(value("input", "x", "") +
             node("If", {"x"}, "y",
                  "attribute { name: 'then_branch' " + branch + " } attribute { name: 'else_branch' " + branch + " }") +
             node("Relu", {"x"}, "h") + output("y"));
    CHECK(model.main().operators.at(0).type == "Relu");
    CHECK(model.graphs.at(1).operators.at(0).inputs == std::vector{row(model, "h")});
    CHECK(model.graphs.at(1).outputs != model.graphs.at(2).outputs);
}

TEST_CASE("a graph that contradicts itself, or is not of tensors, is refused by name") {
    refused(Fault::BadModel, "cycle", node("Relu", {"a"}, "b") + node("Relu", {"b"}, "a") + output("a"));
    refused(Fault::BadModel, "reads 'ghost'", node("Relu", {"ghost"}, "y") + output("y"));
    refused(Fault::BadModel, "'y' is defined twice", kRelu + node("Neg", {"x"}, "y"));
    refused(Fault::BadModel, "output 'z'", kRelu + output("z"));
    refused(Fault::Unsupported, "'s' is of sequence type", kRelu + "input { name: 's' type { sequence_type {} } }");
    refused(Fault::Unsupported, "'y' is of map type", kRelu + "output { name: 'y' type { map_type {} } }");
    refused(Fault::Unsupported, "rank 9", kRelu + value("input", "big", "1 1 1 1 1 1 1 1 1"));
}

TEST_CASE("external data is read from the model's folder and nowhere else") {
    const Scratch scratch;
    const auto with = [&](const std::string& model) { return read_source(scratch.write("model/model.onnx", model)); };
    scratch.write("model/data/w.bin", "\1\2\3\4");
    const fs::path outside = scratch.write("model.bin", "\1\2\3\4");
    fs::create_symlink(outside, scratch / "model/link.bin");
    CHECK(values_of(with(external("data/w.bin"))) == std::vector<double>{2, 3});
    for (const std::string& location : std::vector<std::string>{"../model.bin", "data/../../model.bin", "../absent.bin",
                                                                to_utf8(outside), "link.bin", ""}) {
        check_refused(Fault::BadModel, "not inside the model's folder", [&] { with(external(location)); });
    }
    check_refused(Fault::Unsupported, "limit of 8192", [&] { with(external(std::string(8193, 'w'))); });
    check_refused(Fault::File, "'gone.bin' is missing", [&] { with(external("gone.bin")); });
    check_refused(Fault::BadModel, "has only 4", [&] { with(external("data/w.bin", "3")); });
    check_refused(Fault::BadModel, "offset '-1'", [&] { with(external("data/w.bin", "-1")); });

    const uint64_t hash = with(external("data/w.bin")).settings.source_hash;
    scratch.write("model/data/w.bin", "\1\7\3\4");
    CHECK(with(external("data/w.bin")).settings.source_hash != hash);
}

TEST_CASE("pinned shapes replace symbols everywhere, and free stale hints") {
    const std::string graph = value("input", "a", "batch 4") + value("input", "b=c", "batch 4") +
                              node("Add", {"a", "b=c"}, "y") + value("output", "y", "batch 4");
    const Model batch = read(graph, {"a=5x4"});
    CHECK(shape_of(batch, "b=c") == "5x4");
    CHECK(shape_of(batch, "y") == "5x4");
    CHECK(batch.settings.pinned_shapes == std::vector{parse_pinned_shape("a=5,4")});
    const Model freed = read(graph, {"b=c=n,max_width"});
    CHECK(shape_of(freed, "b=c") == "[n, max_width]");
    CHECK(shape_of(freed, "a") == "[n, 4]");
    CHECK(shape_of(freed, "y") == "[?, ?]");
    CHECK(shape_of(read(graph, {"a=2x6", "b=c=1x6"}, import_source), "y") == "2x6");

    refused(Fault::UnknownName, "'a', 'b=c'", graph, {"z=1"});
    refused(Fault::Shape, "give it 2 dimensions", graph, {"a=1"});
    refused(Fault::InvalidArgument, "two shapes", graph, {"a=1x4", "a=2x4"});
    refused(Fault::Shape, "Add", graph, {"a=1x3"});
    for (const char* text : {"1x3", "a=", "a=1x", "a=-2", "a=1.5", "a=99999999999999999999", "a=1x1x1x1x1x1x1x1x1"}) {
        check_refused(Fault::InvalidArgument, text, [&] { parse_pinned_shape(text); });
    }
}

TEST_CASE("unsupported operators can be read, and an import reports them all") {
    const std::string graph = value("input", "x", "2") + node("Frob", {"x"}, "h", "name: 'first'") +
                              node("Twiddle", {"h"}, "y", "name: 'second'") + output("y");
    CHECK(read(graph).main().operators.size() == 2);
    for (const char* text : {"Frob", "first", "Twiddle", "second"}) refused(Fault::Unsupported, text, graph);
}

TEST_CASE("two imports give the same bytes, wherever the file lies and however it is named") {
    const Scratch one;
    const Scratch other;
    const auto bytes = [](const fs::path& path) {
        return std::string(as_text(asset::encode(import_source(path)).span()));
    };
    const std::string first = bytes(one.write("model.onnx", onnx_model(kRelu)));
    other.write("sub/model.onnx", onnx_model(kRelu));
    CHECK(bytes(other / "sub/../sub/./model.onnx") == first);
    CHECK(bytes(fs::relative(other / "sub/model.onnx")) == first);
}

TEST_CASE("a file that is something else is told apart") {
    const Scratch scratch;
    const auto says = [&](const char* text, std::string_view contents) {
        check_refused(Fault::BadModel, text, [&] { read_source(scratch.write("model.onnx", contents)); });
    };
    says("empty", "");
    says("git lfs pull", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n");
    says("PyTorch", "PK\3\4 archive/data.pkl");
    says("TFLite", "....TFL3....");
    says("already a Tensorpass asset", as_text(asset::encode(read(kRelu)).span()));
    const std::string whole = onnx_model(kRelu);
    for (size_t size = 1; size < whole.size(); ++size) says("cut short", whole.substr(0, size));
}

TEST_CASE("public models survive the asset" * doctest::skip(!fs::exists(TENSORPASS_SHARED_DIR "/models"))) {
    for (const auto& entry : fs::directory_iterator(TENSORPASS_SHARED_DIR "/models")) {
        INFO(entry.path());
        const Model model = read_source(entry.path() / "model.onnx");
        const Model loaded = asset::decode(asset::encode(model));
        CHECK(loaded.tensors == model.tensors);
        CHECK(loaded.graphs == model.graphs);
    }
}
