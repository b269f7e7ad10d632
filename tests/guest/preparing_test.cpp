// Tests the prepare modes, reloading, and the program cache.
#include <map>
#include <thread>

#include "runtime/asset/asset.hpp"
#include "tests/guest/preparing_host.hpp"
#include "tests/support/gl_hooks.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

void reload(tensorpass::Model& loaded, const Model& model) {
    const Bytes bytes = asset::encode(model);
    loaded.reload({sizeof(tp_model_desc), nullptr, bytes.data(), bytes.size()});
}

using Entries = std::map<std::string, std::string>;

/// Runs a model in a new context, and gives the numbers of programs compiled and loaded.
Shape start_with(const tp_context_desc& desc) {
    const Host host(desc);
    const Model model = two_pass_perceptron();
    const std::vector<Array> inputs{random_array({4, 16})};
    tensorpass::Instance instance = host.instantiate(model);
    check_close(run(instance, model, inputs), evaluate(model, inputs));
    const tp_context_info info = host.context.info();
    CHECK(info.programs_compiled == host.monitor.counts.links);
    return {static_cast<int64_t>(info.programs_compiled), static_cast<int64_t>(info.programs_loaded)};
}

/// Makes the driver say that its programs are incomplete, until `has_finished` is set.
struct SlowCompiler {
    explicit SlowCompiler(PreparingHost& host) {
        using namespace hooks;
        TP_INSTEAD(CreateProgram) = [this] {
            ++programs;
            return driver.CreateProgram();
        };
        TP_INSTEAD(GetProgramiv) = [this, &host](GLuint program, GLenum name, GLint* value) {
            constexpr GLenum kCompletionStatus = 0x91B1;
            driver.GetProgramiv(program, name, value);
            if (name == kCompletionStatus) {
                ++polls;
                *value = has_finished;
            } else if (links_at_first_wait < 0) {
                links_at_first_wait = host.monitor.counts.links;
            }
        };
        // A context finds its GL functions when it is made.
        host.context = tensorpass::Context(
            {.size = sizeof(tp_context_desc), .gl_loader = GlMonitor::loader, .prepare_mode = host.mode});
    }

    bool has_finished = false;
    uint64_t programs = 0;
    int polls = 0;
    /// Any other query of a program would wait for the compiler. This is -1 until there is one.
    int64_t links_at_first_wait = -1;
};

}  // namespace

TEST_CASE("in the background, an instance is not ready until its programs are warm") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        const Model model = image_network({1, 3, 8, 8});
        const Array input = random_array({1, 3, 8, 8});
        tensorpass::Instance instance = host.instantiate(model);
        write(instance, "x", input);
        CHECK(instance.status().outdated == 1);
        CHECK_FALSE(instance.enqueue());
        CHECK_FALSE(instance.advance(1));
        CHECK(host.monitor.counts.compiles() == 0);
        host.play_until([&] { return instance.status().runs > 0; }, [&] { instance.enqueue(); });
        check_close(read(instance, "y"), evaluate(model, {input})[0]);
        CHECK(host.context.info().programs_compiled > 4);
        CHECK(host.errors == 0);
    }
}

TEST_CASE("preparing blocks in every mode, and leaves nothing for the first run") {
    for (const tp_prepare_mode mode : kAllModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        tensorpass::Instance instance = host.instantiate(image_network({1, 3, 8, 8}));
        instance.bind_texture("x", host.texture(GL_RGBA8, {8, 8}));
        instance.bind_texture("y", host.texture(GL_SRGB8_ALPHA8, {8, 8}));
        instance.prepare();
        CHECK(instance.status().outdated == 0);
        host.monitor.counts = {};
        CHECK(instance.enqueue());
        finish_in_slices(instance, 1);
        CHECK(host.monitor.counts.compiles() == 0);
    }
}

TEST_CASE("a blocking prepare starts every program before it waits for one") {
    PreparingHost host(TP_PREPARE_BLOCKING);
    SlowCompiler compiler(host);
    tensorpass::Instance instance = host.instantiate(image_network({1, 3, 8, 8}));
    write(instance, "x", random_array({1, 3, 8, 8}));
    instance.prepare();
    CHECK(host.monitor.counts.links > 4);
    CHECK(compiler.links_at_first_wait == host.monitor.counts.links);
}

TEST_CASE("an update never waits for a parallel compiler, and instances share the programs that it is compiling") {
    PreparingHost host(TP_PREPARE_INCREMENTAL);
    SlowCompiler compiler(host);
    const Model model = image_network({1, 3, 8, 8});
    const Array input = random_array({1, 3, 8, 8});
    const tensorpass::Model loaded = host.load(model);
    std::array instances{tensorpass::Instance(loaded), tensorpass::Instance(loaded)};
    for (tensorpass::Instance& instance : instances) write(instance, "x", input);
    const auto play_until = [&](const std::function<bool()>& done) { host.play_until(done, [] {}); };

    play_until([&] { return compiler.polls > 100; });
    const uint64_t started = compiler.programs;
    CHECK(started > 4);
    CHECK(compiler.links_at_first_wait == -1);
    CHECK(instances[0].status().outdated == 1);

    compiler.has_finished = true;
    for (tensorpass::Instance& instance : instances) {
        host.settle(instance);
        REQUIRE(instance.enqueue());
        check_close(read(instance, "y"), evaluate(model, {input})[0]);
    }
    CHECK(host.context.info().programs_compiled == started);
    CHECK(compiler.programs == started);
}

