#include "runtime/compile/stages/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tp::compile {
namespace {

using graph::ResourceId;
using kernels::Footprint;
using kernels::Span;

/// Rings begin and end on a multiple of this many bytes. Every size of load and store divides it.
constexpr int64_t kRingAlignment = 16;

/// Identifies one use of a resource by one pass.
struct Site {
    size_t pass = 0;
    size_t use = 0;
};

/// The graph without its unused passes, and the writer and readers of each resource.
struct Wiring {
    explicit Wiring(const Passes& from)
        : footprints(from.footprints),
          graph(from.graph),
          writers(graph.resources.size()),
          readers(writers.size()),
          spans(writers.size()) {
        cull_passes(graph);
        for (size_t pass = 0; pass < graph.passes.size(); ++pass) {
            for (size_t i = 0; i < graph.passes[pass].uses.size(); ++i) {
                const graph::Use& use = graph.passes[pass].uses[i];
                if (writes(use.access)) {
                    writers[use.resource] = {pass, i};
                } else {
                    readers[use.resource].push_back({pass, i});
                }
            }
        }
        for (const Content& content : from.contents) spans[content.resource] = content.placement.span;
    }

    const Footprint& footprint(const Site& site) const { return footprints[graph.passes[site.pass].tag][site.use]; }
    int64_t items(size_t pass) const { return graph.passes[pass].items(); }
    ResourceId result(size_t pass) const {
        return std::ranges::find_if(graph.passes[pass].uses, graph::writes, &graph::Use::access)->resource;
    }
    /// The use through which a pass reads scratch, if it has one.
    std::optional<Site> scratch_read(size_t pass) const {
        const std::vector<graph::Use>& uses = graph.passes[pass].uses;
        for (size_t i = 0; i < uses.size(); ++i) {
            if (!writes(uses[i].access) && spans[uses[i].resource] == Span::Scratch) return Site{pass, i};
        }
        return std::nullopt;
    }
    ResourceId resource(const Site& site) const { return graph.passes[site.pass].uses[site.use].resource; }

    const std::vector<std::vector<Footprint>>& footprints;
    graph::Graph graph;
    std::vector<Site> writers;
    std::vector<std::vector<Site>> readers;
    std::vector<Span> spans;
};

/// The number of items in one part of each pass.
class PartSizes {
public:
    PartSizes(const Wiring& wiring, int64_t ring_parts, int64_t scratch_limit) : wiring_(wiring) {
        for (size_t pass = 0; pass < wiring.graph.passes.size(); ++pass) {
            const auto in_ring = [&](const graph::Use& use) { return wiring.spans[use.resource] == Span::Ring; };
            int64_t parts = 1;
            int64_t scratch = 0;
            // Passes that are joined by scratch move in step, so this follows their chain back to its first pass.
            for (size_t link = pass;;) {
                if (std::ranges::any_of(wiring.graph.passes[link].uses, in_ring)) parts = ring_parts;
                const std::optional<Site> read = wiring.scratch_read(link);
                if (!read) break;
                scratch += wiring.footprint(*read).bytes;
                link = wiring.writers[wiring.resource(*read)].pass;
            }
            items_.push_back(ceil_div(wiring.items(pass), std::max(parts, ceil_div(scratch, scratch_limit))));
            if (wiring.spans[wiring.result(pass)] != Span::Scratch) align(pass);
        }
    }

    int64_t operator[](size_t pass) const { return items_[pass]; }

private:
    /// Sizes the parts of a pass and of the pass that writes its scratch, so that one part of the writer makes just
    /// enough for one part of the reader, and the reader uses all of it.
    void align(size_t pass) {
        const std::optional<Site> read = wiring_.scratch_read(pass);
        if (!read) return;
        const Footprint& taken = wiring_.footprint(*read);
        const Site& writer = wiring_.writers[wiring_.resource(*read)];
        const Footprint& made = wiring_.footprint(writer);
        items_[writer.pass] = made.items_for(taken.high(0, items_[pass]), wiring_.items(writer.pass));
        align(writer.pass);
        const int64_t ready = made.high(0, items_[writer.pass]);
        items_[pass] = std::max(items_[pass], taken.items_for(ready, wiring_.items(pass)));
    }

