// The views of results and the timeline, driven with the mouse and the keyboard.
#include <fstream>
#include <sstream>
#include <thread>

#include "editor/inspector/support/widgets.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "plugin/sound/sound.hpp"
#include "runtime/asset/asset.hpp"
#include "tensorpass_inspector.hpp"
#include "tests/editor/desktop.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace {

using namespace tp;
using namespace tp::test;
namespace ui = inspector::ui;

/// Takes a picture of 40 by 40 in a letterbox, and gives these values whatever it holds.
Model picture_model(const Array& values) {
    Model model = x_to_y({1, 3, 40, 40}, [&](ModelBuilder& m, TensorIndex x) {
        const auto mean = m.op("ReduceMean", {x}, {{"keepdims", int64_t{0}}});
        return m.op("Add", {m.constant(values), m.op("Floor", {m.op("Mul", {mean, m.scalar(0.5)})})});
    });
    model.settings.images = {{"x", {.fit = Fit::Letterbox}}};
    return model;
}

Array two_boxes() {
    return floats({2, 6}, {10, 15, 30, 25, 0.9, 1, 2, 12, 8, 20, 0.4, 0});
}

/// Gives "y", the sum of the means of all the inputs so far, and carries that as state.
Model summing_model(const Shape& shape) {
    ModelBuilder m;
    const auto mean = m.op("ReduceMean", {m.input("x", shape)}, {{"keepdims", int64_t{0}}});
    const auto sum = m.op("Add", {m.input("sum", {1, 1}), mean});
    const auto y = m.op("Abs", {sum});
    Model model = m.finish({y, sum});
    model.tensors[y].name = "y";
    model.settings.state_pairs = {{model.tensors[sum].name, "sum"}};
    return model;
}

void write_grey(const Scratch& folder, const std::string& name, int width, int height, uint8_t level) {
    const std::vector<uint8_t> pixels(static_cast<size_t>(width) * height, level);
    folder.write(name, as_text(toolkit::encode_png(pixels.data(), width, height, 1).span()));
}

/// Returns a landmark's corners, as shares of the picture that it was drawn on.
std::array<double, 4> on_backdrop(const Scratch& folder, const std::string& name) {
    const std::string all = folder.read("landmarks");
    const auto corners = [&](const std::string& landmark) {
        const size_t at = all.rfind("\n" + landmark + "\t");
        REQUIRE(at != std::string::npos);
        std::array<double, 4> box{};
        std::istringstream(all.substr(all.find('\t', at + landmark.size() + 2))) >> box[0] >> box[1] >> box[2] >>
            box[3];
        return box;
    };
    const std::array<double, 4> frame = corners("backdrop");
    std::array<double, 4> box = corners(name);
    for (size_t i = 0; i < 4; ++i) box[i] = (box[i] - frame[i % 2]) / (frame[i % 2 + 2] - frame[i % 2]);
    return box;
}

void check_near(const std::array<double, 4>& actual, const std::array<double, 4>& expected) {
    for (size_t i = 0; i < 4; ++i) CHECK(std::abs(actual[i] - expected[i]) < 0.01);
}

