#include <stb_image.h>

#include <fstream>
#include <set>
#include <sstream>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/cli/help_flags.hpp"
#include "tests/cli/picture_files.hpp"
#include "tests/editor/desktop.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/shared.hpp"
#include "tests/support/tokenizers.hpp"

namespace {

namespace fs = std::filesystem;
using namespace tp;
using namespace tp::test;

constexpr const char* kUpscaler = TENSORPASS_SOURCE_DIR "/assets/upscaler_x2.onnx";

bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

Array on_cpu(Model model, const std::string& tensor, const Array& input) {
    model.graphs[0].outputs = {
        static_cast<TensorIndex>(std::ranges::find(model.tensors, tensor, &Tensor::name) - model.tensors.begin())};
    return evaluate(model, {input})[0];
}

/// Checks the viewer's text for a picked element, such as "[0, 1, 2, 3] = 0.5", against the expected array.
void check_pick(const std::string& picked, const Array& expected) {
    INFO(picked);
    std::array<int, 4> at{};
    double value = 0;
    REQUIRE(std::sscanf(picked.c_str(), "[%d, %d, %d, %d] = %lf", &at[0], &at[1], &at[2], &at[3], &value) == 5);
    int64_t index = 0;
    for (int axis = 0; axis < 4; ++axis) index = index * expected.shape[axis] + at[axis];
    CHECK(value != 0);
    CHECK(std::abs(value - expected.real(index)) <= 1e-5);
}

/// Takes a screenshot with no display, and gives the exit status.
int shoot(const Scratch& folder, const std::string& arguments) {
    return Process(fmt::format(
                       "env -u DISPLAY -u WAYLAND_DISPLAY '{}' {} --screenshot shot.png --landmarks landmarks 2>err",
                       editor_program(), arguments),
                   folder)
        .wait();
}

/// A model that copies a picture of one channel and any size.
Model grey_model() {
    ModelBuilder m;
    Model model = m.finish({m.op("Relu", {m.input("x", {1, 1, 8, 8})})});
    model.tensors[model.main().inputs[0]].shape = std::vector<Dimension>{{1, ""}, {1, ""}, {}, {}};
    return model;
}

/// Computes sqrt(2 x - 1) + 1. For x from 0 to 1, that has some NaNs from the third operator on.
Model nan_model() {
    ModelBuilder m;
    const auto shifted = m.op("Sub", {m.op("Mul", {m.input("x", {1, 2, 8, 8}), m.scalar(2)}), m.scalar(1)});
    return m.finish({m.op("Add", {m.op("Sqrt", {shifted}), m.scalar(1)})});
}

}  // namespace

