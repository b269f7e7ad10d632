// Tests hosts that change something in every frame, while the plugin prepares in the background.
#include <set>

#include "tests/guest/preparing_host.hpp"

namespace tp::test {
namespace {

/// Computes y as x reshaped to the input "shape". Each value of that input needs a plan of its own.
Model steered_reshape() {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {5040});
    const TensorIndex y = m.op("Neg", {m.op("Reshape", {x, m.input("shape", {2}, ElementType::Int64)})});
    Model model = m.finish({y});
    model.tensors[y].name = "y";
    return model;
}

/// Computes the first `n` elements of x, negated.
Model steered_slice() {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {1 << 18});
    const TensorIndex y = m.op("Neg", {m.op("Slice", {x, m.ints({0}), m.input("n", {1}, ElementType::Int64)})});
    Model model = m.finish({y});
    model.tensors[y].name = "y";
    return model;
}

/// Returns the number of floats that the last run wrote to a buffer that was all zeros before.
int64_t written(const Host& host, GLuint buffer, int64_t floats) {
    const Array values = host.read_buffer(buffer, 0, ElementType::Float32, {floats});
    int64_t count = 0;
    while (count < floats && values.real(count) != 0) ++count;
    return count;
}

}  // namespace

TEST_CASE("a shape input that changes in every frame does not keep the first plan") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        for (const bool prepared : {true, false}) {
            CAPTURE(mode);
            CAPTURE(prepared);
            PreparingHost host(mode);
            tensorpass::Instance instance = host.instantiate(steered_slice());
            const GLuint output = host.buffer(4 << 18);
            instance.write("x", Floats(1 << 18, 1));
            instance.bind_buffer("y", output);
            int64_t frame = 1;
            write(instance, "n", int64s({frame}));
            if (prepared) instance.prepare();
            std::set<int64_t> lengths;
            host.play_until([&] { return lengths.size() > 4; },
                            [&] {
                                if (instance.enqueue()) lengths.insert(written(host, output, frame + 1));
                                write(instance, "n", int64s({++frame}));
                            });
            host.settle(instance);
            instance.enqueue();
            CHECK(written(host, output, frame + 1) == frame);
            CHECK(host.errors == 0);
        }
    }
}

TEST_CASE("a size that changes in every frame gets runs, each with the data that was written for it") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        for (const bool asks_status : {true, false}) {
            CAPTURE(mode);
            PreparingHost host(mode);
            tensorpass::Instance instance = host.instantiate(scaler({-1}, 2));
            const GLuint output = host.buffer(4 << 18);
            instance.bind_buffer("y", output);
            int64_t size = 0;
            std::set<int64_t> sizes;
            host.play_until([&] { return sizes.size() > 4; },
                            [&] {
                                ++size;
                                write(instance, "x",
                                      floats({size}, std::vector<double>(size, static_cast<double>(size))));
                                if (asks_status) instance.status();
                                if (!instance.enqueue()) return;
                                const int64_t ran = written(host, output, size + 1);
                                REQUIRE(host.read_buffer(output, 0, ElementType::Float32, {1}).real(0) == 2 * ran);
                                sizes.insert(ran);
                            });
            CHECK(host.errors == 0);
        }
    }
}

TEST_CASE("a dragged window gets runs at new sizes, and the picture that is shown meanwhile stays live") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        const auto red = [](int width, float value) {
            return Picture(width, 2, [=](int, int) { return Colour{value, 0, 0, 1}; });
        };
        tensorpass::Instance instance = host.instantiate(scaler({1, 1, -1, -1}, 2));
        std::vector<GLuint> outputs;
        const auto resize = [&] {
            const int width = 4 + static_cast<int>(outputs.size());
            const GLuint input = host.texture(GL_R32F, red(width, 0.25F));
            instance.bind_texture("x", input);
            instance.bind_texture("y", outputs.emplace_back(host.texture(GL_R32F, red(width, 0))));
            return input;
        };
        GLuint shown_input = resize();
        size_t shown = 0;
        instance.prepare();
        instance.enqueue();

        const auto is_filled = [&](GLuint output) { return host.download(output).texels.back()[0] == 0.5F; };
        int stale_frames = 0;
        host.play_until([&] { return outputs.size() > 100 && shown + 1 == outputs.size(); },
                        [&] {
                            const GLuint input = resize();
                            const float value = static_cast<float>(outputs.size()) / 65536;
                            host.upload(shown_input, red(4 + static_cast<int>(shown), value));
                            REQUIRE(instance.enqueue());
                            const bool is_live = host.download(outputs[shown]).texels[0][0] == 2 * value;
                            // A size within the capacity is run in the frame in which it is set.
                            const bool is_current = is_filled(outputs.back());
                            if (is_current) std::tie(shown, shown_input) = std::pair(outputs.size() - 1, input);
                            stale_frames = is_live || is_current ? 0 : stale_frames + 1;
                            REQUIRE(stale_frames <= 1);
                        });
        CHECK(host.errors == 0);
    }
}

TEST_CASE("programs get built during a drag whose textures are deleted in every frame") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        const Model model = image_network({1, 3, -1, -1});
        tensorpass::Instance instance = host.instantiate(model);
        std::array<GLuint, 2> textures{};
        int width = 8;
        host.play_until([&] { return host.context.info().programs_compiled > 4; },
                        [&] {
                            ++width;
                            const std::array<GLuint, 2> old = textures;
                            for (GLuint& texture : textures) texture = host.texture(GL_RGBA16F, {width, 8});
                            instance.bind_texture("x", textures[0]);
                            instance.bind_texture("y", textures[1]);
                            host.gl.DeleteTextures(2, old.data());
                            instance.enqueue();
                        });
        host.settle(instance);
        CHECK(instance.enqueue());
        CHECK(host.errors == 0);
    }
}

TEST_CASE("a shape input that was corrected while its plan failed is tried again") {
    PreparingHost host(TP_PREPARE_INCREMENTAL);
    tensorpass::Instance instance = host.instantiate(steered_reshape());
    instance.write("x", Floats(5040, 1));
    write(instance, "shape", int64s({11, 11}));
    host.context.update();
    write(instance, "shape", int64s({70, 72}));
    host.settle(instance);
    REQUIRE(instance.enqueue());
    CHECK(instance.tensor("y").dims[0] == 70);
}

TEST_CASE("an instance that always has work to prepare leaves time for the others") {
    PreparingHost host(TP_PREPARE_INCREMENTAL);
    std::vector<tensorpass::Instance> busy;
    const tensorpass::Model loaded = host.load(steered_slice());
    while (busy.size() < 8) busy.emplace_back(loaded).write("x", Floats(1 << 18));
    tensorpass::Instance quiet = host.instantiate(image_network({1, 3, 8, 8}));
    int64_t frame = 0;
    host.settle(quiet, [&] {
        for (tensorpass::Instance& instance : busy) write(instance, "n", int64s({++frame}));
    });
    write(quiet, "x", random_array({1, 3, 8, 8}));
    CHECK(quiet.enqueue());
}

}  // namespace tp::test
