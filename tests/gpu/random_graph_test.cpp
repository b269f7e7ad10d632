// Runs random graphs on the GPU, and compares them with the CPU evaluator. To try other seeds, set
// TENSORPASS_RANDOM_GRAPHS to one seed, such as 123, or to an inclusive range, such as 1000-1999.
#include "tests/gpu/random_graph.hpp"

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "runtime/model/error.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

constexpr const char* kDefaultSeeds = "0-31";

/// Sets the memory limit a quarter below what the plan takes, if the model can be streamed that far.
void limit_memory(tensorpass::Instance& instance) {
    instance.set_memory_limit(0);
    const uint64_t bytes = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON))["arena_bytes"];
    instance.set_memory_limit(bytes * 3 / 4);
    try {
        plan_report(instance);
    } catch (const tensorpass::Error& error) {
        if (!contains(error.what(), "of transient memory")) throw;
        instance.set_memory_limit(0);
    }
}

/// Gives nothing if the model does not accept the inputs' shapes.
std::optional<std::vector<Array>> try_evaluate(const Model& model, const std::vector<Array>& inputs) {
    try {
        return evaluate(model, inputs);
    } catch (const Error&) {
        return std::nullopt;
    }
}

void check_graph(const RandomGraph& graph) {
    Rig rig(graph.minimal_device ? TP_CONTEXT_MINIMAL_DEVICE : 0);
    rig.monitor.check_shared_memory();
    tensorpass::Instance instance = rig.instantiate(graph.model);
    configure(instance, graph.disabled, graph.kernels, {}, graph.variant);
    for (const auto& [symbol, capacity] : graph.reservations) instance.reserve(symbol, capacity);
    for (const Shape& shape : graph.shapes) {
        INFO("the input is ", to_string(shape));
        const std::vector<Array> inputs{random_array(shape)};
        write_inputs(instance, graph.model, inputs);
        const std::optional<std::vector<Array>> expected = try_evaluate(graph.model, inputs);
        if (!expected) {
            CHECK_THROWS_AS(instance.enqueue(), tensorpass::Error);
            continue;
        }
        if (graph.streamed) limit_memory(instance);
        const std::string plan = plan_report(instance, TP_REPORT_PRIMITIVES);
        INFO("at ", to_string(shape), ":\n", plan);
        if (graph.sliced) {
            instance.prepare();
            finish_in_slices(instance, kTinyBudget);
        } else {
            instance.enqueue();
        }
        check_close(read_outputs(instance, graph.model), *expected, 1e-4);
        // The monitor checks each run for missing barriers, and fills the arenas with NaN beforehand.
        CHECK(rig.monitor.take_problems() == "");
    }
}

}  // namespace

TEST_CASE("random graphs agree with the CPU") {
    const char* wanted = std::getenv("TENSORPASS_RANDOM_GRAPHS");
    std::istringstream seeds(wanted != nullptr ? wanted : kDefaultSeeds);
    uint64_t first = 0;
    seeds >> first;
    uint64_t last = first;
    if (!seeds.eof() && seeds.get() == '-') seeds >> last;
    const bool understood = !seeds.fail() && seeds.eof() && first <= last;
    REQUIRE_MESSAGE(understood, "TENSORPASS_RANDOM_GRAPHS must be a seed, such as 123, or a range, such as 1000-1999");
    for (uint64_t seed = first; seed <= last; ++seed) {
        INFO("to repeat this, set TENSORPASS_RANDOM_GRAPHS=", seed);
        try {
            const RandomGraph graph = random_graph(seed);
            const std::string text = to_text(graph);
            INFO(text);
            CHECK_NOTHROW(check_graph(graph));
        } catch (const std::exception& error) {
            FAIL_CHECK("the graph could not be made: ", std::string(error.what()));
        }
    }
}

}  // namespace tp::test
