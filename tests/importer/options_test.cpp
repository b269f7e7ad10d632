#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/option_text.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/importer/onnx_text.hpp"

using namespace tp;
using namespace tp::importer;
using namespace tp::test;

namespace {

/// A recurrent model whose output 'next' is declared wrongly, as exporters often do.
Model recurrent(const char* state = "layers batch 4") {
    const std::string graph = value("input", "x", "batch 4") + value("input", "h", state) +
                              node("Add", {"h", "x"}, "next") + node("Shape", {"x"}, "size") +
                              node("Relu", {"x"}, "y") + value("output", "next", "7 7") + output("size") + output("y");
    return read_source(Scratch().write("m.onnx", onnx_model(graph)));
}

Model paired(const Model& model, const char* pair, const std::vector<PinnedShape>& shapes = {}) {
    return apply_options(model, {.shapes = shapes, .state_pairs = {parse_state_pair(pair)}});
}

}  // namespace

TEST_CASE("an image convention is a preset and changes to it, and prints as it is read") {
    const ImageSetting setting = parse_image_setting(
        "a=b:0=bytes,bgr,flip,hdr,layout=nhwc,colour=linear,fit=pad,multiple=8,mean=1:2:3,deviation=4");
    CHECK(setting.tensor == "a=b:0");
    CHECK(setting.convention == ImageConvention{TensorLayout::Nhwc,
                                                true,
                                                false,
                                                true,
                                                true,
                                                ColourSpace::Linear,
                                                255,
                                                {1, 2, 3, 0},
                                                {4, 4, 4, 4},
                                                Fit::Pad,
                                                8});
    CHECK(parse_image_setting("x=" + convention_text(setting.convention)).convention == setting.convention);
    CHECK(parse_image_setting("x=fit=crop") == ImageSetting{"x", {.fit = Fit::Crop}});
    for (const ConventionPreset& preset : convention_presets()) {
        CHECK(parse_image_setting(std::string("x=") + preset.name).convention == preset.convention);
        CHECK(parse_image_setting("x=" + convention_text(preset.convention)).convention == preset.convention);
    }
    check_refused(Fault::InvalidArgument, "names no tensor", [] { parse_image_setting("unit"); });
    for (const std::string item : {"", "upright", "signed", "fit=", "fit=fill", "scale=1x", "scale=1e99",
                                   "multiple=1.5", "mean=1:2:3:4:5", "mean=1:", "size=3"}) {
        check_refused(Fault::InvalidArgument, "'" + item + "'", [&] { parse_image_setting("x=flip," + item); });
    }
}

TEST_CASE("a state pair's batch axis is the free one, unless it is given") {
    const auto axis = [](const Model& model) { return model.settings.state_pairs.at(0).batch_axis; };
    CHECK(axis(paired(recurrent(), "next=h")) == 1);
    CHECK(axis(paired(recurrent(), "next=h", {parse_pinned_shape("h=2x5x4")})) == 1);
    CHECK(axis(paired(recurrent("2 n 4"), "next=h")) == 1);
    CHECK(axis(paired(recurrent("2 1 4"), "next=h")) == 0);
    CHECK(axis(paired(recurrent(), "next=h,axis=2")) == 2);
    for (const char* text : {"h", "next=h,axis=", "next=h,axis=-1"}) {
        check_refused(Fault::InvalidArgument, text, [&] { parse_state_pair(text); });
    }
}

TEST_CASE("a state pair is judged by what the graph computes") {
    const Model model = asset::decode(asset::encode(finish_import(paired(recurrent(), "next=h"))));
    CHECK(to_string(model.tensors[model.main().outputs[0]].shape.value()) == "[layers, batch, 4]");
    check_refused(Fault::Type, "'size' is int64", [] { paired(recurrent(), "size=h"); });
    check_refused(Fault::Shape, "one shape", [] { paired(recurrent(), "y=h"); });
    check_refused(Fault::Shape, "batch axis 3", [] { paired(recurrent(), "next=h,axis=3"); });
    check_refused(Fault::UnknownName, "'z'", [] { paired(recurrent(), "z=h"); });
    check_refused(Fault::UnknownName, "'z'", [] { paired(recurrent(), "next=z"); });
}

TEST_CASE("a state pair is refused if no extents make its shapes agree") {
    const auto model = [](const std::string& nodes) {
        return read_source(Scratch().write(
            "m.onnx",
            onnx_model(value("input", "x", "new 4") + value("input", "h", "past 4") + nodes + output("next"))));
    };
    const auto join = [](const std::vector<std::string>& parts, const std::string& result) {
        return node("Concat", parts, result, "attribute { name: 'axis' type: INT i: 0 }");
    };
    const auto from = [&](int start) {
        return join({"h", "x"}, "all") +
               fmt::format("initializer {{ name: 'start' data_type: 7 dims: 1 int64_data: {} }} ", start) +
               "initializer { name: 'end' data_type: 7 dims: 1 int64_data: 9000000000 } " +
               node("Slice", {"all", "start", "end"}, "next");
    };
    check_refused(Fault::Shape, "'next' is 2x4 when input 'h' is 1x4, and larger inputs bring them no closer", [&] {
        paired(model(join({"h", "h"}, "next")), "next=h");
    });
    // The four states are a window of the last 5,000 rows, a window that moves on by 512, twice the rows of
    // another input, and a cache that grows.
    for (const std::string& nodes : {from(-5000), from(512), join({"x", "x"}, "next"), join({"h", "x"}, "next")})
        CHECK(paired(model(nodes), "next=h").settings.state_pairs.size() == 1);
}

