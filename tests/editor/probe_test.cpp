#include "editor/inspector/probes/probe.hpp"

#include <cmath>
#include <thread>

#include "editor/inspector/views/picture.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace {

using namespace tp;
using namespace tp::test;
using namespace tp::inspector;

Array array_of(const Values& values) {
    return {static_cast<ElementType>(values.type), values.shape, Bytes::copy_of(values.data, values.bytes())};
}

/// Requests a tensor in one frame after another, as a panel does, until its values arrive.
Array watch(Probe& probe, int tensor) {
    for (probe.read(tensor); probe.busy(); probe.read(tensor)) {
        probe.update(4);
        std::this_thread::yield();
    }
    const Probe::Answer answer = probe.read(tensor);
    REQUIRE_MESSAGE(answer.reading, answer.reason);
    return array_of(answer.reading->values);
}

}  // namespace

TEST_CASE("watching, timing and stepping leave a live instance's state, outputs and plan as they were") {
    ModelBuilder m;
    const auto x = m.input("x", {1, 4});
    const auto memory = m.input("memory", {1, 4});
    const auto sum = m.op("Add", {x, memory});
    Model model = m.finish({m.op("Relu", {sum})});
    const std::string output = model.tensors[model.main().outputs[0]].name;
    model.settings.state_pairs = {{output, "memory"}};

    const Rig rig;
    tensorpass::Instance live = rig.instantiate(model);
    write(live, "x", floats({1, 4}, {1, 2, 3, -4}));
    live.enqueue();

    Catalogue catalogue(view_of(live.handle()));
    Probe probe(live.handle(), catalogue);
    probe.refresh();
    probe.measure();
    CHECK(watch(probe, sum).reals() == std::vector<double>{2, 4, 6, -4});
    CHECK(watch(probe, memory).reals() == std::vector<double>{1, 2, 3, 0});
    CHECK(probe.plan().total_ms >= 0);
    probe.step();
    CHECK(watch(probe, model.main().outputs[0]).reals() == std::vector<double>{2, 4, 6, 0});
    CHECK(probe.steps_done() == 1);

    const uint64_t compiled = rig.context.info().programs_compiled;
    CHECK(live.status().runs == 1);
    CHECK(live.status().outdated == 0);
    CHECK(read(live, output).reals() == std::vector<double>{1, 2, 3, 0});
    live.enqueue();
    CHECK(read(live, output).reals() == std::vector<double>{2, 4, 6, 0});
    CHECK(rig.context.info().programs_compiled == compiled);
}

TEST_CASE("a step shows what its pass left in the arena, and nothing of later passes") {
    ModelBuilder m;
    const auto first = m.op("Conv", {m.input("x", {1, 3, 9, 7}), m.random({6, 3, 3, 3})});
    const auto second = m.op("Conv", {first, m.random({2, 6, 3, 3})});
    const Array input = random_array({1, 3, 9, 7});

    const Rig rig;
    tensorpass::Instance live = rig.instantiate(m.finish({second}));
    write(live, "x", input);
    Catalogue catalogue(view_of(live.handle()));
    Probe probe(live.handle(), catalogue);
    probe.refresh();
    watch(probe, second);
    while (probe.steps_done() <= probe.plan().passes_of_operator[0].back()) {
        probe.step();
        probe.update(4);
        REQUIRE(probe.failure() == "");
    }
    check_close(array_of(probe.read(first).reading->values), evaluate(m.finish({first}), {input})[0]);
    CHECK(!probe.read(second).reading);
}

TEST_CASE("a probe notices that its instance is gone") {
    ModelBuilder m;
    const Rig rig;
    std::optional live = rig.instantiate(m.finish({m.op("Relu", {m.input("x", {4})})}));
    Catalogue catalogue(view_of(live->handle()));
    Probe probe(live->handle(), catalogue);
    live.reset();
    probe.refresh();
    probe.update(4);
    CHECK(probe.stale());
    CHECK(!probe.busy());
}

TEST_CASE("each cell of a slice has the colour of the element that picking it gives") {
    const Array array = random_array({2, 5, 3, 4, 6});
    const Values values{TP_FLOAT32, array.shape, array.bytes.data()};
    Slice slice = Slice::of(array.shape, TP_LAYOUT_DEFAULT);
    slice.grid = true;
    slice.low = -1;
    slice.rows = 1;
    slice.show(700);
    const Pixels pixels = slice.render(values, 100);
    std::set<int64_t> seen;
    for (int64_t i = 0; i < std::ssize(pixels.colours); ++i) {
        const int64_t element = slice.element(i % pixels.width, i / pixels.width);
        if (element < 0) continue;
        int64_t x = 0;
        int64_t y = 0;
        CHECK((slice.locate(element, x, y) && y * pixels.width + x == i));
        CHECK(pixels.colours[i] == slice.colour(array.real(element)));
        seen.insert(element);
    }
    CHECK(seen.size() == 5 * 3 * 6);
    CHECK(seen.contains(700));
}

TEST_CASE("statistics count NaN and infinity apart, and text is exact") {
    const Array halves = Array::from_doubles(ElementType::Float16, {5}, {0x1p-24, -2, NAN, INFINITY, 5});
    const Reading reading(Values{TP_FLOAT16, halves.shape, halves.bytes.data()});
    CHECK(reading.values.at(0) == 0x1p-24);
    CHECK(reading.statistics.minimum == -2);
    CHECK(reading.statistics.maximum == 5);
    CHECK(reading.statistics.mean == doctest::Approx(1));
    CHECK(reading.statistics.nans == 1);
    CHECK(reading.statistics.infinities == 1);
    const Array wide = int64s({INT64_MAX});
    CHECK(Values{TP_INT64, wide.shape, wide.bytes.data()}.text(0) == "9223372036854775807");
}

TEST_CASE("a pass that needs no barrier is timed like the others") {
    ModelBuilder m;
    const auto x = m.input("x", {256, 256});
    const auto w = m.input("w", {256, 256});
    const Model model = m.finish({m.op("MatMul", {x, w}), m.op("MatMul", {w, x}), m.op("MatMul", {x, x})});
    const Rig rig;
    tensorpass::Instance live = rig.instantiate(model);
    write_inputs(live, model, {random_array({256, 256}), random_array({256, 256})});
    // Bind a framebuffer, since only then does llvmpipe delay its timestamps until the next barrier.
    GLuint target = 0;
    GLuint framebuffer = 0;
    rig.gl.GenTextures(1, &target);
    rig.gl.BindTexture(GL_TEXTURE_2D, target);
    rig.gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 16, 16);
    rig.gl.GenFramebuffers(1, &framebuffer);
    rig.gl.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    rig.gl.FramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, 0);
    rig.gl.Clear(GL_COLOR_BUFFER_BIT);

    Catalogue catalogue(view_of(live.handle()));
    Probe probe(live.handle(), catalogue);
    probe.refresh();
    probe.measure();
    watch(probe, x);
    REQUIRE(probe.plan().operator_ms.size() == 3);
    // The three operators do the same work. The margin allows for a busy machine.
    for (const double time : probe.plan().operator_ms) CHECK(time > probe.plan().total_ms / 300);
}