TEST_CASE("a resize keeps the old plan and bindings running until the new ones are ready") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        const auto doubled = [](const Picture& picture) {
            return picture.each([](Colour c) { return Colour{2 * c[0], 0, 0, 1}; });
        };
        const GLuint old_input = host.texture(GL_R32F, {8, 6});
        const GLuint old_output = host.texture(GL_R32F, {8, 6});
        const Picture larger = Picture::noise(21, 17, 1, 0, 0.5F);
        const GLuint new_output = host.texture(GL_R32F, {21, 17});
        tensorpass::Instance instance = host.instantiate(scaler({1, 1, -1, -1}, 2));
        instance.bind_texture("x", old_input);
        instance.bind_texture("y", old_output);
        instance.prepare();
        instance.enqueue();

        instance.bind_texture("x", host.texture(GL_R32F, larger));
        instance.bind_texture("y", new_output);
        uint32_t old_frames = 0;
        const auto frame = [&] {
            if (instance.status().outdated == 0) return;
            const Picture scene = Picture::noise(8, 6, ++old_frames, 0, 0.5F);
            host.upload(old_input, scene);
            REQUIRE(instance.enqueue());
            if (instance.status().outdated != 0) check_same(host.download(old_output), doubled(scene), 0);
        };
        frame();
        host.settle(instance, frame);
        CHECK(old_frames > 0);
        instance.enqueue();
        check_same(host.download(new_output), doubled(larger), 0);
    }
}

TEST_CASE("a reload swaps the model when it is ready, and keeps bindings and state") {
    for (const tp_prepare_mode mode : kAllModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        Model model = accumulator({1, 1});
        tensorpass::Model loaded = host.load(model);
        tensorpass::Instance instance(loaded);
        instance.write("x", Floats{1});
        const GLuint output = host.buffer(4);
        instance.bind_buffer("y", output);
        instance.prepare();
        const auto frame = [&] {
            REQUIRE(instance.enqueue());
            return host.read_buffer(output, 0, ElementType::Float32, {1}).real(0) / instance.status().runs;
        };
        CHECK(frame() == -1);
        model.graphs[0].operators[1].type = "Abs";
        std::thread([&] { reload(loaded, model); }).join();
        if (mode != TP_PREPARE_BLOCKING) CHECK(frame() == -1);
        host.settle(instance, [&] { REQUIRE(std::abs(frame()) == 1); });
        CHECK(frame() == 1);
    }
}

TEST_CASE("a failed reload keeps the old model") {
    for (const tp_prepare_mode mode : kAllModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        tensorpass::Model loaded = host.load(scaler({-1}, 2));
        tensorpass::Instance instance(loaded);
        write(instance, "x", floats({3}, {1, 2, 3}));
        instance.prepare();
        const auto frame = [&] {
            REQUIRE(instance.enqueue());
            Floats values(3);
            instance.read("y", TP_FLOAT32, values.data(), 3 * sizeof(float));
            REQUIRE(values == Floats{2, 4, 6});
        };
        frame();
        const std::string junk(100, 'x');
        check_fails(TP_ERROR_BAD_MODEL, "", [&] {
            loaded.reload({sizeof(tp_model_desc), nullptr, junk.data(), junk.size()});
        });
        check_fails(TP_ERROR_FILE, "absent.tpass", [&] { loaded.reload((Scratch() / "absent.tpass").c_str()); });
        CHECK_THROWS_AS(reload(loaded, accumulator({1, 1})), tensorpass::Error);
        CHECK(instance.status().outdated == 0);
        frame();

        // This model loads, but cannot be planned for an input of three elements.
        host.errors = 0;
        reload(loaded, x_to_y({-1}, [](ModelBuilder& m, TensorIndex x) { return m.op("Add", {x, m.reals({1, 2})}); }));
        mode == TP_PREPARE_BLOCKING ? frame() : host.play_until([&] { return host.errors > 0; }, frame);
        CHECK(host.errors > 0);
        frame();

        reload(loaded, scaler({-1}, 3));
        host.settle(instance);
        instance.enqueue();
        CHECK(instance.read<float>("y") == Floats{3, 6, 9});
    }
}

TEST_CASE("a failure to prepare in the background shows in the instance's own calls") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        PreparingHost host(mode);
        tensorpass::Instance instance = host.instantiate(x_to_y({-1}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("Add", {x, m.reals({1, 2})});
        }));
        write(instance, "x", floats({3}, {1, 2, 3}));
        host.play_until([&] { return host.errors > 0; }, [] {});
        check_fails(TP_ERROR_SHAPE, "'Add_0'", [&] { instance.enqueue(); });
        write(instance, "x", floats({2}, {1, 2}));
        host.settle(instance);
        REQUIRE(instance.enqueue());
        CHECK(instance.read<float>("y") == Floats{2, 4});
    }
}

