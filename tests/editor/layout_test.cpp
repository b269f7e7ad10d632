#include "editor/inspector/views/graph_layout.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

namespace {

using namespace tp::inspector;

/// Makes a random graph in which each node is read by up to three of the next `reach` nodes.
Sketch random_sketch(int nodes, int reach) {
    std::mt19937 random(nodes);
    Sketch sketch;
    for (int node = 0; node < nodes; ++node) {
        sketch.nodes.push_back({static_cast<float>(60 + random() % 100), static_cast<float>(24 + random() % 60)});
        std::set<int> readers;
        for (int i = 1 + random() % 3; i > 0; --i) readers.insert(node + 1 + random() % reach);
        sketch.wires.push_back({node, {readers.begin(), readers.lower_bound(nodes)}});
    }
    return sketch;
}

}  // namespace

TEST_CASE("no boxes overlap, and every wire runs down to each of its readers") {
    for (const auto& [nodes, reach] : {std::pair(1, 1), {40, 5}, {700, 4}, {900, 900}}) {
        const Sketch sketch = random_sketch(nodes, reach);
        CAPTURE(sketch.nodes.size());
        Progress progress;
        const Layout layout = lay_out(sketch, progress);

        int overlaps = 0;
        std::set<std::pair<int, int>> arrivals;
        for (const Layout::Link& leap : layout.leaps) arrivals.emplace(leap.wire, leap.to);
        for (const Layout::Row& row : layout.rows) {
            std::vector<std::pair<float, float>> spans;
            spans.reserve(row.slots.size());
            for (const int slot : row.slots) spans.emplace_back(layout.slots[slot].x, layout.slots[slot].width / 2);
            std::ranges::sort(spans);
            for (size_t i = 1; i < spans.size(); ++i)
                overlaps += spans[i].first - spans[i].second < spans[i - 1].first + spans[i - 1].second;
            for (const Layout::Link& link : row.links) arrivals.emplace(link.wire, link.to);
        }
        CHECK(overlaps == 0);

        int strays = 0;
        for (const Sketch::Wire& wire : sketch.wires) {
            const float foot = layout.rows[layout.slots[wire.from].row].top + sketch.nodes[wire.from].height;
            for (const int to : wire.to)
                strays += !arrivals.contains({wire.from, to}) || layout.rows[layout.slots[to].row].top <= foot;
        }
        CHECK(strays == 0);
    }
}

TEST_CASE("Graphviz uncrosses a pair of wires") {
    Layout layout{.slots = {{0, 0, 50}, {1, 0, 50}, {2, 1, 50}, {3, 1, 50}}};
    layout.rows = {{.slots = {0, 1}, .links = {{0, 0, 3}, {1, 1, 2}}}, {.slots = {2, 3}}};
    REQUIRE(place_with_graphviz(layout, 0, 1));
    CHECK((layout.slots[0].x - layout.slots[1].x) * (layout.slots[3].x - layout.slots[2].x) > 0);
}