TEST_CASE("a screenshot needs no display, and shows the model after a run") {
    const Scratch folder;
    REQUIRE(shoot(folder, fmt::format("'{}' --size 800x600", TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx")) == 0);
    int width = 0;
    int height = 0;
    REQUIRE(stbi_info((folder / "shot.png").c_str(), &width, &height, nullptr));
    CHECK(width == 800);
    CHECK(height == 600);
    CHECK(has(folder.read("landmarks"), "node layer0\t"));
    CHECK(has(folder.read("landmarks"), "viewing\taction"));
}

TEST_CASE("a broken model or a wrong input ends a screenshot with its cause") {
    const Scratch folder;
    folder.write("broken.onnx", "\x08\x07 this is cut short");
    CHECK(shoot(folder, "broken.onnx") == 1);
    CHECK(has(folder.read("err"), "broken.onnx"));
    importer::write_npy(random_array({2, 5}), folder / "flat.npy");
    CHECK(shoot(folder, fmt::format("'{}' --input flat.npy", kUpscaler)) == 1);
    CHECK(has(folder.read("err"), "2x5"));
    CHECK(!fs::exists(folder / "shot.png"));
    CHECK(shoot(folder, "--size 3") == 2);
}

TEST_CASE("a failed run ends a screenshot with its cause") {
    const Scratch folder;
    ModelBuilder m;
    Model model = m.finish({m.op("MatMul", {m.input("x", {2, 3}), m.input("w", {3, 2})})});
    model.tensors[model.main().inputs[0]].shape = std::vector<Dimension>{{}, {}};
    asset::save(model, folder / "product.tpass");
    importer::write_npy(random_array({2, 5}), folder / "wide.npy");
    CHECK(shoot(folder, "product.tpass --input x=wide.npy") == 1);
    CHECK(has(folder.read("err"), "MatMul"));
    CHECK(!fs::exists(folder / "shot.png"));
}

TEST_CASE("an enlarged tensor has sharp cells") {
    const Scratch folder;
    asset::save(grey_model(), folder / "grey.tpass");
    importer::write_npy(random_array({1, 1, 4, 4}), folder / "cells.npy");
    REQUIRE(shoot(folder, "grey.tpass --input cells.npy --select x --panel Run") == 0);
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load((folder / "shot.png").c_str(), &width, &height, nullptr, 1), stbi_image_free);
    REQUIRE(pixels);
    const std::string landmarks = folder.read("landmarks");
    for (const std::string name : {"\nimage\t\t", "\nthumbnail\t\t"}) {
        INFO(name);
        REQUIRE(has(landmarks, name));
        std::array<int, 4> box{};
        std::istringstream(landmarks.substr(landmarks.find(name) + name.size())) >> box[0] >> box[1] >> box[2] >>
            box[3];
        // This column crosses four cells and perhaps two margins, and misses the numbers in the middle of the cells.
        const int x = (box[0] + box[2]) / 2 + 2;
        std::set<int> shades;
        for (int y = box[1] + 1; y < box[3] - 1; ++y) shades.insert(pixels.get()[y * width + x]);
        CHECK(shades.size() >= 3);
        CHECK(shades.size() <= 5);
    }
}

TEST_CASE("the editor keeps its flags") {
    const Scratch folder;
    REQUIRE(Process("'" + editor_program() + "' --help >help", folder).wait() == 0);
    CHECK(flags_in(folder.read("help")) ==
          "--help --input --no-run --panel --scale --screenshot --select --size --version -h");
}

TEST_CASE("the editor reads pictures as the command line does") {
    const Scratch folder;
    asset::save(grey_model(), folder / "grey é=%s#{}.TPASS");
    const std::string model = "'grey é=%s#{}.TPASS' --select x ";
    const auto shown = [&](const std::string& name, const std::string& file) {
        folder.write(path_from_utf8(name), file);
        REQUIRE(shoot(folder, model + "--panel tensors --input '" + name + "'") == 0);
        return folder.read("landmarks");
    };
    const auto mean = [](const std::string& landmarks) {
        const size_t at = landmarks.find("\nMean\t");
        REQUIRE(at != std::string::npos);
        return std::stod(landmarks.substr(at + 6));
    };
    CHECK(std::abs(mean(shown("x=深 %n.PNG", png_file(PngColour::Grey, 16, 1, {0x80, 0xff}))) - 0x80ff / 65535.0) <
          2e-6);
    CHECK(std::abs(mean(shown("green.png", png_file(PngColour::Rgb, 8, 1, {0, 255, 0}))) - 0.587) < 2e-6);
    CHECK(has(shown("turned.JPG", with_orientation(jpeg_file(3, 2, {0, 50, 100, 150, 200, 250}), 6, true)),
              "property Type\tfloat32 1×1×3×2"));

    folder.write("pointer.png", kLfsPointer);
    CHECK(shoot(folder, model + "--input pointer.png") == 1);
    CHECK(has(folder.read("err"), "git lfs pull"));
}

TEST_CASE("a model with an unsupported operator opens, with that operator listed") {
    const Scratch folder;
    ModelBuilder m;
    asset::save(m.finish({m.op("Teleport", {m.op("Relu", {m.input("x", {4})})})}), folder / "odd.tpass");
    REQUIRE(shoot(folder, "odd.tpass") == 0);
    CHECK(has(folder.read("landmarks"), "unsupported\tTeleport"));
    CHECK(has(folder.read("landmarks"), "node Relu_0\t"));
}

TEST_CASE("names stay text" * doctest::skip(lacks_shared())) {
    const Scratch folder;
    for (const char* panel : {"Graph", "Tensors", "Passes", "Run"}) {
        REQUIRE(shoot(folder, fmt::format("'{}' --panel {}",
                                          shared_path("edge-cases/names_stay_text/model.onnx").string(), panel)) == 0);
        CHECK(has(folder.read("landmarks"), "viewing\t../%s%n##y"));
    }
}

TEST_SUITE("slow") {
    TEST_CASE("settings that cannot be saved end the editor with the cause") {
        const Scratch folder;
        folder.write("tensorpass", "in the way");
        Desktop desktop(folder);
        desktop.start("2>err");
        desktop.key("ctrl+q", false);
        CHECK(desktop.exit_status() == 1);
        CHECK(has(folder.read("err"), "for the settings"));
        CHECK(folder.read("tensorpass") == "in the way");
    }

    TEST_CASE("a dropped model opens, and a dropped array becomes its input") {
        const Scratch folder;
        fs::create_directory(folder / "modèles 模型");
        ModelBuilder m;
        asset::save(m.finish({m.op("Neg", {m.input("x", {1, 2})})}), folder / "modèles 模型/négatif.tpass");
        importer::write_npy(floats({1, 2}, {5, 7}), folder / "modèles 模型/entrée.npy");
        Desktop desktop(folder);
        desktop.start();
        desktop.drop("modèles 模型/négatif.tpass");
        desktop.click("tab Run");
        CHECK_FALSE(desktop.shows("input file"));
        desktop.drop("modèles 模型/entrée.npy");
        CHECK(desktop.text("input file") == "entrée.npy");
    }

    TEST_CASE("the tuner runs from the menu, and its result is saved") {
        const Scratch folder;
        fs::copy_file(TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx", folder / "policy.onnx");
        Desktop desktop(folder);
        desktop.start("policy.onnx");
        desktop.click("menu Run");
        desktop.click("item Tune for this device…");
        CHECK(has(desktop.text("tuned"), "of 1 layer changed"));
        desktop.click("Save…");
        desktop.choose_file("policy.json");
        CHECK(has(folder.read("policy.json"), "tensorpass_tuning"));
        CHECK_FALSE(desktop.shows("tuned"));
    }

    TEST_CASE("the self-test runs with no model open, and can be saved and cancelled") {
        const Scratch folder;
        Desktop desktop(folder);
        desktop.start();
        desktop.click("menu Help");
        desktop.click("item Self-test…");
        desktop.click("only");
        desktop.type("rounding");
        desktop.click("Start");
        CHECK(has(desktop.text("self-test verdict"), "checks passed"));
        desktop.click("Save…");
        desktop.choose_file("report.txt");
        CHECK(has(folder.read("report.txt"), desktop.text("self-test verdict")));
        desktop.click("Close");

        desktop.key("shift+F1");
        desktop.click("Start", 0.5, 0.5, false);
        desktop.text("self-test progress");
        desktop.click("Cancel");
        CHECK_FALSE(desktop.shows("Start"));
    }

    TEST_CASE("import, inspect, pick, save and reopen with the mouse and keyboard") {
        const Scratch folder;
        fs::copy_file(kUpscaler, folder / "model.onnx");
        const Array input = random_array({1, 3, 24, 32});
        importer::write_npy(input, folder / "input.npy");
        const Model model = importer::read_source(kUpscaler);

        Desktop desktop(folder);
        desktop.start();
        desktop.click("Open a model…");
        desktop.click("file model.onnx");
        desktop.click("Open");
        desktop.click("shape");
        desktop.type("1x3x24");
        desktop.click("Import");
        CHECK(desktop.text("problem") != "");
        desktop.click("shape");
        desktop.key("End");
        desktop.type("x32");
        desktop.click("preset");
        desktop.click("choice signed: RGB from -1 to 1");
        CHECK(has(desktop.text("preview"), "from -0."));
        desktop.click("Import");
        CHECK(desktop.text("document") == "model.onnx (unsaved)");

        desktop.click("tab Run");
        desktop.click("source");
        desktop.click("choice File…");
        desktop.choose_file("input.npy");
        desktop.click("tab Graph");
        desktop.click("node mapping");
        CHECK(desktop.text("title") == "Conv");
        CHECK(desktop.text("attribute pads") == "1, 1, 1, 1");

        // The convolution's own result is fused away.
        desktop.click("edge mapping");
        CHECK(has(desktop.text("property Memory"), "fused"));
        desktop.click("Image");
        desktop.click("image", 0.4, 0.6);
        check_pick(desktop.text("picked"), on_cpu(model, "mapping", input));

        desktop.click("Export…");
        desktop.click("export npy");
        desktop.choose_file("mapping.npy");
        check_pick(desktop.text("picked"), importer::read_array(folder / "mapping.npy"));

        // The first convolution's pass ends with the activation, and a step reads that from the arena.
        for (int step = 0; step < 3 && desktop.text("viewing") != "features.active"; ++step) desktop.key("F10");
        CHECK(desktop.text("viewing") == "features.active");
        desktop.click("Image");
        desktop.click("image", 0.3, 0.5);
        check_pick(desktop.text("picked"), on_cpu(model, "features.active", input));
        desktop.click("Stop");

        desktop.key("ctrl+q");
        desktop.click("Cancel");
        desktop.key("ctrl+s");
        desktop.choose_file("missing/out.tpass");
        CHECK(has(desktop.text("message"), "out.tpass"));
        desktop.click("OK");
        CHECK(desktop.text("document") == "model.onnx (unsaved)");
        desktop.key("ctrl+s");
        desktop.choose_file("out.tpass");
        CHECK(desktop.text("document") == "out.tpass");
        desktop.key("ctrl+q", false);
        REQUIRE(desktop.exit_status() == 0);

        const ImportSettings saved = asset::load(folder / "out.tpass").settings;
        REQUIRE(saved.pinned_shapes.size() == 1);
        CHECK(to_string(saved.pinned_shapes[0].shape) == "1x3x24x32");
        REQUIRE(saved.images.size() == 1);
        CHECK(saved.images[0].convention.mean[0] == 0.5F);

        desktop.start();
        desktop.click("recent out.tpass");
        desktop.key("ctrl+i");
        CHECK(desktop.text("shape") == "1x3x24x32");
        CHECK(desktop.text("preset") == "signed: RGB from -1 to 1");
        desktop.click("Cancel");

        // A broken file leaves the model open.
        folder.write("broken.onnx", "not a model");
        desktop.key("ctrl+o");
        desktop.choose_file("broken.onnx");
        CHECK(has(desktop.text("message"), "broken.onnx"));
        desktop.click("OK");
        CHECK(desktop.text("document") == "out.tpass");

        // Appending a field, here a doc_string, leaves a valid ONNX file.
        CHECK(!desktop.shows("Reimport"));
        std::ofstream(folder / "model.onnx", std::ios::app) << "\x32\x03new";
        desktop.click("Reimport");
        CHECK(desktop.text("document") == "out.tpass (unsaved)");
        desktop.key("ctrl+s");
        const ImportSettings again = asset::load(folder / "out.tpass").settings;
        CHECK(again.source_hash != saved.source_hash);
        CHECK(again.pinned_shapes == saved.pinned_shapes);
        CHECK(again.images == saved.images);
    }

    TEST_CASE("the import dialog refuses state that can never be fed back") {
        const Scratch folder;
        fs::copy_file(kUpscaler, folder / "model.onnx");
        Desktop desktop(folder);
        desktop.start("model.onnx --no-run");
        desktop.key("ctrl+i");
        desktop.click("state");
        desktop.click("choice upscaled");
        desktop.click("Import");
        CHECK(has(desktop.text("problem"), "a state pair has one shape"));
    }

    TEST_CASE("the import dialog fits a TFLite model, whose metadata is then on show" * doctest::skip(lacks_shared())) {
        const Scratch folder;
        fs::copy_file(shared_path("tflite-models/face_detection/model.tflite"), folder / "faces.tflite");
        Desktop desktop(folder);
        desktop.start("faces.tflite --no-run");
        CHECK(desktop.text("fact name") == "Short Range Face Detection");
        desktop.key("ctrl+i");
        desktop.click("page Fitting");
        desktop.click("add Tails");
        desktop.click("choice ssd: Boxes from a detector with anchors, such as MediaPipe's");
        desktop.click("Tails");
        desktop.key("End");
        desktop.type(",mos=3");
        desktop.click("Apply");
        CHECK(has(desktop.text("problem"), "no option 'mos'"));
        desktop.click("Tails");
        desktop.key("ctrl+a");
        desktop.type("ssd,most=3");
        desktop.click("Apply");
        CHECK(desktop.shows("port keypoints"));
        desktop.click("Import");
        desktop.key("ctrl+s");
        desktop.choose_file("faces.tpass");
        const Model saved = asset::load(folder / "faces.tpass");
        CHECK(saved.settings.fitting.tails == std::vector<std::string>{"ssd,most=3"});
        CHECK(saved.settings.images.size() == 1);
    }

    TEST_CASE("a decoder takes typed text, shows the next tokens, and generates" * doctest::skip(lacks_shared())) {
        const Scratch folder;
        fs::copy_file(shared_path("decoders/llama_genai_int4/model.onnx"), folder / "model.onnx");
        std::ofstream(folder / "tokenizer.json") << byte_level_tokenizer();
        Desktop desktop(folder);
        desktop.start("model.onnx");
        desktop.click("tab Run");
        desktop.click("text");
        desktop.key("ctrl+a");
        desktop.type("abc ab");
        CHECK(desktop.text("token count") == "3");
        desktop.click("Next tokens");
        CHECK(desktop.shows("candidate 0"));
        desktop.click("Generate");
        CHECK(desktop.shows("reply"));
        CHECK_FALSE(desktop.shows("text problem"));
    }

    TEST_CASE("the import dialog pairs a decoder's caches and reserves room" * doctest::skip(lacks_shared())) {
        const Scratch folder;
        fs::copy_file(shared_path("decoders/llama_genai_int4/model.onnx"), folder / "model.onnx");
        Desktop desktop(folder);
        desktop.start("model.onnx --no-run");
        desktop.key("ctrl+i");
        desktop.click("Feed state back");
        desktop.click("reserve sequence_length");
        desktop.key("End BackSpace");
        desktop.type("32");
        desktop.click("Import");
        desktop.key("ctrl+s");
        desktop.choose_file("decoder.tpass");
        const ImportSettings saved = asset::load(folder / "decoder.tpass").settings;
        CHECK(saved.state_pairs.size() == 4);
        CHECK(saved.reservations == std::vector<Reservation>{{"sequence_length", 32}});
    }

    TEST_CASE("one click on Check selects the operator that gives the first NaN") {
        const Scratch folder;
        asset::save(nan_model(), folder / "nan.tpass");
        Desktop desktop(folder);
        desktop.start("nan.tpass --panel Check");
        desktop.click("Check against the CPU");
        CHECK(desktop.text("verdict") == "First NaN: Sqrt  Sqrt_2");
        CHECK(desktop.text("subtitle") == "Sqrt_2");
        CHECK(has(desktop.text("picked"), "= NaN"));
        desktop.click("Show in the graph");
        CHECK(desktop.text("node Sqrt_2") == "selected");

        desktop.key("slash");
        desktop.type("mul_0");
        desktop.key("Return");
        CHECK(desktop.text("subtitle") == "Mul_0");

        // A reference that the GPU does not match is blamed on its operator.
        importer::write_npy(random_array({1, 2, 8, 8}), folder / "wrong.npy");
        desktop.click("tab Check");
        desktop.click("Add a reference file…");
        desktop.choose_file("wrong.npy");
        desktop.click("Check against files");
        CHECK(desktop.text("verdict") == "First difference: Mul  Mul_0");
    }

    TEST_CASE("every shared model opens" * doctest::skip(lacks_shared())) {
        const Scratch folder;
        for (const auto& entry : fs::directory_iterator(shared_path("models"))) {
            INFO(entry.path().filename().string());
            CHECK(shoot(folder, fmt::format("'{}' --no-run", (entry.path() / "model.onnx").string())) == 0);
            const std::string landmarks = folder.read("landmarks");
            CHECK((has(landmarks, "\nnode ") || has(landmarks, "\ngroup ")));
        }
    }
}
