#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "runtime/graph/graph.hpp"

// Offsets for transients, as a pure function of their sizes and lifetimes. Each goes into the tightest gap between
// those that are alive with it, or else after them, in the first arena that has room.
namespace tp::graph {
namespace {

/// Placing by size looks at every pair of transients that are alive together, so it is tried only up to this many pairs
/// for each transient.
constexpr size_t kMaxPairsEach = 256;
/// Placing by time looks for room in this many of the newest arenas.
constexpr size_t kArenasSearched = 64;

struct Block {
    ResourceId resource = 0;
    int64_t size = 0;
    int first = 0;
    int last = 0;
    int arena = 0;
    int64_t offset = 0;
};

bool fits(const Block& block, const BakeOptions& options) {
    return block.offset == 0 || block.offset + block.size <= options.arena_bytes;
}

/// The blocks' positions, in the stable order of a key.
template <typename Key>
std::vector<size_t> ordered_by(const std::vector<Block>& blocks, Key key) {
    std::vector<size_t> order(blocks.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::stable_sort(order, {}, [&](size_t i) { return key(blocks[i]); });
    return order;
}

/// What is free in one arena at one time.
class FreeSpace {
public:
    int64_t best_offset(int64_t size) const {
        const auto gap = by_size_.lower_bound({size, 0});
        return gap == by_size_.end() ? top_ : gap->second;
    }

    /// `offset` is what best_offset() gave.
    void take(int64_t offset, int64_t size) {
        if (offset == top_) {
            top_ += size;
        } else if (const int64_t room = remove(offset); room > size) {
            add(offset + size, room - size);
        }
    }

    void release(int64_t offset, int64_t size) {
        if (gaps_.contains(offset + size)) size += remove(offset + size);
        if (auto before = gaps_.lower_bound(offset); before != gaps_.begin()) {
            --before;
            if (before->first + before->second == offset) {
                offset = before->first;
                size += remove(offset);
            }
        }
        if (offset + size == top_) {
            top_ = offset;
        } else {
            add(offset, size);
        }
    }

private:
    void add(int64_t offset, int64_t size) {
        gaps_.emplace(offset, size);
        by_size_.emplace(size, offset);
    }

    int64_t remove(int64_t offset) {
        const int64_t size = gaps_.extract(offset).mapped();
        by_size_.erase({size, offset});
        return size;
    }

    /// Everything from here on is free.
    int64_t top_ = 0;
    /// The gaps below that: each one's size by its offset, and the same as (size, offset).
    std::map<int64_t, int64_t> gaps_;
    std::set<std::pair<int64_t, int64_t>> by_size_;
};

std::vector<Block> place_by_time(std::vector<Block> blocks, const BakeOptions& options) {
    const std::vector<size_t> deaths = ordered_by(blocks, [](const Block& block) { return block.last; });
    auto dying = deaths.begin();
    std::vector<FreeSpace> arenas;
    for (const size_t index : ordered_by(blocks, [](const Block& block) { return block.first; })) {
        Block& block = blocks[index];
        for (; blocks[*dying].last < block.first; ++dying)
            arenas[blocks[*dying].arena].release(blocks[*dying].offset, blocks[*dying].size);
        for (block.arena = static_cast<int>(arenas.size() - std::min(arenas.size(), kArenasSearched));; ++block.arena) {
            if (block.arena == std::ssize(arenas)) arenas.emplace_back();
            block.offset = arenas[block.arena].best_offset(block.size);
            if (fits(block, options)) break;
        }
        arenas[block.arena].take(block.offset, block.size);
    }
    return blocks;
}

/// For each block, the others that are alive with it; nothing if there are too many.
std::optional<std::vector<std::vector<size_t>>> find_contemporaries(const std::vector<Block>& blocks) {
    const std::vector<size_t> births = ordered_by(blocks, [](const Block& block) { return block.first; });
    // Each block is paired with those after it that are born before it dies.
    std::vector<std::vector<size_t>::const_iterator> ends;
    ends.reserve(births.size());
    size_t pairs = 0;
    for (auto birth = births.begin(); birth != births.end(); ++birth) {
        ends.push_back(std::partition_point(birth, births.end(),
                                            [&](size_t other) { return blocks[other].first <= blocks[*birth].last; }));
        pairs += ends.back() - birth - 1;
    }
    if (pairs > kMaxPairsEach * blocks.size()) return std::nullopt;
    std::vector<std::vector<size_t>> contemporaries(blocks.size());
    for (auto birth = births.begin(); birth != births.end(); ++birth) {
        for (auto later = birth + 1; later != ends[birth - births.begin()]; ++later) {
            contemporaries[*birth].push_back(*later);
            contemporaries[*later].push_back(*birth);
        }
    }
    return contemporaries;
}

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

std::optional<std::vector<Block>> place_by_size(std::vector<Block> blocks, const BakeOptions& options) {
    const auto contemporaries = find_contemporaries(blocks);
    if (!contemporaries) return std::nullopt;
    std::vector<bool> placed(blocks.size());
    std::vector<const Block*> neighbours;
    for (const size_t index : ordered_by(blocks, [](const Block& block) { return -block.size; })) {
        Block& block = blocks[index];
        for (block.arena = 0;; ++block.arena) {
            neighbours.clear();
            for (const size_t other : (*contemporaries)[index]) {
                if (placed[other] && blocks[other].arena == block.arena) neighbours.push_back(&blocks[other]);
            }
            block.offset = best_gap(neighbours, block.size);
            if (fits(block, options)) break;
        }
        placed[index] = true;
    }
    return blocks;
}

void adopt(Graph& graph, const std::vector<Block>& blocks) {
    graph.arenas.clear();
    for (const Block& block : blocks) {
        graph.resources[block.resource].arena = block.arena;
        graph.resources[block.resource].offset = block.offset;
        graph.arenas.resize(std::max<size_t>(graph.arenas.size(), block.arena + 1));
        graph.arenas[block.arena] = std::max(graph.arenas[block.arena], block.offset + block.size);
    }
}

}  // namespace

void place_transients(Graph& graph, const BakeOptions& options) {
    std::vector<Block> blocks;
    for (ResourceId id = 0; id < graph.resources.size(); ++id) {
        const Resource& resource = graph.resources[id];
        if (resource.imported || resource.first_pass < 0) continue;
        const int64_t units = std::max<int64_t>((resource.bytes + options.alignment - 1) / options.alignment, 1);
        const int last = options.alias ? resource.last_pass : std::numeric_limits<int>::max();
        blocks.push_back({id, units * options.alignment, resource.first_pass, last});
    }
    // Largest first is usually best, but a chain can leave it a gap that going in order of time avoids.
    const std::vector<Block> by_time = place_by_time(blocks, options);
    adopt(graph, by_time);
    if (const auto by_size = place_by_size(std::move(blocks), options)) {
        const int64_t bytes_by_time = graph.arena_bytes();
        adopt(graph, *by_size);
        if (graph.arena_bytes() > bytes_by_time) adopt(graph, by_time);
    }
}

}  // namespace tp::graph