/// Waits for SDL's disk driver to write a sample that is not silence, and returns it.
float first_played(const Scratch& folder) {
    for (int tries = 0; tries < 3000; ++tries) {
        std::ifstream file(folder / "sdlaudio.raw", std::ios::binary);
        for (float sample = 0; file.read(reinterpret_cast<char*>(&sample), sizeof sample);) {
            if (sample != 0) return sample;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return 0;
}

void fill(Desktop& desktop, const std::string& field, const std::string& text) {
    desktop.click(field);
    desktop.key("ctrl+a");
    desktop.type(text);
    desktop.key("Return");
}

void choose(Desktop& desktop, const std::string& field, const std::string& choice) {
    desktop.click(field);
    desktop.click("choice " + choice);
}

void close_form(Desktop& desktop) {
    desktop.click("document");
}

/// A game's Dear ImGui, with no window.
class Game {
public:
    explicit Game(tensorpass::Instance& instance) : panels(instance.handle(), HeadlessContext::loader) {
        ImGui::CreateContext();
        ImGui::GetIO().IniFilename = nullptr;
        ImGui::GetIO().DisplaySize = {1280, 720};
        ImGui::GetIO().Fonts->Build();
        ui::landmarks = &marks_;
    }
    Game(const Game&) = delete;
    Game& operator=(const Game&) = delete;
    ~Game() {
        ui::landmarks = nullptr;
        ImGui::DestroyContext();
    }

    /// Draws frames until a landmark appears whose text has this part.
    ui::Landmark await(const std::string& name, const std::string& part = "") {
        for (int tries = 0; tries < 20000; ++tries) {
            draw();
            for (const ui::Landmark& mark : marks_) {
                if (mark.name == name && contains(mark.text, part)) return mark;
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
        FAIL("the panels do not show ", name, " with ", part);
        return {};
    }

    void click(const std::string& name) {
        await(name);
        const ui::Landmark at = await(name);
        ImGui::GetIO().MousePos = {(at.min.x + at.max.x) / 2, (at.min.y + at.max.y) / 2};
        for (const bool is_down : {false, true, false}) {
            ImGui::GetIO().MouseDown[0] = is_down;
            draw();
        }
    }

    tensorpass::Inspector panels;

private:
    void draw() {
        marks_.clear();
        ImGui::NewFrame();
        ImGui::SetNextWindowPos({0, 0});
        ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
        if (ImGui::Begin("Tensorpass")) panels.draw();
        ImGui::End();
        ImGui::Render();
    }

    std::vector<ui::Landmark> marks_;
};

}  // namespace

TEST_CASE("a game's inspector uses the asset's view and labels, and takes corrections") {
    Model model = picture_model(two_boxes());
    model.metadata.labels = {{"y", {"cat", "100%s##dog"}}};
    model.metadata.entries = {{"y: view", "boxes,columns=x1:y1:x2:y2:score:class,threshold=0.5"}};
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    const std::vector<uint8_t> frame(80 * 40, 100);
    instance.write_image("x", {sizeof(tp_image_desc), TP_PIXELS_R8, frame.data(), 80, 40});

    Game game(instance);
    CHECK(game.await("result").text == "1 box, in the input's 40x40 pixels;  0.900  100%s##dog  (10, 15) to (30, 25)");
    CHECK(game.await("backdrop").text == "40x40");
    game.click("Over time");
    CHECK(game.await("track ").text == "100%s##dog 0.9");
    game.click("View…");
    game.click("Guess again");
    CHECK(contains(game.await("result", "2 boxes").text, "0.400  cat"));
    CHECK(instance.status().runs == 0);
}

TEST_CASE("a game's inspector plays a waveform through the game") {
    Model model = x_to_y({1, 80000}, [](ModelBuilder& m, TensorIndex x) { return m.op("Neg", {x}); });
    model.metadata.entries = {{"y: view", "waveform"}, {"sample_rate", "1000"}};
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    std::vector<float> samples(80000, 0.25F);
    samples[1] = -7;
    instance.write("x", samples);

    Game game(instance);
    std::vector<std::pair<std::vector<float>, int>> heard;
    game.panels.set_loudspeaker([&](const float* first, size_t count, int rate) {
        heard.emplace_back(std::vector(first, first + count), rate);
    });
    game.click("Play");
    game.click("Pause");
    REQUIRE(heard.size() == 2);
    REQUIRE(heard[0].first.size() == samples.size());
    CHECK(heard[0].first[0] == -0.25F);
    CHECK(heard[0].first[1] == 1);
    CHECK(heard[0].second == 1000);
    CHECK(heard[1].first.empty());
}

TEST_SUITE("slow") {
    TEST_CASE("boxes lie on the picture through its fit, and a corrected view is saved") {
        const Scratch folder;
        asset::save(picture_model(two_boxes()), folder / "boxes.tpass");
        write_grey(folder, "wide.png", 800, 400, 0);
        folder.write("names.txt", "cat\ndog\n");
        Desktop desktop(folder);
        desktop.start("boxes.tpass --input wide.png");
        CHECK(desktop.text("result").starts_with("2 boxes"));
        CHECK(desktop.text("backdrop") == "800x400");
        check_near(on_backdrop(folder, "first box"), {0.25, 0.25, 0.75, 0.75});

        desktop.click("View…");
        fill(desktop, "Columns", "x1:y1:x3");
        CHECK(contains(desktop.text("view problem"), "'x3' is no column"));
        CHECK(desktop.text("document") == "boxes.tpass");
        fill(desktop, "Columns", "y1:x1:y2:x2:score:class");
        check_near(on_backdrop(folder, "first box"), {0.375, 0, 0.625, 1});
        desktop.click("Threshold", 0.6);
        desktop.click("Class names…");
        desktop.choose_file("names.txt");
        const std::string corrected = "1 box, in the input's 40x40 pixels;  0.900  dog  (15, 10) to (25, 30)";
        CHECK(desktop.text("result") == corrected);

        desktop.click("Export…");
        desktop.click("export png");
        desktop.choose_file("overlay.png");
        const Array overlay = toolkit::read_picture_file(folder / "overlay.png");
        REQUIRE(overlay.shape == Shape{400, 800, 4});
        CHECK(overlay.real((200 * 800 + 300) * 4 + 1) > 0);
        CHECK(overlay.real((200 * 800 + 400) * 4 + 1) == 0);

        // Importing again keeps the choices, though they have not been saved.
        desktop.key("ctrl+i");
        desktop.click("Import");
        CHECK(desktop.text("result") == corrected);
        CHECK(desktop.text("document") == "boxes.tpass (unsaved)");
        desktop.key("ctrl+s");
        CHECK(asset::load(folder / "boxes.tpass").metadata.labels == std::vector<Labels>{{"y", {"cat", "dog"}}});
        desktop.start("boxes.tpass --input wide.png");
        CHECK(desktop.text("result") == corrected);
    }

    TEST_CASE("a tensor can be seen in another shape, and as each kind of result") {
        const Scratch folder;
        asset::save(picture_model(floats({1, 8}, {10, 15, 30, 25, 20, 20, 0, 0})), folder / "any.tpass");
        write_grey(folder, "wide.png", 80, 40, 0);
        Desktop desktop(folder);
        desktop.start("any.tpass --input wide.png");
        CHECK(contains(desktop.text("result"), "top 5, after a softmax;  0.993  class 2;"));
        desktop.click("View…");
        choose(desktop, "Show as", "Points");
        check_near(on_backdrop(folder, "first point"), {0.25, 0.25, 0.25, 0.25});
        choose(desktop, "Show as", "Mask");
        fill(desktop, "Shape", "3x3");
        CHECK(contains(desktop.text("view problem"), "does not hold the 8 elements"));
        fill(desktop, "Shape", "[2, -1]");
        CHECK(desktop.text("result").starts_with("a mask of 4x2"));
        choose(desktop, "Show as", "Line");
        close_form(desktop);
        desktop.click("plot", 0.6);
        CHECK(desktop.text("pointed") == "2: 30 0");
        desktop.click("Image");
        desktop.click("image", 0.4, 0.6);
        CHECK(desktop.text("picked") == "[1, 1] = 20");
    }

    TEST_CASE("a sound streams through a model with state, and the timeline goes to any step") {
        const Scratch folder;
        asset::save(summing_model({1, -1}), folder / "sum.tpass");
        // Each run of 512 samples has a mean of 1/8, 2/8, 3/8 or 4/8.
        Sound sound{{}, 16000};
        for (int step = 1; step <= 4; ++step) sound.samples.resize(step * 512, static_cast<float>(step) / 8);
        write_file(folder / "steps.wav", encode_wav(sound));
        setenv("SDL_AUDIODRIVER", "disk", 1);
        Desktop desktop(folder);
        desktop.start("sum.tpass --input steps.wav 2>err");
        const auto check_step = [&](const char* step, double sum) {
            CHECK(desktop.text("step").starts_with(step));
            CHECK(std::abs(std::stod(desktop.text("result")) - sum) < 0.001);
            CHECK(std::abs(std::stod(desktop.text("track y")) - sum) < 0.006);
        };
        check_step("Step 1 of 4", 0.125);
        CHECK(contains(desktop.text("stream remark"), "guessed rate and window"));
        desktop.click("lane", 0.9);
        check_step("Step 4 of 4", 1.25);
        desktop.click("Spectrum");
        desktop.click("sound lane", 0.3);
        check_step("Step 2 of 4", 0.375);
        desktop.click("Run");
        check_step("Step 3 of 4", 0.75);

        // A window that is longer than the hop starts with what came before.
        fill(desktop, "hop", "256");
        fill(desktop, "window", "1024");
        fill(desktop, "hop", "0");
        CHECK(contains(desktop.text("stream remark"), "'hop' must be"));
        fill(desktop, "hop", "512");
        check_step("Step 3 of 4", 0.0625 + 0.1875 + 0.3125);
        desktop.key("ctrl+s");
        const Model saved = asset::load(folder / "sum.tpass");
        REQUIRE(saved.metadata.find("x: view") != nullptr);
        CHECK(*saved.metadata.find("x: view") == "waveform,rate=16000,window=1024,hop=512");

        desktop.click("Play sound");
        CHECK(std::abs(first_played(folder) - 0.375) < 0.001);

        // An input of a fixed length sets the window, and an output that is a sound is joined up.
        asset::save(x_to_y({1, 256}, [](ModelBuilder& m, TensorIndex x) { return m.op("Neg", {x}); }),
                    folder / "echo.tpass");
        desktop.start("echo.tpass --input steps.wav 2>err");
        std::filesystem::remove(folder / "sdlaudio.raw");
        desktop.click("lane", 0.8);
        CHECK(desktop.text("step").starts_with("Step 7 of 8"));
        desktop.click("Play output");
        CHECK(std::abs(first_played(folder) + 0.5) < 0.001);
        unsetenv("SDL_AUDIODRIVER");
    }

    TEST_CASE("a folder of frames streams in the order of its numbers, and stops at a broken one") {
        const Scratch folder;
        asset::save(summing_model({1, 3, 8, 8}), folder / "sum.tpass");
        write_grey(folder, "frames/9.png", 8, 8, 51);
        write_grey(folder, "frames/10.png", 16, 12, 102);
        write_grey(folder, "frames/11.png", 8, 8, 255);
        folder.write("frames/notes.txt", "no frame");
        Desktop desktop(folder);
        desktop.start("sum.tpass --panel Run");
        const std::string first = desktop.text("result");
        desktop.click("Run");
        CHECK(desktop.text("result") != first);
        const double twice = std::stod(desktop.text("result"));
        desktop.click("Reset state");
        CHECK(std::stod(desktop.text("result")) < 0.75 * twice);

        choose(desktop, "source", "Frames…");
        desktop.choose_file("frames/11.png");
        CHECK(desktop.text("step") == "Step 1 of 3: 9.png");
        CHECK(desktop.text("result") == "0.2");
        desktop.click("Play frames");
        CHECK(desktop.text("result") == "1.6");
        desktop.click("<");
        CHECK(desktop.text("step") == "Step 2 of 3: 10.png");
        CHECK(desktop.text("result") == "0.6");

        folder.write("frames/12.png", "broken");
        desktop.start("sum.tpass --input frames");
        CHECK(contains(desktop.text("stream remark"), "step 4: "));
        CHECK(contains(desktop.text("stream remark"), "12.png"));
        desktop.click("lane", 0.6);
        CHECK(desktop.text("result") == "1.6");
    }

    TEST_CASE("the editor takes numbers, tables and pictures for any input that the command line does") {
        const Scratch folder;
        ModelBuilder m;
        const auto table = m.op("Mul", {m.input("table", {1, 2}), m.input("gain", {})});
        const auto mean = m.op("ReduceMean", {m.input("plane", {1, 6, 6})}, {{"keepdims", int64_t{0}}});
        asset::save(m.finish({m.op("Add", {table, mean})}), folder / "mix.tpass");
        folder.write("table.csv", "left;right\n1;2\n");
        write_grey(folder, "plane.png", 6, 6, 51);
        Desktop desktop(folder);
        desktop.start("mix.tpass --input table.csv --input gain=10 --input plane=plane.png --panel Run");
        CHECK(desktop.text("result") == "10.2, 20.2");
        CHECK(contains(desktop.text("input note"), "header"));
    }
}
