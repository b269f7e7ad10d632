// Runs the manual's code.
#include <imgui.h>

#include <numeric>
#include <optional>
#include <tensorpass_inspector.hpp>

#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "tensorpass_text.hpp"
#include "tests/manual/c_blocks.h"
#include "tests/support/host.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tokenizers.hpp"

namespace tp::test {
namespace {

namespace fs = std::filesystem;

constexpr auto glfwGetProcAddress = GlMonitor::loader;

/// A host in a folder that holds "upscaler.tpass", and a flat picture, which upscaling must leave as it is.
struct Reader : Host {
    Reader() {
        fs::copy_file(TENSORPASS_SAMPLE_DIR "/upscaler_x2.tpass", folder / "upscaler.tpass");
        fs::current_path(folder.path());
    }
    ~Reader() { fs::current_path(previous); }

    static Picture flat(int side) {
        return {side, side, [](int, int) { return Colour{0.25F, 0.5F, 0.75F, 1}; }};
    }

    /// Away from the border, where the convolutions see zeros.
    void check_upscaled(GLuint picture) const { check_same(download(picture).part({12, 12, 8, 8}), flat(8), 0.02F); }

    Scratch folder;
    fs::path previous = fs::current_path();
    GLuint half_size_scene = texture(GL_RGBA8, flat(16));
    GLuint full_size_picture = texture(GL_RGBA8, {32, 32});
};

}  // namespace

TEST_CASE_FIXTURE(Reader, "the README's host") {
#include "README_1.inc"
    check_upscaled(full_size_picture);
}

TEST_CASE_FIXTURE(Reader, "the first model") {
#include "first-model_1.inc"
#include "first-model_2.inc"
    check_upscaled(full_size_picture);
}

TEST_CASE_FIXTURE(Reader, "a time budget") {
    tensorpass::Instance upscaler(tensorpass::Model(context, "upscaler.tpass"));
    upscaler.bind_texture("image", half_size_scene);
    upscaler.bind_texture("upscaled", full_size_picture);
    while (true) {
#include "time-budget_1.inc"
        if (has_new_picture) break;
    }
    check_upscaled(full_size_picture);
}

TEST_CASE_FIXTURE(Reader, "a resize that is prepared in the background never shows an empty picture") {
#include "avoiding-hitches_1.inc"
    tensorpass::Instance upscaler(tensorpass::Model(context, "upscaler.tpass"));
    GLuint scene = half_size_scene;
    GLuint picture = full_size_picture;
    upscaler.bind_texture("image", scene);
    upscaler.bind_texture("upscaled", picture);
    upscaler.prepare();
    upscaler.enqueue();

    const GLuint new_scene = texture(GL_RGBA8, {24, 24});
    const GLuint new_picture = texture(GL_RGBA8, {48, 48});
    const auto draw_scene_into = [&](GLuint target) { upload(target, flat(target == new_scene ? 24 : 16)); };
    const auto show = [&](GLuint shown) { check_upscaled(shown); };
    for (bool resized = true; picture != new_picture; resized = false) {
#include "avoiding-hitches_2.inc"
    }
}

TEST_CASE_FIXTURE(Host, "a decoder's cache grows with its runs, and can be cut short") {
    constexpr int64_t width = 4;
    ModelBuilder m;
    const TensorIndex x = m.input("x", {1, -1, width});
    const TensorIndex present = m.op("Concat", {m.input("cache", {1, -1, width}), x}, {{"axis", int64_t{1}}});
    Model model = with_symbols(with_symbols(m.finish({present}), 0, {"", "new"}), 1, {"", "past"});
    model.settings.state_pairs = {{model.tensors[present].name, "cache", 0}};
    tensorpass::Instance decoder = instantiate(model);
    const std::vector<Floats> steps{Floats(width, 1), Floats(3 * width, 2)};
#include "changing-sizes_1.inc"
    Floats cache(2 * width);
    decoder.read_state("cache", 0, 1, cache);
    CHECK(cache == Floats{1, 1, 1, 1, 2, 2, 2, 2});
}

TEST_CASE_FIXTURE(Host, "a character's reply streams in") {
    // The model always says the token 2, which is "a".
    ModelBuilder m;
    const TensorIndex zeros = m.op("Gather", {m.constant(floats({16, 1}, std::vector<double>(16))),
                                              m.input("input_ids", {1, -1}, ElementType::Int64)});
    std::vector<double> logits(16);
    logits[2] = 99;
    Model decoder = importer::apply_options(m.finish({m.op("Add", {zeros, m.reals(logits)})}),
                                            {.fitting = {.tails = {"generate"}}});
    decoder.metadata.entries.push_back({"tokenizer.json", byte_level_tokenizer().dump()});
    const tensorpass::Model model = load(decoder);
    const std::string typed = "abc";
    std::string shown;
    const auto show = [&](const char* text) { shown = text; };
#include "text_1.inc"
    CHECK(shown == std::string(60, 'a'));
}

TEST_CASE_FIXTURE(Host, "a crowd's living rows get the actions that the whole batch gives them") {
    const tensorpass::Model model(context, TENSORPASS_SAMPLE_DIR "/crowd_policy.tpass");
    constexpr int64_t capacity = 64;
    constexpr uint32_t living = 5;
    Floats observations(size_t{living} * 10);
    std::iota(observations.begin(), observations.end(), -20.0F);
    for (float& value : observations) value /= 16;

    tensorpass::Instance policy(model);
#include "state-and-crowds_1.inc"
    Floats actions = policy.read<float>("action");
    policy.set_rows(capacity);
    policy.enqueue();
    Floats expected = policy.read<float>("action");
    actions.resize(size_t{2} * living);
    expected.resize(actions.size());
    CHECK(actions == expected);
    CHECK(actions.back() != 0);
}

TEST_CASE_FIXTURE(Reader, "agents with cameras each act on their own view") {
    // The policy picks the brightest of red, green and blue.
    Model model = x_to_y({-1, 3, 64, 84}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("ArgMax", {m.op("Flatten", {m.op("GlobalAveragePool", {x})})}, {{"axis", int64_t{1}}});
    });
    model.tensors[model.main().inputs[0]].name = "obs_0";
    model.tensors[model.main().outputs[0]].name = "discrete_actions";
    folder.write("gridworld.tpass", as_text(asset::encode(model).span()));
    GLuint views = 0;
    gl.GenTextures(1, &views);
    gl.BindTexture(GL_TEXTURE_2D_ARRAY, views);
    gl.TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, 84, 64, 8);
    constexpr uint32_t living = 3;
    for (int agent = 0; agent < 3; ++agent) {
        const std::vector<uint32_t> view(size_t{84} * 64, 0xFF0000U >> (8 * agent));
        gl.TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, agent, 84, 64, 1, GL_RGBA, GL_UNSIGNED_BYTE, view.data());
    }
    std::vector<int32_t> actions;
