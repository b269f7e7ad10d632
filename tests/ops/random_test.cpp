#include <cmath>
#include <numeric>
#include <set>

#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

constexpr int64_t kCount = 20000;

/// Returns five standard errors of a mean over kCount samples.
double margin(double deviation) {
    return 5 * deviation / std::sqrt(kCount);
}

double mean_of(const std::vector<double>& values, const std::function<double(double)>& of) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{}, of) /
           static_cast<double>(values.size());
}

Model two_generators() {
    ModelBuilder b;
    const Attribute shape{"shape", Shape{kCount}};
    const TensorIndex uniform = b.op("RandomUniform", {}, {shape, {"low", 2.0F}, {"high", 6.0F}});
    return b.finish({uniform, b.op("RandomNormal", {}, {shape, {"mean", 1.0F}, {"scale", 3.0F}})});
}

TEST_CASE("the generator is Threefry") {
    // Random123's known answer for a key and a counter of zeros starts with this word.
    constexpr uint32_t kWord = 0x6b200159;
    ModelBuilder b;
    const Model model = b.finish({b.op("RandomUniform", {}, {{"shape", Shape{1}}})});
    CHECK(evaluate(model, {})[0].real(0) == ((kWord >> 9) + 0.5) * 0x1p-23);
}

TEST_CASE("uniform and normal numbers have their distributions, and are independent") {
    const Rig rig;
    const Model model = two_generators();
    tensorpass::Instance instance = rig.instantiate(model);
    const std::vector<Array> drawn = run(instance, model, {});
    check_close(drawn, evaluate(model, {}));
    const std::vector<double> uniform = drawn[0].reals();
    const std::vector<double> normal = drawn[1].reals();
    CHECK(mean_of(uniform, [](double x) { return x >= 2 && x <= 6; }) == 1);
    for (const double limit : {2.5, 4.0, 5.5}) {
        CHECK(std::abs(mean_of(uniform, [&](double x) { return x < limit; }) - (limit - 2) / 4) < margin(0.5));
    }
    for (const double z : {-2.0, -1.0, 0.0, 0.5, 2.0}) {
        CHECK(std::abs(mean_of(normal, [&](double x) { return x < 1 + 3 * z; }) - std::erfc(-z / std::sqrt(2)) / 2) <
              margin(0.5));
    }
    double together = 0;
    for (int64_t i = 0; i < kCount; ++i) together += (uniform[i] < 4) == (std::abs(normal[i] - 1) < 3 * 0.6745);
    CHECK(std::abs(together / kCount - 0.5) < margin(0.5));
}

TEST_CASE("classes and coins come up as often as they should") {
    const Rig rig;
    const std::vector<double> chances{0.1, 0, 0.6, 0.3};
    std::vector<double> logits;
    logits.reserve(chances.size());
    for (const double chance : chances) logits.push_back(std::log(chance) + 5);
    ModelBuilder b;
    const TensorIndex classes = b.op("Multinomial", {b.input("logits", {1, 4})}, {{"sample_size", kCount}});
    const Model model = b.finish({classes, b.op("Bernoulli", {b.input("chance", {kCount})})});
    tensorpass::Instance instance = rig.instantiate(model);
    const std::vector<Array> drawn =
        run(instance, model, {floats({1, 4}, logits), floats({kCount}, std::vector(kCount, 0.25))});
    for (int i = 0; i < 4; ++i) {
        const double share = mean_of(drawn[0].reals(), [&](double x) { return x == i; });
        CHECK(std::abs(share - chances[i]) <= margin(std::sqrt(chances[i] * (1 - chances[i]))));
    }
    CHECK(std::abs(mean_of(drawn[1].reals(), [](double x) { return x; }) - 0.25) < margin(0.5));
}

TEST_CASE("each run is fresh, and a seed repeats its runs, sliced or not") {
    const Rig rig;
    const Model model = two_generators();
    tensorpass::Instance instance = rig.instantiate(model);
    instance.set_seed(7);
    const Array first = run(instance, model, {})[1];
    const Array second = run(instance, model, {})[1];
    CHECK_FALSE(identical(first, second));
    instance.set_seed(uint64_t{7} << 32);
    CHECK_FALSE(identical(first, run(instance, model, {})[1]));
    instance.set_seed(7);
    CHECK(identical(first, run(instance, model, {})[1]));
    instance.advance(0);
    REQUIRE(instance.status().running);
    while (instance.status().running) instance.advance(0);
    CHECK(identical(second, read_outputs(instance, model)[1]));
}

TEST_CASE("a random shape is drawn on the GPU") {
    const Rig rig;
    ModelBuilder b;
    const TensorIndex size = b.op("RandomUniform", {}, {{"shape", Shape{1}}, {"high", 9.0F}});
    const Model model = b.finish({b.op("ConstantOfShape", {b.op("Cast", {size}, {{"to", int64_t{7}}})})});
    tensorpass::Instance instance = rig.instantiate(model);
    check_close(run(instance, model, {}), evaluate(model, {}));
    std::set<Shape> shapes;
    for (int i = 0; i < 8; ++i) shapes.insert(run(instance, model, {})[0].shape);
    CHECK(shapes.size() > 2);
}

}  // namespace
}  // namespace tp::test