TEST_CASE("in the background, a buffer that is too small is an error, and not for ever unready") {
    PreparingHost host(TP_PREPARE_INCREMENTAL);
    tensorpass::Instance instance = host.instantiate(scaler({8}, 2));
    instance.write("x", Floats(8));
    instance.bind_buffer("y", host.buffer(4));
    check_fails(TP_ERROR_SHAPE, "bind a larger one",
                [&] { host.play_until([] { return false; }, [&] { instance.enqueue(); }); });
}

TEST_CASE("instances and the context can be destroyed at any point of preparing") {
    for (const tp_prepare_mode mode : kBackgroundModes) {
        PreparingHost host(mode);
        for (int frames = 1; frames < 24; frames += 3) {
            tensorpass::Instance instance = host.instantiate(image_network({1, 3, 8, 8}));
            int played = 0;
            host.play_until([&] { return played == frames; }, [&] { ++played; });
        }
        CHECK(host.errors == 0);
    }
}

TEST_CASE("programs are cached in a folder, where a damaged entry is only a miss") {
    if (!has_binary_formats()) return;
    const Scratch scratch;
    const std::string folder = to_utf8(scratch / "new/cache");
    const tp_context_desc desc{.size = sizeof desc, .cache_directory = folder.c_str()};
    CHECK(start_with(desc) == Shape{2, 0});
    CHECK(start_with(desc) == Shape{0, 2});
    const std::vector<std::string> files = scratch.list("new/cache");
    REQUIRE(files.size() == 2);
    scratch.write("new/cache/" + files[0], "junk");
    CHECK(start_with(desc) == Shape{1, 1});
    CHECK(start_with(desc) == Shape{0, 2});

    const std::string blocked = to_utf8(scratch.write("file", "") / "cache");
    CHECK(start_with({.size = sizeof desc, .cache_directory = blocked.c_str()}) == Shape{2, 0});
}

TEST_CASE("a full folder of programs loses the least recently used, and no other file") {
    if (!has_binary_formats()) return;
    namespace fs = std::filesystem;
    const Scratch scratch;
    const std::string folder = to_utf8(scratch.path());
    const tp_context_desc desc{.size = sizeof desc, .cache_directory = folder.c_str()};
    REQUIRE(start_with(desc) == Shape{2, 0});
    const std::vector<std::string> ours = scratch.list();
    const auto age = [&](const std::string& name, int hours) {
        fs::last_write_time(scratch / name, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    };
    const auto entry = [](int number) { return fmt::format("{:032x}.program", number); };
    for (const std::string& name : {entry(1), entry(2), entry(3), entry(4), entry(5), std::string("saved.program")})
        fs::resize_file(scratch.write(name, ""), 60 << 20);
    for (int number = 1; number <= 5; ++number) age(entry(number), number);
    age("saved.program", 100);
    // Loading makes the oldest entries the newest. Only storing one makes the plugin measure the folder.
    age(ours[0], 50);
    age(ours[1], 50);
    CHECK(start_with(desc) == Shape{0, 2});
    fs::remove(scratch / ours[1]);
    CHECK(start_with(desc) == Shape{1, 1});
    CHECK(scratch.list() == std::vector<std::string>{entry(1), entry(2), entry(3), ours[0], ours[1], "saved.program"});
}

TEST_CASE("programs are cached through callbacks, where any damage is only a miss") {
    if (!has_binary_formats()) return;
    Entries entries;
    const tp_context_desc desc{.size = sizeof desc,
                               .user = &entries,
                               .cache_load =
                                   [](void* user, const char* key, void* data, size_t capacity) {
                                       const std::string& entry = (*static_cast<Entries*>(user))[key];
                                       if (entry.size() <= capacity) entry.copy(static_cast<char*>(data), capacity);
                                       return entry.size();
                                   },
                               .cache_store =
                                   [](void* user, const char* key, const void* data, size_t size) {
                                       (*static_cast<Entries*>(user))[key].assign(static_cast<const char*>(data), size);
                                   }};
    CHECK(start_with(desc) == Shape{2, 0});
    REQUIRE(entries.size() == 2);
    CHECK(entries.begin()->first.size() == 32);
    CHECK(start_with(desc) == Shape{0, 2});

    std::string& entry = entries.begin()->second;
    const std::string whole = entry;
    std::vector<std::string> damaged{whole.substr(0, 3), whole.substr(0, whole.size() - 1), whole + "x",
                                     entries.rbegin()->second};
    for (const size_t at : {size_t{0}, size_t{9}, size_t{17}, whole.size() / 2, whole.size() - 1})
        damaged.emplace_back(whole)[at] ^= 1;
    for (const std::string& bytes : damaged) {
        entry = bytes;
        CHECK(start_with(desc) == Shape{1, 1});
    }
}

}  // namespace tp::test
