// Runs the fuzz targets on their seeds and on a fixed batch of mutations.
#include <doctest/doctest.h>

#include <set>

#include "runtime/ops/table.hpp"
#include "tests/fuzz/harness/seeds.hpp"
#include "tests/fuzz/harness/target.hpp"

namespace tp::fuzz {
namespace {

/// Returns the share of mutants that pass every stage. Each is a few mutations away from a seed.
double check_target(const Target& target, int mutants) {
    const std::vector<File> seeds = target.seeds();
    for (size_t i = 0; i < seeds.size(); ++i) CHECK_MESSAGE(target.run(seeds[i]), "seed ", i, " is refused");
    Random random(1);
    const Scramble scramble = [&](File& file) {
        if (file.empty()) return;
        random.pick(file) = static_cast<char>(random.integer());
        if (random.one_in(8)) file.erase(random.below(file.size()), 1);
    };
    int passed = 0;
    File file;
    for (int i = 0; i < mutants; ++i) {
        INFO("mutant ", i);
        if (i % 3 == 0) file = random.pick(seeds);
        target.mutate(file, random, scramble);
        CHECK_NOTHROW(passed += target.run(file));
    }
    return static_cast<double>(passed) / mutants;
}

TEST_CASE("every row of the operator table has a seed") {
    std::set<const ops::Row*> seeded;
    for (const Model& model : seed_models()) {
        for (const Graph& graph : model.graphs) {
            for (const Operator& op : graph.operators) seeded.insert(ops::find_row(op.type, op.version, op.domain));
        }
    }
    for (const ops::Family& family : ops::families()) {
        for (const ops::Row& row : family.rows)
            CHECK_MESSAGE(seeded.contains(&row), std::string(row.type), " since opset ", row.since);
    }
}

// A mutator whose files were all refused, or all passed, would test little.
TEST_CASE("seeds pass, and their mutants pass or are refused") {
    for (const Target& target :
         {asset_target(), npy_target(), onnx_target(), plan_target(), tflite_target(), tokenizer_target()}) {
        const double passed = check_target(target, 9000);
        CHECK(passed > 0.1);
        CHECK(passed < 0.9);
    }
}

}  // namespace
}  // namespace tp::fuzz
