// Tests what a host may count on in every frame.
#include "tests/guest/hostile_state.hpp"
#include "tests/support/allocations.hpp"

namespace tp::test {
namespace {

/// Makes one call to the plugin, which the string names.
using Caller = std::function<void(const char*, const std::function<void()>&)>;

const Caller kPlainCaller = [](const char*, const std::function<void()>& call) { call(); };

/// A game that uses most of the API in each frame: a sliced filter from texture to texture, a camera, and a crowd.
class Game {
public:
    explicit Game(const Host& host)
        : host_(host),
          scenes_{host.texture(GL_RGBA16F, Picture::noise(16, 12, 1)),
                  host.texture(GL_RGBA16F, Picture::noise(16, 12, 2))},
          filtered_(host.texture(GL_SRGB8_ALPHA8, {16, 12})),
          preview_(host.texture(GL_RGBA8, {8, 8})),
          actions_(host.buffer(kAgents * 2 * sizeof(float))) {}

    void load(const Caller& call) {
        call("load", [&] {
            filter_.emplace(host_.instantiate(image_network({1, 3, -1, -1})));
            camera_.emplace(host_.instantiate(scaler({1, 3, 8, 8}, 0.5)));
            crowd_.emplace(host_.instantiate(accumulator({kAgents, 2})));
        });
        call("bind", [&] {
            filter_->bind_texture("x", scenes_[0]);
            filter_->bind_texture("y", filtered_);
            camera_->write_image("x", image_);
            camera_->bind_texture("y", preview_);
            crowd_->bind_buffer("y", actions_);
            crowd_->set_rows(kAgents);
        });
        for (auto* instance : {&filter_, &camera_, &crowd_}) call("prepare", [&] { (*instance)->prepare(); });
    }

    void frame(tensorpass::Context& context, int number, const Caller& call) {
        const auto row = static_cast<uint32_t>(number % kAgents);
        const tp_transform_desc zoom{sizeof zoom, 0, 0, {0.5F, 0, static_cast<float>(row) / 32, 0, 0.5F, 0.25F}};
        call("update", [&] { context.update(); });
        call("bind_texture", [&] { filter_->bind_texture("x", scenes_[number % 2]); });
        call("advance", [&] { filter_->advance(kTinyBudget); });
        if (number % 50 == 20) call("cancel", [&] { filter_->cancel(); });
        if (number % 10 == 9) call("enqueue the rest", [&] { filter_->enqueue(); });
        call("write_image", [&] { camera_->write_image("x", image_); });
        call("set_transform", [&] { camera_->set_transform("x", zoom); });
        call("enqueue to a texture", [&] { camera_->enqueue(); });
        call("write", [&] { crowd_->write("x", senses_); });
        call("set_rows", [&] { crowd_->set_rows(1 + row); });
        call("reset_state", [&] { crowd_->reset_state(nullptr, (row + 5) % kAgents, 1); });
        call("write_state", [&] { crowd_->write_state("sum", (row + 3) % kAgents, 1, one_row_); });
        call("bind_buffer", [&] { crowd_->bind_buffer("y", actions_); });
        call("enqueue to a buffer", [&] { crowd_->enqueue(); });
        call("request_readback", [&] { crowd_->request_readback("sum"); });
        call("poll_readback", [&] { arrivals += crowd_->poll_readback("sum", received_) ? 1 : 0; });
        call("queries", [&] {
            context.info();
            filter_->status();
            filter_->tensor("y");
            camera_->mapping("x");
            crowd_->buffer("next");
        });
    }

    /// Makes the blocking calls, and destroys the instances.
    void quit(const Caller& call) {
        call("enqueue", [&] { filter_->enqueue(); });
        call("read", [&] { crowd_->read<float>("next"); });
        call("read_state", [&] { crowd_->read_state("sum", 0, kAgents, received_); });
        for (auto* instance : {&filter_, &camera_, &crowd_}) call("destroy", [&] { instance->reset(); });
    }

