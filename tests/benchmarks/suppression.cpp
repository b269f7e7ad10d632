// Measures the frames of a NonMaxSuppression under a budget, as pictures change between empty and crowded.
#include "editor/toolkit/selftest/model_builder.hpp"
#include "plugin/headless/headless_context.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/benchmarks/frames.hpp"

namespace {

using namespace tp;
using namespace tp::bench;

constexpr int64_t kBoxes = 8400;
constexpr float kBudgetMs = 2;

void measure() {
    toolkit::ModelBuilder m;
    const Model model =
        m.finish({m.op("NonMaxSuppression", {m.input("boxes", {1, kBoxes, 4}), m.input("scores", {1, 1, kBoxes}),
                                             m.ints({kBoxes}), m.reals({0.5}), m.reals({-2})})});
    const Bytes file = asset::encode(model);
    const HeadlessContext headless;
    Gl gl{};
    gladLoadGLContext(&gl, HeadlessContext::loader);
    const tensorpass::Context context(HeadlessContext::loader);
    tensorpass::Instance instance(tensorpass::Model(context, file.data(), file.size()));
    fmt::print("{}\n{} boxes, with no limit on the picks, at {} ms\n", context.info().renderer, kBoxes, kBudgetMs);

    const auto as_floats = [](const Array& array) {
        const std::vector<double> values = array.reals();
        return std::vector<float>(values.begin(), values.end());
    };
    instance.write("boxes", as_floats(toolkit::random_array({kBoxes * 4})));
    for (const bool crowded : {false, false, true, false, true}) {
        instance.write("scores",
                       crowded ? as_floats(toolkit::random_array({kBoxes}, 2)) : std::vector<float>(kBoxes, -3));
        instance.prepare();
        gl.Finish();
        std::vector<double> frames;
        do {
            frames.push_back(time_frame(gl, [&] { instance.advance(kBudgetMs); }));
        } while (instance.status().running);
        fmt::print("{:<8}{:>4} frames, median {:.2f} ms, longest {:.2f} ms; not sliced {:.1f} ms\n",
                   crowded ? "crowded" : "empty", frames.size(), percentile(frames, 0.5), percentile(frames, 1),
                   time_frame(gl, [&] { instance.enqueue(); }));
    }
}

}  // namespace

int main() {
    try {
        measure();
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
