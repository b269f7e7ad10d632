#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <random>
#include <utility>

#include "runtime/graph/graph.hpp"

namespace tp::graph {
namespace {

using Ids = std::vector<ResourceId>;
using Bits = std::vector<uint32_t>;

constexpr uint32_t kStorage = gl::barrier::kStorage;
constexpr uint32_t kFetch = gl::barrier::kTextureFetch;

struct Sketch : Graph {
    ResourceId resource(int64_t bytes, bool imported = false) {
        resources.push_back({.bytes = bytes, .imported = imported});
        return resources.size() - 1;
    }

    /// The pass's tag is its position.
    void pass(const Ids& reads, ResourceId written, Access how = Access::StorageRead) {
        Pass added{.bands = {Band{0, 1}}, .tag = passes.size()};
        for (const ResourceId read : reads) added.uses.push_back({read, how});
        added.uses.push_back({written, Access::StorageWrite});
        passes.push_back(added);
    }

    /// From an imported resource through transients of these sizes to another.
    void chain(const std::vector<int64_t>& sizes) {
        ResourceId last = resource(4, true);
        for (size_t i = 0; i <= sizes.size(); ++i) {
            const ResourceId next = i < sizes.size() ? resource(sizes[i]) : resource(4, true);
            pass({last}, next);
            last = next;
        }
    }