    /// Returns the results. Call it after quit().
    std::vector<Array> results() const {
        return {host_.download(filtered_).tensor(4), host_.download(preview_).tensor(4),
                floats({kAgents, 2}, {received_.begin(), received_.end()})};
    }

    int arrivals = 0;

private:
    static constexpr int kAgents = 16;

    const Host& host_;
    std::array<GLuint, 2> scenes_;
    GLuint filtered_;
    GLuint preview_;
    GLuint actions_;
    const Array pixels_ = random_array({9, 50}, 1, ElementType::Uint8);
    const tp_image_desc image_{sizeof image_, TP_PIXELS_BGRA8, pixels_.bytes.data(), 11, 9, 50, TP_TEXTURE_TRANSFORMED};
    const Floats senses_ = Floats(2 * kAgents, 1);
    const Floats one_row_{5, 7};
    Floats received_ = Floats(2 * kAgents);
    std::optional<tensorpass::Instance> filter_;
    std::optional<tensorpass::Instance> camera_;
    std::optional<tensorpass::Instance> crowd_;
};

/// This many frames may still allocate, since the first sliced run and the first readbacks create their buffers.
constexpr int kSettlingFrames = 10;

/// Plays the game and returns its results. `between` runs before each call to the plugin.
std::vector<Array> play(uint32_t flags, int frames, const std::function<void(const Host&)>& between = nullptr) {
    Host host(flags);
    Game game(host);
    const Caller call = [&](const char*, const std::function<void()>& action) {
        if (between) between(host);
        action();
    };
    game.load(call);
    for (int number = 0; number < frames; ++number) game.frame(host.context, number, call);
    game.quit(call);
    return game.results();
}

void check_steady_frames(int steady_frames) {
    const int frames = kSettlingFrames + steady_frames;
    const std::vector<Array> expected = play(0, frames);
    for (const tp_prepare_mode mode : {TP_PREPARE_BLOCKING, TP_PREPARE_INCREMENTAL}) {
        CAPTURE(mode);
        Host host;
        Game game(host);
        {
            const HostileState hostile(host);
            bool steady = false;
            int64_t allocations_before = 0;
            const Caller call = [&](const char* name, const std::function<void()>& action) {
                host.monitor.counts = {};
                const int64_t allocations = plugin_allocations(action).made;
                const GlMonitor::Counts& counts = host.monitor.counts;
                const std::string change = hostile.first_change();
                if (!change.empty()) FAIL(std::string(name), ": ", change);
                if (!steady) allocations_before += allocations;
                if (steady && allocations + counts.compiles() + counts.waits > 0) {
                    FAIL(std::string(name), ": ", allocations, " allocations, ", counts.compiles(), " compiles, ",
                         counts.waits, " waits");
                }
            };
            call("create", [&] {
                host.context = tensorpass::Context(
                    {.size = sizeof(tp_context_desc), .gl_loader = GlMonitor::loader, .prepare_mode = mode});
            });
            game.load(call);
            for (int number = 0; number < frames; ++number) {
                steady = number >= kSettlingFrames;
                game.frame(host.context, number, call);
            }
            steady = false;
            game.quit(call);
            CHECK_MESSAGE(allocations_before > 0, "the counter must see the allocations of loading");
        }
        CHECK(game.arrivals > 0);
        check_close(game.results(), expected, 0);
    }
}

}  // namespace

TEST_CASE("steady frames allocate nothing, compile nothing, never wait, and keep hostile state") {
    check_steady_frames(60);
}

TEST_SUITE("slow") {
    TEST_CASE("so do a thousand steady frames") {
        check_steady_frames(1000);
    }
}

TEST_CASE("the snapshot notices a change") {
    const Host host;
    const HostileState hostile(host);
    CHECK(hostile.first_change() == "");
    host.gl.BindSampler(3, 0);
    CHECK(contains(hostile.first_change(), "at index 3"));
}

TEST_CASE("without restoring, runs ask for no state, and none is assumed to last between calls") {
    const auto rebind = [](const Host& host) {
        host.gl.UseProgram(0);
        for (GLuint slot = 0; slot < 8; ++slot) {
            host.gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, slot, 0);
            host.gl.ActiveTexture(GL_TEXTURE0 + slot);
            for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_BUFFER}) host.gl.BindTexture(target, 0);
        }
    };
    check_close(play(TP_CONTEXT_NO_RESTORE, 25, rebind), play(0, 25), 0);

    Host host(TP_CONTEXT_NO_RESTORE);
    Game game(host);
    game.load(kPlainCaller);
    const Caller call = [&](const std::string& name, const std::function<void()>& action) {
        host.monitor.counts = {};
        action();
        // These two calls must query the driver in order to check a texture.
        if (name != "bind_texture" && name != "write_image")
            REQUIRE_MESSAGE(host.monitor.counts.state_queries == 0, name);
    };
    for (int number = 0; number < 25; ++number) game.frame(host.context, number, call);
}