    const Wiring& wiring_;
    std::vector<int64_t> items_;
};

/// Builds the schedule on demand: a pass that writes a ring runs its next part only when a reader needs it.
class Streamer {
public:
    Streamer(const Passes& passes, int64_t parts, int64_t scratch_limit)
        : wiring_(passes),
          part_sizes_(wiring_, parts, scratch_limit),
          schedule_{passes.graph, passes.notes},
          done_(wiring_.graph.passes.size()),
          rings_(wiring_.spans.size()) {}

    std::optional<Schedule> run(int64_t block_bytes) {
        schedule_.graph.passes.clear();
        for (size_t pass = 0; pass < done_.size(); ++pass) {
            while (wiring_.spans[wiring_.result(pass)] == Span::Whole && !finished(pass)) schedule_part(pass);
        }
        // The length of each ring is known now, so the windows and uniforms of its users can be filled in.
        for (const RingUse& use : ring_uses_) {
            const int64_t size =
                schedule_.graph.resources[schedule_.graph.passes[use.site.pass].uses[use.site.use].resource].bytes;
            if (size > block_bytes) return std::nullopt;
            const int64_t start = use.low - (use.low - use.origin) % size;
            for (graph::Band& band : schedule_.graph.passes[use.site.pass].bands) {
                band.windows[use.site.use] = {0, size};
                band.uniforms[use.footprint->ring_uniform] = static_cast<int32_t>(start / use.footprint->unit_bytes);
                band.uniforms[use.footprint->ring_uniform + 1] = static_cast<int32_t>(size / use.footprint->unit_bytes);
            }
        }
        return std::move(schedule_);
    }

private:
    /// The state of one ring. Positions are byte offsets in the whole tensor. Whenever a ring becomes empty it
    /// continues as a new resource, so that baking can reuse its memory in between.
    struct Ring {
        std::optional<ResourceId> resource;
        /// The position at which the present resource began.
        int64_t origin = 0;
        /// The first position that the ring must still hold.
        int64_t low = 0;
        /// Everything before this position has been written.
        int64_t ready = 0;
        /// Nothing from this position on has been written.
        int64_t high = 0;
    };

    /// A use of a ring by a pass of the schedule. run() completes it once the ring's length is known.
    struct RingUse {
        Site site;
        const Footprint* footprint;
        int64_t origin;
        int64_t low;
    };

    bool finished(size_t pass) const { return done_[pass] == wiring_.items(pass); }

    /// The first position that the remaining items of a pass touch through this use.
    int64_t ahead(const Site& site) const {
        const Footprint& footprint = wiring_.footprint(site);
        return finished(site.pass) ? footprint.bytes : footprint.low(done_[site.pass], wiring_.items(site.pass));
    }

    /// Schedules the next part of a pass, after as many parts of its rings' writers as it needs. A chain of rings may
    /// be as long as the graph, so this keeps its own stack instead of recursing.
    void schedule_part(size_t last) {
        // Each pass that waits, and the use that it waits at.
        std::vector<Site> waiting{{last, 0}};
        while (!waiting.empty()) {
            const Site site = waiting.back();
            const int64_t first = done_[site.pass];
            const int64_t end = std::min(first + part_sizes_[site.pass], wiring_.items(site.pass));
            if (site.use == wiring_.graph.passes[site.pass].uses.size()) {
                waiting.pop_back();
                done_[site.pass] = end;
                const ResourceId result = wiring_.result(site.pass);
                if (wiring_.spans[result] != Span::Whole) make_room(result, first, end);
                add_pass(site.pass, first, end);
            } else if (lacks(site, first, end)) {
                waiting.push_back({wiring_.writers[wiring_.resource(site)].pass, 0});
            } else {
                ++waiting.back().use;
            }
        }
    }

    /// Whether the site reads a ring that does not yet hold all that these items need.
    bool lacks(const Site& site, int64_t first, int64_t end) const {
        const graph::Use& use = wiring_.graph.passes[site.pass].uses[site.use];
        return !writes(use.access) && wiring_.spans[use.resource] != Span::Whole &&
               rings_[use.resource].ready < wiring_.footprint(site).high(first, end);
    }

