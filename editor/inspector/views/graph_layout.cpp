#include "graph_layout.hpp"

#include <algorithm>
#include <numeric>

namespace tp::inspector {
namespace {

constexpr float kRowSpacing = 26;
constexpr float kGapWidth = 2;

/// Graphviz's dot takes more than quadratic time, so larger graphs are placed in bands of rows with at most this many
/// slots.
constexpr size_t kBandSlots = 320;
constexpr size_t kGapsPerNode = 12;

/// Puts each node in a row below all the nodes that it reads. Inputs and work on constants then move down to just above
/// their first reader.
std::vector<int> choose_rows(const Sketch& sketch) {
    const int count = static_cast<int>(sketch.nodes.size());
    std::vector<std::vector<int>> readers(count);
    for (const Sketch::Wire& wire : sketch.wires) {
        for (const int to : wire.to) readers[wire.from].push_back(to);
    }
    std::vector<int> rows(count);
    for (int node = 0; node < count; ++node) {
        for (const int reader : readers[node]) rows[reader] = std::max(rows[reader], rows[node] + 1);
    }
    // A node is loose, and may move down, if no node above it in its chain has a second reader.
    std::vector<bool> loose(count, true);
    for (int node = 0; node < count; ++node) {
        for (const int reader : readers[node]) {
            if (!loose[node] || readers[node].size() > 1) loose[reader] = false;
        }
    }
    for (int node = count; node-- > 0;) {
        if (!loose[node] || readers[node].empty()) continue;
        const auto by_row = [&](int a, int b) { return rows[a] < rows[b]; };
        rows[node] = rows[*std::min_element(readers[node].begin(), readers[node].end(), by_row)] - 1;
    }
    return rows;
}

int add_slot(Layout& layout, const Layout::Slot& slot) {
    layout.rows[slot.row].slots.push_back(static_cast<int>(layout.slots.size()));
    layout.slots.push_back(slot);
    return layout.rows[slot.row].slots.back();
}

/// Routes each wire down a single line of gaps, from which it branches off to each reader.
void thread_wires(const Sketch& sketch, Layout& layout) {
    const size_t most_slots = kBandSlots + sketch.nodes.size() * kGapsPerNode;
    for (int index = 0; index < std::ssize(sketch.wires); ++index) {
        const Sketch::Wire& wire = sketch.wires[index];
        const int first = layout.slots[wire.from].row;
        std::vector<int> trunk{wire.from};
        for (const int to : wire.to) {
            const size_t length = layout.slots[to].row - first;
            if (length > trunk.size() && layout.slots.size() + length > most_slots) {
                layout.leaps.push_back({index, wire.from, to});
                continue;
            }
            while (trunk.size() < length) {
                const int row = first + static_cast<int>(trunk.size());
                const int gap = add_slot(layout, {-1, row, kGapWidth});
                layout.rows[row - 1].links.push_back({index, trunk.back(), gap});
                trunk.push_back(gap);
            }
            layout.rows[first + length - 1].links.push_back({index, trunk[length - 1], to});
        }
    }
}

/// Places a row without Graphviz. Each slot goes below the mean of its sources, as far as its neighbours allow.
void place_plainly(Layout& layout, int row) {
    std::vector<int>& slots = layout.rows[row].slots;
    for (const int slot : slots) layout.slots[slot].x = 0;
    if (row > 0) {
        std::vector<Layout::Link> links = layout.rows[row - 1].links;
        std::sort(links.begin(), links.end(), [](const auto& a, const auto& b) { return a.to < b.to; });
        for (size_t i = 0, seen = 0; i < links.size(); ++i) {
            seen = i > 0 && links[i].to == links[i - 1].to ? seen + 1 : 1;
            float& x = layout.slots[links[i].to].x;
            x += (layout.slots[links[i].from].x - x) / static_cast<float>(seen);
        }
    }
    std::stable_sort(slots.begin(), slots.end(), [&](int a, int b) { return layout.slots[a].x < layout.slots[b].x; });
    float edge = -1e30F;
    float pushed = 0;
    for (const int index : slots) {
        Layout::Slot& slot = layout.slots[index];
        const float x = std::max(slot.x, edge + slot.width / 2);
        pushed += x - slot.x;
        slot.x = x;
        edge = x + slot.width / 2 + kSlotSpacing;
    }
    for (const int index : slots) layout.slots[index].x -= pushed / static_cast<float>(slots.size());
}

/// Chooses the last row of the band that starts at `first`. Of the later half of the rows that fit, it takes the one
/// with the fewest slots.
int end_of_band(const Layout& layout, int first) {
    int last = first;
    size_t slots = layout.rows[first].slots.size();
    for (; last + 1 < std::ssize(layout.rows); ++last) {
        slots += layout.rows[last + 1].slots.size();
        if (slots > kBandSlots) break;
    }
    if (last + 1 == std::ssize(layout.rows)) return last;
    int best = last;
    for (int row = last; row > (first + last) / 2; --row) {
        if (layout.rows[row].slots.size() < layout.rows[best].slots.size()) best = row;
    }
    return best;
}

/// Places one band with Graphviz. Its first row was already placed as the last row of the previous band, so the band is
/// shifted, and perhaps flipped, to match that row as closely as it can.
bool place_band(Layout& layout, int first, int last) {
    const std::vector<int>& seam = layout.rows[first].slots;
    std::vector<float> before;
    before.reserve(seam.size());
    for (const int slot : seam) before.push_back(layout.slots[slot].x);
    if (!place_with_graphviz(layout, first, last)) return false;
    if (first == 0) return true;

    const auto count = static_cast<float>(seam.size());
    const float old_middle = std::accumulate(before.begin(), before.end(), 0.0F) / count;
    float middle = 0;
    for (const int slot : seam) middle += layout.slots[slot].x / count;
    float agreement = 0;
    for (size_t i = 0; i < seam.size(); ++i) {
        agreement += (before[i] - old_middle) * (layout.slots[seam[i]].x - middle);
        layout.slots[seam[i]].x = before[i];
    }
    for (int row = first + 1; row <= last; ++row) {
        for (const int slot : layout.rows[row].slots) {
            layout.slots[slot].x = old_middle + (layout.slots[slot].x - middle) * (agreement < 0 ? -1.0F : 1.0F);
        }
    }
    return true;
}

void measure(const Sketch& sketch, Layout& layout) {
    float left = 1e30F;
    for (const Layout::Slot& slot : layout.slots) left = std::min(left, slot.x - slot.width / 2);
    for (Layout::Slot& slot : layout.slots) {
        slot.x -= left;
        layout.width = std::max(layout.width, slot.x + slot.width / 2);
    }
    float top = 0;
    for (Layout::Row& row : layout.rows) {
        row.top = row.bottom = top;
        for (const int slot : row.slots) {
            const int node = layout.slots[slot].node;
            if (node >= 0) row.bottom = std::max(row.bottom, top + sketch.nodes[node].height);
        }
        // Links that go far to one side need more space between the rows, so that they can bend smoothly.
        float reach = 0;
        for (const Layout::Link& link : row.links) {
            reach = std::max(reach, std::abs(layout.slots[link.from].x - layout.slots[link.to].x));
        }
        layout.height = row.bottom;
        top = row.bottom + kRowSpacing + std::min(reach / 10, (sketch.compact ? 0.25F : 3) * kRowSpacing);
    }
}

}  // namespace

Layout lay_out(const Sketch& sketch, Progress& progress) {
    Layout layout;
    if (sketch.nodes.empty()) return layout;
    const std::vector<int> rows = choose_rows(sketch);
    layout.rows.resize(*std::max_element(rows.begin(), rows.end()) + 1);
    for (int node = 0; node < std::ssize(rows); ++node) add_slot(layout, {node, rows[node], sketch.nodes[node].width});
    thread_wires(sketch, layout);

    place_plainly(layout, 0);
    for (int first = 0; first + 1 < std::ssize(layout.rows) && !progress.cancelled;) {
        const int last = end_of_band(layout, first);
        if (last > first && place_band(layout, first, last)) {
            first = last;
        } else {
            place_plainly(layout, ++first);
        }
        progress.share = static_cast<float>(first) / static_cast<float>(layout.rows.size());
    }
    measure(sketch, layout);
    return layout;
}

}  // namespace tp::inspector
