#include <algorithm>
#include <limits>
#include <numeric>

#include "runtime/graph/graph.hpp"

// Offsets for transients, as a pure function of their sizes and lifetimes.
namespace tp::graph {
namespace {

struct Block {
    ResourceId resource = 0;
    int64_t size = 0;
    int first = 0;
    int last = 0;
    int arena = 0;
    int64_t offset = 0;
};

/// The start of the tightest gap between `neighbours` that fits, or else the end of them.
int64_t best_gap(std::vector<const Block*>& neighbours, int64_t size) {
    std::ranges::sort(neighbours, {}, &Block::offset);
    int64_t end = 0;
    int64_t best = -1;
    int64_t best_room = std::numeric_limits<int64_t>::max();
    for (const Block* neighbour : neighbours) {
        const int64_t room = neighbour->offset - end;
        if (room >= size && room < best_room) {
            best = end;
            best_room = room;
        }
        end = std::max(end, neighbour->offset + neighbour->size);
    }
    return best >= 0 ? best : end;
}

/// Places the blocks in the order given, and returns the arenas' sizes.
std::vector<int64_t> place(std::vector<Block>& blocks, const BakeOptions& options) {
    std::vector<int64_t> arenas;
    std::vector<const Block*> neighbours;
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
        for (block->arena = 0;; ++block->arena) {
            neighbours.clear();
            for (auto other = blocks.begin(); other != block; ++other) {
                const bool together = !options.alias || (other->first <= block->last && block->first <= other->last);
                if (together && other->arena == block->arena) neighbours.push_back(&*other);
            }
            block->offset = best_gap(neighbours, block->size);
            if (block->offset == 0 || block->offset + block->size <= options.arena_bytes) break;
        }
        arenas.resize(std::max<size_t>(arenas.size(), block->arena + 1));
        arenas[block->arena] = std::max(arenas[block->arena], block->offset + block->size);
    }
    return arenas;
}

int64_t total(const std::vector<int64_t>& arenas) {
    return std::accumulate(arenas.begin(), arenas.end(), int64_t{0});
}

}  // namespace

void place_transients(Graph& graph, const BakeOptions& options) {
    std::vector<Block> by_size;
    for (ResourceId id = 0; id < graph.resources.size(); ++id) {
        const Resource& resource = graph.resources[id];
        if (resource.imported || resource.first_pass < 0) continue;
        const int64_t size = (resource.bytes + options.alignment - 1) / options.alignment * options.alignment;
        by_size.push_back({id, size, resource.first_pass, resource.last_pass});
    }
    // Largest first is usually best, but a chain can leave it a gap that going in order of time avoids.
    std::vector<Block> by_time = by_size;
    std::ranges::stable_sort(by_size, std::greater{}, &Block::size);
    std::ranges::stable_sort(by_time, {}, &Block::first);
    const std::vector<int64_t> arenas_by_size = place(by_size, options);
    const std::vector<int64_t> arenas_by_time = place(by_time, options);
    const bool size_wins = total(arenas_by_size) <= total(arenas_by_time);
    graph.arenas = size_wins ? arenas_by_size : arenas_by_time;
    for (const Block& block : size_wins ? by_size : by_time) {
        graph.resources[block.resource].arena = block.arena;
        graph.resources[block.resource].offset = block.offset;
    }
}

}  // namespace tp::graph