    Bits barriers() const {
        Bits bits;
        for (const Pass& each : passes) bits.push_back(each.barrier);
        return bits;
    }
};

Sketch random_graph(uint32_t seed, size_t pass_count) {
    std::mt19937 random(seed);
    Sketch graph;
    graph.resource(100, true);
    while (graph.passes.size() < pass_count) {
        Ids reads(1 + random() % 3);
        for (ResourceId& read : reads) read = random() % graph.resources.size();
        const auto bytes = static_cast<int64_t>(1 + random() % 3000);
        const ResourceId result = graph.resource(bytes, random() % 5 == 0 || graph.passes.size() + 1 == pass_count);
        graph.pass(reads, result, random() % 2 == 0 ? Access::StorageRead : Access::BufferTexture);
    }
    return graph;
}

bool overlap(const Resource& a, const Resource& b) {
    if (a.imported || b.imported) return &a == &b;
    return a.arena == b.arena && std::max(a.offset, b.offset) < std::min(a.offset + a.bytes, b.offset + b.bytes);
}

/// Whether these barriers, one before each pass, give every pair of passes that clash the bit that it needs.
bool is_safe(const Graph& graph, const Bits& barriers) {
    for (size_t later = 0; later < graph.passes.size(); ++later) {
        uint32_t between = 0;
        for (size_t earlier = later; earlier-- > 0;) {
            between |= barriers[earlier + 1];
            for (const Use& b : graph.passes[later].uses) {
                for (const Use& a : graph.passes[earlier].uses) {
                    const bool clash = (writes(a.access) || writes(b.access)) &&
                                       overlap(graph.resources[a.resource], graph.resources[b.resource]);
                    if (clash && (between & (b.access == Access::BufferTexture ? kFetch : kStorage)) == 0) return false;
                }
            }
        }
    }
    return true;
}

}  // namespace

TEST_CASE("passes that lead to no imported resource are culled, and their transients get no memory") {
    Sketch graph;
    const ResourceId input = graph.resource(16, true);
    const ResourceId dead = graph.resource(4096);
    const ResourceId live = graph.resource(256);
    graph.pass({input}, dead);
    graph.pass({input}, live);
    graph.pass({dead, live}, graph.resource(4096));
    graph.pass({live}, graph.resource(16, true));
    bake(graph, {});
    REQUIRE(graph.passes.size() == 2);
    CHECK(graph.passes[0].tag == 1);
    CHECK(graph.passes[1].tag == 3);
    CHECK(graph.resources[dead].arena == -1);
    CHECK(graph.arena_bytes() == 256);
}

TEST_CASE("a pass with no items is culled with all that only it needed") {
    Sketch graph;
    graph.chain({64});
    graph.passes.back().bands.clear();
    bake(graph, {});
    CHECK(graph.passes.empty());
    CHECK(graph.arena_bytes() == 0);
}

TEST_CASE("a transient lives from its writer to its last reader") {
    Sketch graph;
    graph.chain({64, 64, 64});
    graph.passes[3].uses.push_back({1, Access::StorageRead});
    bake(graph, {});
    CHECK(graph.resources[1].first_pass == 0);
    CHECK(graph.resources[1].last_pass == 3);
    CHECK(graph.resources[2].first_pass == 1);
    CHECK(graph.resources[2].last_pass == 2);
}

TEST_CASE("a chain needs room for two transients, or for all without aliasing") {
    for (const bool alias : {true, false}) {
        Sketch graph;
        graph.chain({1000, 1000, 1000, 1000, 1000});
        bake(graph, {.alias = alias});
        CHECK(graph.arena_bytes() == (alias ? 2 : 5) * 1024);
    }
}

TEST_CASE("a transient larger than an arena gets one of its own") {
    Sketch graph;
    graph.chain({512, 4096, 512});
    bake(graph, {.arena_bytes = 1024});
    CHECK(graph.arenas.size() == 2);
    CHECK(graph.arena_bytes() == 4096 + 512);
}

TEST_CASE("independent passes share a barrier, which carries the bits of them all") {
    Sketch graph;
    const ResourceId input = graph.resource(16, true);
    const Ids branches{graph.resource(16), graph.resource(16)};
    graph.pass({input}, branches[0]);
    graph.pass({input}, branches[1], Access::BufferTexture);
    graph.pass(branches, graph.resource(16, true));
    bake(graph, {});
    CHECK(graph.barriers() == Bits{kStorage | kFetch, 0, kStorage});
}

TEST_CASE("reusing memory costs a barrier that separate memory does not") {
    for (const bool alias : {true, false}) {
        Sketch graph;
        graph.chain({256});
        graph.chain({256});
        bake(graph, {.alias = alias});
        CHECK(graph.barriers() == Bits{kStorage, kStorage, alias ? kStorage : 0, kStorage});
    }
}

TEST_CASE("transients that are alive together never overlap") {
    for (uint32_t seed = 0; seed < 300; ++seed) {
        CAPTURE(seed);
        Sketch graph = random_graph(seed, 30);
        const BakeOptions options{.alignment = seed % 2 == 0 ? 256 : 16, .arena_bytes = seed % 3 == 0 ? 4096 : 1 << 30};
        bake(graph, options);
        for (const Resource& a : graph.resources) {
            if (a.imported || a.first_pass < 0) continue;
            REQUIRE(a.offset % options.alignment == 0);
            REQUIRE(a.offset + a.bytes <= graph.arenas.at(a.arena));
            REQUIRE(graph.arenas[a.arena] <= options.arena_bytes);
            REQUIRE(std::ranges::count_if(graph.resources, [&](const Resource& b) {
                        return a.first_pass <= b.last_pass && b.first_pass <= a.last_pass && overlap(a, b);
                    }) == 1);
        }
    }
}

TEST_CASE("a wide graph needs memory for one level, or else one barrier for each") {
    constexpr int64_t kWidth = 20000;
    Sketch graph;
    Ids level(kWidth, graph.resource(16, true));
    for (int depth = 0; depth < 4; ++depth) {
        for (ResourceId& last : level) {
            const ResourceId next = graph.resource(256, depth == 3);
            graph.pass({last}, next);
            last = next;
        }
    }
    Sketch apart = graph;
    bake(apart, {.alias = false});
    CHECK(apart.arena_bytes() == 3 * kWidth * 256);
    CHECK(std::ranges::count(apart.barriers(), kStorage) == 4);
    bake(graph, {});
    CHECK(graph.arena_bytes() == (kWidth + 1) * 256);
}

TEST_CASE("thousands of transients that are alive together never overlap") {
    for (const int64_t arena_bytes : {int64_t{1} << 14, int64_t{1} << 30}) {
        Sketch graph = random_graph(1, 8000);
        bake(graph, {.alignment = 16, .arena_bytes = arena_bytes});
        std::vector<Resource> placed = graph.resources;
        std::erase_if(placed, [](const Resource& resource) { return resource.arena < 0; });
        std::ranges::sort(placed, {}, [](const Resource& each) { return std::pair(each.arena, each.offset); });
        int64_t apart = 0;
        int clashes = 0;
        for (auto a = placed.begin(); a != placed.end(); ++a) {
            apart += a->bytes;
            REQUIRE(a->offset + a->bytes <= graph.arenas.at(a->arena));
            for (auto b = a + 1; b != placed.end() && overlap(*a, *b); ++b)
                clashes += a->first_pass <= b->last_pass && b->first_pass <= a->last_pass ? 1 : 0;
        }
        CHECK(clashes == 0);
        CHECK(std::ranges::max(graph.arenas) <= arena_bytes);
        CHECK(graph.arena_bytes() < apart);
    }
}

TEST_CASE("barriers are safe, and no smaller set is") {
    for (uint32_t seed = 0; seed < 200; ++seed) {
        CAPTURE(seed);
        Sketch graph = random_graph(seed, 10);
        bake(graph, {});
        const Bits derived = graph.barriers();
        REQUIRE(derived[0] != 0);
        REQUIRE(is_safe(graph, derived));
        const auto used = std::ranges::count_if(derived, [](uint32_t bits) { return bits != 0; });
        for (uint32_t chosen = 1; chosen < 1U << derived.size(); chosen += 2) {
            if (std::popcount(chosen) != used - 1) continue;
            Bits fewer(derived.size());
            for (size_t i = 0; i < fewer.size(); ++i) fewer[i] = (chosen >> i & 1) * gl::barrier::kAll;
            REQUIRE_FALSE(is_safe(graph, fewer));
        }
    }
}

}  // namespace tp::graph