#include "policies_1.inc"
    CHECK(actions == std::vector<int32_t>{2, 1, 0});
}

TEST_CASE_FIXTURE(Reader, "loading in C, and then the inspector") {
    tp_model model{};
    tp_instance instance{};
    REQUIRE(load_as_in_api(context.handle(), &model) == TP_OK);
    REQUIRE(tp_instance_create(model, &instance, nullptr) == TP_OK);

    ImGui::CreateContext();
    ImGui::GetIO().DisplaySize = {800, 600};
    ImGui::GetIO().Fonts->Build();
    ImGui::NewFrame();
    {
        const bool pressed_f1 = true;
#include "editor_1.inc"
        CHECK(inspector.has_value());
    }
    ImGui::Render();
    ImGui::DestroyContext();
}

TEST_CASE_FIXTURE(Host, "a letterboxed texture") {
    Model model = scaler({1, 3, 4, 4}, 1);
    model.tensors[model.main().inputs[0]].name = "input";
    const tensorpass::Model loaded = load(model);
    tensorpass::Instance instance(loaded);
    const Picture scene = Picture::noise(4, 2);
    REQUIRE(bind_as_in_textures(loaded.handle(), instance.handle(), texture(GL_RGBA32F, scene)) == TP_OK);
    instance.enqueue();
    check_close(read(instance, "y"), Picture(4, 4).with(scene.flipped(), 0, 1).tensor(3));
}

TEST_CASE_FIXTURE(Host, "the custom operator Roll") {
    REQUIRE(register_as_in_custom_operators(context.handle()) == TP_OK);
    Model model = x_to_y({1, 1, 1, 3}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("Roll", {x}, {{"shift", int64_t{1}}});
    });
    model.graphs[0].operators[0].domain = "game";
    model.settings.kept_operators = {{"game", "Roll"}};
    tensorpass::Instance instance = instantiate(model);
    instance.write("x", Floats{1, 2, 3});
    instance.enqueue();
    CHECK(instance.read<float>("y") == Floats{3, 1, 2});
}

TEST_CASE_FIXTURE(Host, "reading back without waiting") {
    tensorpass::Instance policy = instantiate(scaler({2}, 2));
    const Floats observations{1, 2};
    Floats actions(2);
    Floats applied;
    const auto apply = [&](const Floats& values) { applied = values; };
    while (applied.empty()) {
#include "hosting_1.inc"
    }
    CHECK(applied == Floats{2, 4});
}

TEST_CASE_FIXTURE(Reader, "a program with no context to lend") {
#include "own-context_1.inc"
    upscaler.set_shape("image", {1, 3, 16, 16});
    upscaler.write("image", Floats(size_t{3} * 16 * 16, 0.5F));
    upscaler.enqueue();
    CHECK(upscaler.read<float>("upscaled")[16 * 32 + 16] == doctest::Approx(0.5).epsilon(0.02));
}

}  // namespace tp::test