TEST_CASE("a pattern pairs a decoder's caches, which import also suggests") {
    std::string graph = value("input", "x", "1 new 4");
    for (const std::string name : {"0.key", "0.value"}) {
        graph += value("input", "past_key_values." + name, "1 past 4") +
                 value("output", "present." + name, "1 total 4") +
                 node("Concat", {"past_key_values." + name, "x"}, "present." + name,
                      "attribute { name: 'axis' type: INT i: 1 }");
    }
    const Model model = read_source(Scratch().write("m.onnx", onnx_model(graph)));
    const std::vector<StateSuggestion> suggested = suggest_state_pairs(model);
    REQUIRE(suggested.size() == 1);
    // The free axis is the one that grows, so it is not taken for the batch's.
    const Model fed = apply_options(model, {.state_pairs = {suggested[0].pattern}});
    CHECK(fed.settings.state_pairs == std::vector<StatePair>{{"present.0.key", "past_key_values.0.key", 0},
                                                             {"present.0.value", "past_key_values.0.value", 0}});
    CHECK(suggest_state_pairs(fed).empty());
    CHECK(paired(model, "present.*.key=past_key_values.*.key").settings.state_pairs.size() == 1);
    check_refused(Fault::UnknownName, "matches no output and input", [&] { paired(model, "next*=past*"); });
    check_refused(Fault::InvalidArgument, "one * in each name", [&] { paired(model, "present*=x"); });

    const auto reserved = [&](const char* text) {
        return apply_options(model, {.reservations = {parse_reservation(text)}});
    };
    CHECK(stored_options(reserved("past=512")).reservations == std::vector<Reservation>{{"past", 512}});
    check_refused(Fault::UnknownName, "no input has a free one", [&] { reserved("total=512"); });
    check_refused(Fault::Shape, "must be from 1", [&] { reserved("past=0"); });
    check_refused(Fault::InvalidArgument, "SYMBOL=CAPACITY", [&] { reserved("past"); });
}

TEST_CASE("an output whose size the GPU decides cannot be state") {
    const std::string graph = value("input", "h", "1 n", ElementType::Int64) + value("input", "x", "n") +
                              node("NonZero", {"x"}, "next") + output("next");
    const Model model = read_source(Scratch().write("m.onnx", onnx_model(graph)));
    check_refused(Fault::Shape, "the GPU decides the size of 'next'", [&] { paired(model, "next=h"); });
}

TEST_CASE("options can be applied again, in any order, and taken away") {
    const ImportOptions options{{parse_pinned_shape("x=3x4")}, {{"y", {.flip = true}}, {"x", {}}}, {{"next", "h", 1}}};
    const Model model = apply_options(recurrent(), options);
    ImportOptions reversed = options;
    std::ranges::reverse(reversed.images);
    CHECK(apply_options(recurrent(), reversed).settings == model.settings);
    CHECK(apply_options(model, stored_options(model)).settings == model.settings);
    CHECK(stored_options(apply_options(model, {})) == ImportOptions{options.shapes});
}

TEST_CASE("a kept operator is imported, and no other unknown one") {
    const Scratch scratch;
    const auto path = scratch.write(
        "m.onnx", onnx_model(value("input", "x", "2") + node("Frob", {"x"}, "h", "domain: 'my.ops'") +
                                 node("Twiddle", {"h"}, "y") + output("y"),
                             "opset_import { version: 17 } opset_import { domain: 'my.ops' version: 1 }"));
    const auto keeping = [&](const char* first, const char* second) {
        return import_source(path, {.kept_operators = {parse_kept_operator(first), parse_kept_operator(second)}});
    };
    CHECK(keeping("my.ops:Frob", "ai.onnx:Twiddle").settings.kept_operators ==
          std::vector<KeptOperator>{{"", "Twiddle"}, {"my.ops", "Frob"}});
    check_refused(Fault::UnknownName, "'Frob'", [&] { keeping("Frob", "Twiddle"); });
    check_refused(Fault::InvalidArgument, "DOMAIN:TYPE", [&] { keeping("my.ops:", "Twiddle"); });
    check_refused(Fault::Unsupported, "Twiddle", [&] {
        import_source(path, {.kept_operators = {{"my.ops", "Frob"}}});
    });
}
