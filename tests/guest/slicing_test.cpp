// Tests runs that span several frames.
#include <algorithm>

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

const Shape kShape{1, 3, 64, 80};

/// A host with a simulated clock. A dispatch takes 10 microseconds, and each workgroup takes 5 to 35 more, depending on
/// its program.
struct Clocked : Host {
    explicit Clocked(uint32_t flags = 0) : Host(flags) {
        monitor.dispatch_ns = [](GLuint program, uint64_t workgroups) {
            return 10000 + workgroups * (5000 + program % 7 * 5000);
        };
    }

    Array solo(const Array& input) const {
        tensorpass::Instance other(loaded);
        return run(other, model, {input})[0];
    }

    const Model model = image_network({1, 3, -1, -1});
    const tensorpass::Model loaded = load(model);
    tensorpass::Instance instance{loaded};
    const Array first = random_array(kShape, 1);
    const Array second = random_array(kShape, 2);
};

}  // namespace

TEST_CASE("a sliced run equals an unsliced one bit for bit") {
    for (const uint32_t flags : {0, +TP_CONTEXT_MINIMAL_DEVICE}) {
        for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
            Clocked host(flags);
            configure(host.instance, 0, kernels);
            const Array expected = run(host.instance, host.model, {host.first})[0];
            for (const float budget : {kTinyBudget, 0.1F, 0.37F}) {
                run(host.instance, host.model, {host.second});
                write(host.instance, "x", host.first);
                CHECK(finish_in_slices(host.instance, budget) > 1);
                CHECK(identical(read(host.instance, "y"), expected));
            }
        }
    }
}

TEST_CASE("a recurrent cell and a suppression can pause after any step") {
    Host host;
    for (const toolkit::KernelCase& each : toolkit::cooperative_cases()) {
        if (each.name != "LSTM" && each.name != "GRU both ways, with lengths" && each.kernel != "suppress") continue;
        INFO(each.name);
        tensorpass::Instance instance = host.instantiate(each.model);
        const std::vector<Array> inputs = random_inputs(each.model);
        write_inputs(instance, each.model, inputs);
        CHECK(finish_in_slices(instance, kTinyBudget) > 7);
        const std::vector<Array> sliced = read_outputs(instance, each.model);
        CHECK(std::ranges::equal(sliced, run(instance, each.model, inputs), identical));
    }
}

TEST_CASE("suppression keeps to the budget in a crowded picture that follows empty ones") {
    constexpr int64_t kBoxes = 8400;
    constexpr double kSweepNs = 100'000;
    Host host;
    ModelBuilder m;
    const Model model =
        m.finish({m.op("NonMaxSuppression", {m.input("boxes", {1, kBoxes, 4}), m.input("scores", {1, 1, kBoxes}),
                                             m.ints({300}), m.reals({0.9}), m.reals({2})})});
    tensorpass::Instance instance = host.instantiate(model);
    write_inputs(instance, model, random_inputs(model));
    instance.prepare();

    // The simulated clock charges for each sweep of a dispatch, but only while the picture is crowded.
    bool crowded = false;
    double frame_ns = 0;
    host.monitor.dispatch_ns = [&](GLuint program, uint64_t) {
        std::array<GLint, 2> range{};
        host.gl.GetUniformiv(program, 0, range.data());
        std::array<GLint, 3> workgroup{};
        host.gl.GetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, workgroup.data());
        const bool sweeps = crowded && workgroup[0] == 8;
        const double time = 30'000 + (sweeps ? kSweepNs * (range[1] - range[0]) : 0);
        frame_ns += time;
        return static_cast<uint64_t>(time);
    };
    for (int run = 0; run < 5; ++run) finish_in_slices(instance, 2);
    CHECK(finish_in_slices(instance, 2) <= 5);

    crowded = true;
    double total_ns = 0;
    do {
        frame_ns = 0;
        instance.advance(2);
        CHECK(frame_ns <= 2.5e6);
        total_ns += frame_ns;
    } while (instance.status().running != 0);
    CHECK(total_ns > 300 * kSweepNs);
}

TEST_CASE_FIXTURE(Clocked, "two sliced instances and an unsliced one, interleaved, equal their solo runs") {
    const std::vector<Array> inputs{first, random_array({1, 3, 48, 40}, 3), random_array({1, 3, 96, 96}, 4)};
    std::vector<Array> expected;
    std::vector<tensorpass::Instance> instances;
    for (const Array& input : inputs) {
        expected.push_back(solo(input));
        write(instances.emplace_back(loaded), "x", input);
    }
    for (int frame = 0; instances[0].status().runs < 2 || instances[1].status().runs < 2; ++frame) {
        REQUIRE(frame < 10000);
        instances[0].advance(0.5F);
        instances[2].enqueue();
        instances[1].advance(0.3F);
        for (size_t i = 0; i < instances.size(); ++i) {
            if (instances[i].status().runs > 0) REQUIRE(identical(read(instances[i], "y"), expected[i]));
        }
    }
    CHECK(instances[2].status().runs > 8);
}

