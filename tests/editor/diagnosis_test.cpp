#include "editor/inspector/probes/diagnosis.hpp"

#include <algorithm>
#include <thread>

#include "editor/inspector/probes/probe.hpp"
#include "editor/inspector/probes/size_search.hpp"
#include "tests/editor/graph_models.hpp"
#include "tests/support/rig.hpp"

namespace {

using namespace tp;
using namespace tp::test;
using namespace tp::inspector;

using Offers = std::vector<Extents>;

/// The parts of an inspector that a failed run goes through.
struct Watcher {
    explicit Watcher(tp_instance live) : catalogue(view_of(live)), probe(live, catalogue), diagnosis(live, catalogue) {}

    void run() {
        probe.refresh();
        do {
            probe.update(4);
            diagnosis.update(probe.failure());
            if (probe.compiling()) counts.insert(probe.activity());
            std::this_thread::yield();
        } while (probe.busy() || diagnosis.busy());
    }

    Catalogue catalogue;
    Probe probe;
    Diagnosis diagnosis;
    std::set<std::string> counts;
};

}  // namespace

TEST_CASE("the search states the rule that sizes follow, and offers the nearest") {
    const auto search = [](int64_t height, int64_t width, auto takes) {
        return find_sizes({{"batch", 1}, {"height", height}, {"width", width}}, {},
                          [&](const Extents& sizes) { return takes(sizes[1]) && takes(sizes[2]); });
    };
    // Rounding lets a few sizes above each multiple fit too.
    FittingSizes found = search(250, 300, [](int64_t size) { return size % 32 < 7; });
    CHECK(found.rule == "The model takes multiples of 32 for height and width.");
    CHECK(found.offers == Offers{{1, 224, 288}, {1, 256, 320}});

    found = search(200, 28, [](int64_t size) { return size % 14 == 0; });
    CHECK(found.rule == "The model takes multiples of 14 for height and width.");
    CHECK(found.offers == Offers{{1, 196, 28}, {1, 210, 28}});

    found = search(500, 500, [](int64_t size) { return size % 16 == 1; });
    CHECK(found.rule == "The model takes 1 more than multiples of 16 for height and width.");
    CHECK(found.offers == Offers{{1, 497, 497}, {1, 513, 513}});

    found = search(20, 20, [](int64_t size) { return size >= 75; });
    CHECK(found.rule == "The model takes at least 75 for height and width.");
    CHECK(found.offers == Offers{{1, 75, 75}});

    found = search(20, 20, [](int64_t size) { return size >= 75 && size <= 300; });
    CHECK(found.rule == "The model takes 75 to 300 for height and width.");

    found = search(192, 320, [](int64_t size) { return size == 299; });
    CHECK(found.rule == "The model takes 299 for height and width.");
    CHECK(found.offers == Offers{{1, 299, 299}});

    found = search(192, 320, [](int64_t) { return false; });
    CHECK(found.rule.empty());
    CHECK(found.offers.empty());

    found = find_sizes({{"new", 64}, {"past", 100}, {"total", 64}}, {},
                       [](const Extents& sizes) { return sizes[0] + sizes[1] == sizes[2]; });
    CHECK(found.offers == Offers{{64, 100, 164}});
}

TEST_CASE("a failed run has true shapes up to its operator, until a run succeeds") {
    const Model model = pyramid();
    const Rig rig;
    tensorpass::Instance live = rig.instantiate(model);
    Watcher watcher(live.handle());
    const Catalogue& catalogue = watcher.catalogue;
    const int resized = static_cast<int>(model.main().operators[1].outputs[0]);

    write(live, "x", random_array({1, 3, 16, 16}));
    watcher.run();
    REQUIRE(watcher.probe.failure().empty());

    write(live, "x", random_array({1, 3, 20, 30}));
    watcher.run();
    CHECK(catalogue.refusal.op == 2);
    CHECK(catalogue.shape(resized) == "1×3×16×24");
    CHECK(catalogue.shape(catalogue.find("y")).empty());
    CHECK(watcher.diagnosis.cure().rule == "The model takes multiples of 8 for height and width.");
    CHECK(watcher.diagnosis.cure().offers == std::vector<Offers>{{{1, 3, 16, 24}}, {{1, 3, 24, 32}}});

    write(live, "x", random_array({1, 3, 16, 16}));
    watcher.run();
    CHECK(catalogue.refusal.op == -1);
    CHECK(catalogue.shape(resized) == "1×3×16×16");

    tp_array array{};
    CHECK(tp_inspect_input(live.handle(), 1, &array, nullptr) == TP_ERROR_INVALID_ARGUMENT);
}

TEST_CASE("compiling is counted while it goes on") {
    const Rig rig;
    tensorpass::Instance live = rig.instantiate(image_network({1, 3, 8, 8}));
    write(live, "x", random_array({1, 3, 8, 8}));
    Watcher watcher(live.handle());
    watcher.run();
    CHECK(std::ranges::count_if(watcher.counts, [](const std::string& text) {
              return text.starts_with("Compiling shaders: 1 of ") || text.starts_with("Compiling shaders: 2 of ");
          }) == 2);
    CHECK_FALSE(watcher.probe.compiling());
}

TEST_CASE("the operator at fault is found in the branch that an input chooses") {
    ModelBuilder m;
    const auto x = m.input("x", {1, -1});
    const auto first = m.op("MatMul", {x, m.random({26, 2})});
    const auto second = m.op("MatMul", {x, m.random({45, 2})});
    const auto chosen = m.op("If", {m.input("choice", {}, ElementType::Bool)});
    Model model = m.finish({chosen});
    const std::vector<Operator> operators = model.main().operators;
    model.graphs[0].operators = {operators[2]};
    model.graphs[0].operators[0].attributes = {{"then_branch", GraphRef{1}}, {"else_branch", GraphRef{2}}};
    model.graphs.push_back({"then", {}, {first}, {operators[0]}});
    model.graphs.push_back({"else", {}, {second}, {operators[1]}});

    const Rig rig;
    tensorpass::Instance live = rig.instantiate(model);
    Watcher watcher(live.handle());
    write(live, "x", random_array({1, 100}));
    for (const bool choice : {true, false}) {
        write(live, "choice", Array::from_integers(ElementType::Bool, {}, {choice}));
        watcher.run();
        CHECK(watcher.catalogue.refusal.op == (choice ? 1 : 2));
        CHECK(watcher.diagnosis.cure().rule == fmt::format("The model takes {} for axis 1 of x.", choice ? 26 : 45));
    }
}