    /// Drops what no reader needs any more from a ring, and lengthens the ring to hold what these items write.
    void make_room(ResourceId id, int64_t first, int64_t end) {
        Ring& ring = rings_[id];
        int64_t low = ring.ready;
        for (const Site& reader : wiring_.readers[id]) low = std::min(low, ahead(reader));
        const bool empty = low >= ring.high;
        ring.low = std::max(ring.low, low / kRingAlignment * kRingAlignment);
        std::vector<graph::Resource>& resources = schedule_.graph.resources;
        if (empty) {
            if (ring.resource) resources.push_back(wiring_.graph.resources[id]);
            ring.resource = ring.resource ? resources.size() - 1 : id;
            ring.origin = ring.low;
            resources[*ring.resource].bytes = 0;
        }
        ring.ready = std::max(ring.ready, ahead(wiring_.writers[id]));
        ring.high = std::max({ring.high, ring.ready, wiring_.footprint(wiring_.writers[id]).high(first, end)});
        int64_t& size = resources[ring.resource.value()].bytes;
        size = std::max(size, round_up(ring.high - ring.low, kRingAlignment));
    }

    /// Appends the items from `first` to before `end` of a pass to the schedule, with their share of its costs.
    void add_pass(size_t index, int64_t first, int64_t end) {
        graph::Pass pass = wiring_.graph.passes[index];
        if (const int64_t items = pass.items(); end - first < items) {
            PassNote note = schedule_.notes[pass.tag];
            for (int64_t* total : {&note.multiply_adds, &note.bytes}) {
                const double each = static_cast<double>(*total) / static_cast<double>(items);
                *total =
                    std::llround(each * static_cast<double>(end)) - std::llround(each * static_cast<double>(first));
            }
            pass.label += fmt::format(", part {}", first / part_sizes_[index] + 1);
            pass.tag = schedule_.notes.size();
            schedule_.notes.push_back(std::move(note));
            std::erase_if(pass.bands, [&](const graph::Band& band) { return band.end <= first || band.first >= end; });
            pass.bands.front().first = first;
            pass.bands.back().end = end;
        }
        for (size_t i = 0; i < pass.uses.size(); ++i) {
            if (wiring_.spans[pass.uses[i].resource] == Span::Whole) continue;
            const Ring& ring = rings_[pass.uses[i].resource];
            pass.uses[i].resource = ring.resource.value();
            ring_uses_.push_back(
                {{schedule_.graph.passes.size(), i}, &wiring_.footprint({index, i}), ring.origin, ring.low});
        }
        schedule_.graph.passes.push_back(std::move(pass));
    }

    Wiring wiring_;
    PartSizes part_sizes_;
    Schedule schedule_;
    /// For each pass of the old graph, the number of its items that are scheduled.
    std::vector<int64_t> done_;
    /// Indexed by the resources of the old graph.
    std::vector<Ring> rings_;
    std::vector<RingUse> ring_uses_;
};

}  // namespace

std::vector<ir::ValueId> find_streamable(const Passes& passes, int64_t least_bytes) {
    const Wiring wiring(passes);
    // A use counts as in order if the two halves of its items overlap in less than half of the tensor.
    const auto in_order = [&](const Site& site) {
        const Footprint& footprint = wiring.footprint(site);
        const int64_t items = wiring.items(site.pass);
        return items > 1 && footprint.high(0, items / 2) - footprint.low(items / 2, items) < footprint.bytes / 2;
    };
    // The leader of a pass is the later pass whose demand drives it, or the pass itself if its result is stored whole.
    // A ring whose readers have different leaders would have to hold everything, so such a value is not streamable.
    std::vector<size_t> leaders(wiring.graph.passes.size());
    std::vector<bool> streamable(wiring.spans.size());
    for (size_t pass = leaders.size(); pass-- > 0;) {
        const ResourceId id = wiring.result(pass);
        const graph::Resource& resource = wiring.graph.resources[id];
        const std::vector<Site>& readers = wiring.readers[id];
        const auto suits = [&](const Site& reader) {
            return in_order(reader) && leaders[reader.pass] == leaders[readers[0].pass];
        };
        const bool scratch = wiring.spans[id] == Span::Scratch;
        streamable[id] = !scratch && !resource.imported && resource.bytes >= least_bytes &&
                         in_order(wiring.writers[id]) && std::ranges::all_of(readers, suits);
        leaders[pass] = scratch || streamable[id] ? leaders[readers[0].pass] : pass;
    }
    std::vector<ir::ValueId> values;
    for (const Content& content : passes.contents) {
        if (streamable[content.resource]) values.push_back(content.value.id);
    }
    return values;
}

std::optional<Schedule> stream(const Passes& passes, int64_t parts, int64_t scratch_limit, int64_t block_bytes) {
    return Streamer(passes, parts, scratch_limit).run(block_bytes);
}

}  // namespace tp::compile