TEST_CASE("passes carry debug groups") {
    Host host;
    const Model model = two_pass_perceptron();
    tensorpass::Instance instance = host.instantiate(model);
    instance.prepare();
    host.monitor.counts = {};
    run(instance, model, {random_array({4, 16})});
    CHECK(host.monitor.counts.dispatches == 2);
    CHECK(host.monitor.counts.debug_groups >= 2);
}

TEST_CASE("a run ends with just the barriers that the next use needs") {
    Host host;
    tensorpass::Instance instance = host.instantiate(scaler({1, 3, 4, 4}, 2));
    write(instance, "x", random_array({1, 3, 4, 4}));
    const GLuint buffer = host.buffer(256);
    tp_texture_desc picture = texture_desc(host.texture(GL_RGBA8, {4, 4}));
    const auto check_bits = [&](uint32_t use, GLbitfield for_buffer, GLbitfield for_texture, GLbitfield unwanted) {
        CAPTURE(use);
        picture.next_use = use;
        for (const bool textured : {false, true}) {
            textured ? instance.bind_texture("y", picture)
                     : instance.bind_buffer("y", {sizeof(tp_buffer_desc), buffer, 0, use});
            instance.enqueue();
            const GLbitfield wanted = textured ? for_texture : for_buffer;
            CHECK((host.monitor.trailing_barriers & (wanted | unwanted)) == wanted);
        }
    };
    constexpr GLbitfield kVertices =
        GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT | GL_ELEMENT_ARRAY_BARRIER_BIT | GL_COMMAND_BARRIER_BIT;
    constexpr GLbitfield kFetch = GL_TEXTURE_FETCH_BARRIER_BIT;
    check_bits(TP_USE_SAMPLE, kFetch, kFetch, kVertices | GL_FRAMEBUFFER_BARRIER_BIT);
    check_bits(TP_USE_STORAGE, GL_SHADER_STORAGE_BARRIER_BIT | GL_UNIFORM_BARRIER_BIT,
               GL_SHADER_IMAGE_ACCESS_BARRIER_BIT, kVertices);
    check_bits(TP_USE_DRAW, kVertices, GL_FRAMEBUFFER_BARRIER_BIT, kFetch);
    check_bits(TP_USE_COPY, GL_BUFFER_UPDATE_BARRIER_BIT | GL_PIXEL_BUFFER_BARRIER_BIT,
               GL_TEXTURE_UPDATE_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT, kVertices);
    check_bits(0, kVertices | kFetch | GL_BUFFER_UPDATE_BARRIER_BIT, kFetch | GL_TEXTURE_UPDATE_BARRIER_BIT, 0);

    // The plugin's own reads need their own barriers, whatever next use the host has declared.
    instance.bind_buffer("y", {sizeof(tp_buffer_desc), buffer, 0, TP_USE_DRAW});
    instance.enqueue();
    CHECK(instance.request_readback("y"));
    instance.enqueue();
    instance.read<float>("y");
}

}  // namespace tp::test
