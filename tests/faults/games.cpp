#include "tests/faults/games.hpp"

#include <optional>
#include <thread>

#include "runtime/asset/asset.hpp"

namespace tp::test {
namespace {

class Player {
public:
    Player(FaultyDriver& driver, tp_prepare_mode mode, const Attempt& attempt, const Model& model) : attempt_(attempt) {
        if (mode == TP_PREPARE_SHARED_CONTEXT)  // NOLINTNEXTLINE(modernize-make-unique): a context cannot be moved.
            second_.reset(new HeadlessContext(HeadlessContext::sharing(driver.headless)));
        const Bytes asset = asset::encode(model);
        attempt([&] {
            context_.emplace(tp_context_desc{.size = sizeof(tp_context_desc),
                                             .gl_loader = FaultyDriver::loader,
                                             .log = [](void* self, auto...) { ++static_cast<Player*>(self)->logged_; },
                                             .user = this,
                                             .prepare_mode = mode,
                                             .bind_shared_context = bind});
        });
        attempt([&] { model_.emplace(*context_, asset.data(), asset.size()); });
        attempt([&] { instance_.emplace(*model_); });
    }

    void step(const std::function<void(tensorpass::Instance&)>& action) {
        attempt_([&] { action(*instance_); });
    }

    /// Does one whole run. After a failure, a host that prepares in the background must ask for another try.
    void run(bool sliced) {
        bool failed = false;
        step([&](tensorpass::Instance& instance) {
            if (std::exchange(failed, true)) instance.prepare();
            const uint64_t runs = instance.status().runs;
            for (tp_instance_status status{sizeof status}; status.runs <= runs; std::this_thread::yield()) {
                context_->update();
                sliced ? instance.advance(kTinyBudget) : instance.enqueue();
                // Nothing may fail between the end of the run and the end of the step.
                tp_instance_get_status(instance.handle(), &status, nullptr);
            }
        });
    }

    /// Reloads the model. An instance that cannot prepare the new one logs why, and keeps running the old one.
    void reload(const Model& model) {
        const Bytes asset = asset::encode(model);
        step([&](tensorpass::Instance& instance) {
            do {
                logged_ = 0;
                model_->reload({sizeof(tp_model_desc), nullptr, asset.data(), asset.size()});
                instance.prepare();
            } while (logged_ > 0);
        });
    }

    void expect(const char* output, const Floats& expected) {
        Floats values;
        step([&](tensorpass::Instance& instance) { values = instance.read<float>(output); });
        CHECK(values == expected);
    }

private:
    static int bind(void* self, int current) {
        const HeadlessContext& second = *static_cast<Player*>(self)->second_;
        current != 0 ? second.make_current() : second.release();
        return 1;
    }

    const Attempt& attempt_;
    std::unique_ptr<HeadlessContext> second_;
    int logged_ = 0;
    std::optional<tensorpass::Context> context_;
    std::optional<tensorpass::Model> model_;
    std::optional<tensorpass::Instance> instance_;
};

/// A model of two convolutions, so that it has weights and an intermediate tensor. The first swaps red and blue.
Model tint(double gain) {
    return x_to_y({1, 3, -1, -1}, [&](ModelBuilder& m, TensorIndex x) {
        const TensorIndex swapped = m.op("Conv", {x, m.constant(floats({3, 3, 1, 1}, {0, 0, 1, 0, 1, 0, 1, 0, 0}))});
        return m.op("Conv", {swapped, m.constant(floats({3, 3, 1, 1}, {gain, 0, 0, 0, gain, 0, 0, 0, gain}))});
    });
}

void play_pictures(FaultyDriver& driver, tp_prepare_mode mode, const Attempt& attempt) {
    using Texel = std::array<uint8_t, 4>;
    const GladGLContext& gl = driver.gl;
    GLuint texture = 0;
    gl.GenTextures(1, &texture);
    gl.BindTexture(GL_TEXTURE_2D, texture);
    gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_SRGB8_ALPHA8, 1, 1);

    Player player(driver, mode, attempt, tint(2));
    const Texel camera{10, 20, 30, 255};
    player.step([&](auto& instance) {
        instance.write_image("x", {sizeof(tp_image_desc), TP_PIXELS_RGBA8, camera.data(), 1, 1});
    });
    player.step([&](auto& instance) { instance.bind_texture("y", texture); });
    const auto expect = [&](const Texel& expected) {
        Texel shown{};
        gl.GetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, shown.data());
        // After a reset the host reads back nothing, and only its next call reports the loss.
        if (shown != expected) player.run(false);
        CHECK(shown == expected);
    };
    player.run(false);
    expect({60, 40, 20, 255});
    player.reload(tint(3));
    player.run(true);
    expect({90, 60, 30, 255});
    gl.DeleteTextures(1, &texture);
}

void play_state(FaultyDriver& driver, tp_prepare_mode mode, const Attempt& attempt) {
    Player player(driver, mode, attempt, accumulator({2, 1}));
    player.step([](auto& instance) { instance.write("x", Floats{1, 2}); });
    player.step([](auto& instance) { instance.write_state("sum", 1, 1, Floats{10}); });
    player.run(false);
    player.run(true);
    player.expect("y", {-2, -14});
    player.step([](auto& instance) { instance.request_readback("y"); });
    Floats copy(2);
    player.step([&](auto& instance) {
        while (!instance.poll_readback("y", copy)) std::this_thread::yield();
    });
    CHECK(copy == Floats{-2, -14});
}

/// Plays a model that runs in segments. The GPU decides a shape, which splits the run, and then decides the size of the
/// output. The model draws random numbers too.
void play_segments(FaultyDriver& driver, tp_prepare_mode mode, const Attempt& attempt) {
    constexpr int64_t kTooManyForTheHost = 1100;
    Player player(driver, mode, attempt, x_to_y({kTooManyForTheHost}, [](ModelBuilder& m, TensorIndex x) {
                      const TensorIndex zeros = m.op("ConstantOfShape", {m.op("ArgMax", {x})});
                      const TensorIndex noise = m.op("Add", {m.op("RandomUniformLike", {zeros}), m.scalar(1)});
                      return m.op("Cast", {m.op("NonZero", {noise})}, {{"to", int64_t{1}}});
                  }));
    Floats x(kTooManyForTheHost);
    x[3] = 1;
    player.step([&](auto& instance) { instance.write("x", x); });
    player.run(true);
    player.expect("y", {0, 1, 2});
}

}  // namespace

std::span<const Game> games() {
    static constexpr std::array kGames{Game{"state", play_state}, Game{"pictures", play_pictures},
                                       Game{"segments", play_segments}};
    return kGames;
}

}  // namespace tp::test