TEST_CASE_FIXTURE(Clocked, "a sliced run keeps the inputs and bindings it started with, and publishes at its end") {
    const Array marker = random_array(kShape, 9);
    const GLuint input = buffer(first.bytes.span());
    const GLuint output = buffer(marker.bytes.span());
    const GLuint later_output = buffer(marker.bytes.span());
    const auto holds = [&](GLuint name, const Array& values) {
        return identical(read_buffer(name, 0, values.type, kShape), values);
    };
    instance.set_shape("x", kShape);
    instance.bind_buffer("x", input);
    instance.bind_buffer("y", output);
    instance.advance(kTinyBudget);
    gl.BindBuffer(GL_ARRAY_BUFFER, input);
    gl.BufferSubData(GL_ARRAY_BUFFER, 0, second.bytes.size(), second.bytes.data());
    instance.bind_buffer("y", later_output);
    for (float progress = 0; instance.status().running != 0; instance.advance(0.2F)) {
        REQUIRE(instance.status().runs == 0);
        REQUIRE(instance.status().progress <= 1);
        REQUIRE(instance.status().progress >= progress);
        progress = instance.status().progress;
        REQUIRE(holds(output, marker));
    }
    CHECK(holds(output, solo(first)));
    CHECK(holds(later_output, marker));
    finish_in_slices(instance, 0.2F);
    CHECK(holds(later_output, solo(second)));
}

TEST_CASE_FIXTURE(Clocked, "a sliced run from texture to texture shows no half result") {
    const Picture scene = Picture::noise(80, 64);
    const Picture marker = download(texture(GL_RGBA8, Picture::noise(80, 64, 2)));
    for (const GLenum format : {GL_RGBA8, GL_SRGB8_ALPHA8}) {
        const GLuint input = texture(GL_RGBA16F, scene);
        const GLuint output = texture(format, marker);
        instance.bind_texture("x", input);
        instance.bind_texture("y", output);
        instance.enqueue();
        const Picture expected = download(output);
        upload(output, marker);
        instance.advance(kTinyBudget);
        upload(input, marker);
        for (; instance.status().running != 0; instance.advance(0.5F))
            REQUIRE((download(output).texels == marker.texels));
        check_same(download(output), expected, 0);
    }
}

TEST_CASE_FIXTURE(Clocked, "a paused run can be cancelled, or finished at once") {
    const Array before = run(instance, model, {first})[0];
    write(instance, "x", second);
    for (int frame = 0; frame < 3; ++frame) instance.advance(kTinyBudget);
    REQUIRE(instance.status().running == 1);
    instance.cancel();
    instance.cancel();
    CHECK(instance.status().running == 0);
    CHECK(instance.status().runs == 1);
    CHECK(identical(read(instance, "y"), before));

    instance.advance(kTinyBudget);
    write(instance, "x", first);
    instance.enqueue();
    CHECK(instance.status().running == 0);
    CHECK(instance.status().runs == 2);
    CHECK(identical(read(instance, "y"), solo(second)));
}

TEST_CASE_FIXTURE(Clocked, "a resize during a paused run leaves that run whole") {
    const Array larger = random_array({1, 3, 96, 96});
    write(instance, "x", first);
    const GLuint output = buffer(larger.bytes.size());
    instance.bind_buffer("y", output);
    instance.advance(kTinyBudget);
    write(instance, "x", larger);
    instance.prepare();
    finish_in_slices(instance, 0.5F);
    CHECK(identical(read_buffer(output, 0, first.type, kShape), solo(first)));
    finish_in_slices(instance, 0.5F);
    CHECK(identical(read(instance, "y"), solo(larger)));
}

TEST_CASE("no frame's predicted cost passes the budget, unless it is one slice, and predictions come true") {
    for (const float budget : {0.02F, 1.0F, 4.0F}) {
        CAPTURE(budget);
        Clocked host;
        write(host.instance, "x", random_array({1, 3, 128, 160}));
        host.instance.prepare();
        host.monitor.counts = {};
        constexpr uint64_t kLearningRuns = 6;
        std::vector<double> spent;
        for (tp_instance_status status{}; status.runs < kLearningRuns + 2;) {
            const uint64_t start = host.monitor.clock_ns;
            const bool learnt = status.runs >= kLearningRuns;
            host.instance.advance(budget);
            status = host.instance.status();
            REQUIRE(status.slices >= 1);
            if (status.slices > 1) REQUIRE(status.predicted_ms <= budget);
            if (learnt) spent.push_back(static_cast<double>(host.monitor.clock_ns - start) * 1e-6);
        }
        CHECK(host.monitor.counts.waits == 0);
        if (budget < 1) continue;
        std::ranges::sort(spent);
        REQUIRE(spent.size() >= 6);
        CHECK(spent[spent.size() / 2] <= 1.1 * budget);
        CHECK(spent[spent.size() / 2] >= 0.7 * budget);
    }
}

TEST_CASE("one convolution spans frames, and more of them when the GPU slows down") {
    Host host;
    uint64_t workgroup_ns = 40000;
    host.monitor.dispatch_ns = [&](GLuint, uint64_t workgroups) { return workgroups * workgroup_ns; };
    tensorpass::Instance instance = host.instantiate(x_to_y({1, 128, 128, 4}, [](ModelBuilder& m, TensorIndex x) {
        return same_conv(m, m.op("Transpose", {x}, {{"perm", Shape{0, 3, 1, 2}}}), 4, 4);
    }));
    write(instance, "x", random_array({1, 128, 128, 4}));
    const auto settled_frames = [&] {
        for (int run = 0; run < 10; ++run) finish_in_slices(instance, 1);
        return finish_in_slices(instance, 1);
    };
    const int quick = settled_frames();
    workgroup_ns *= 4;
    CHECK(quick >= 4);
    CHECK(settled_frames() >= 2.5 * quick);
}

TEST_CASE_FIXTURE(Clocked, "a run ends without waiting though no timestamp ever arrives") {
    const Array expected = run(instance, model, {first})[0];
    monitor.lagging = true;
    monitor.counts = {};
    for (int run = 0; run < 20; ++run) finish_in_slices(instance, 0.5F);
    CHECK(monitor.counts.waits == 0);
    CHECK(identical(read(instance, "y"), expected));
}

}  // namespace tp::test
