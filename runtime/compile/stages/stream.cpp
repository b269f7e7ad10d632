// Passes that take turns over a large tensor, so that only a moving part of it need exist. Nothing is computed twice:
// what a reader still needs of the last part, such as a convolution's halo, stays in the ring.
#include <algorithm>
#include <cmath>

#include "runtime/compile/stages.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

using graph::ResourceId;
using kernels::Footprint;
using kernels::Span;

/// Rings begin and end on this, which every unit divides.
constexpr int64_t kRingAlignment = 16;

/// One use of one pass.
struct Site {
    size_t pass = 0;
    size_t use = 0;
};

/// The passes that matter, and who writes and reads each resource.
struct Wiring {
    explicit Wiring(const Work& from)
        : work(from),
          graph(from.plan.graph),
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
        for (const Content& content : work.plan.contents) spans[content.resource] = content.placement.span;
    }

    const Footprint& footprint(const Site& site) const {
        return work.footprints[graph.passes[site.pass].tag][site.use];
    }
    int64_t items(size_t pass) const { return graph.passes[pass].items(); }
    ResourceId result(size_t pass) const {
        return std::ranges::find_if(graph.passes[pass].uses, graph::writes, &graph::Use::access)->resource;
    }
    /// The read by which a pass takes scratch, if it does.
    std::optional<Site> scratch_read(size_t pass) const {
        const std::vector<graph::Use>& uses = graph.passes[pass].uses;
        for (size_t i = 0; i < uses.size(); ++i) {
            if (!writes(uses[i].access) && spans[uses[i].resource] == Span::Scratch) return Site{pass, i};
        }
        return std::nullopt;
    }
    ResourceId resource(const Site& site) const { return graph.passes[site.pass].uses[site.use].resource; }

    const Work& work;
    graph::Graph graph;
    std::vector<Site> writers;
    std::vector<std::vector<Site>> readers;
    std::vector<Span> spans;
};

/// The items that each pass takes at a turn.
class Portions {
public:
    Portions(const Wiring& wiring, int64_t steps) : wiring_(wiring) {
        for (size_t pass = 0; pass < wiring.graph.passes.size(); ++pass) {
            const auto in_ring = [&](const graph::Use& use) { return wiring.spans[use.resource] == Span::Ring; };
            int64_t parts = 1;
            int64_t scratch = 0;
            for (size_t link = pass;;) {
                if (std::ranges::any_of(wiring.graph.passes[link].uses, in_ring)) parts = steps;
                const std::optional<Site> read = wiring.scratch_read(link);
                if (!read) break;
                scratch += wiring.footprint(*read).bytes;
                link = wiring.writers[wiring.resource(*read)].pass;
            }
            items_.push_back(
                ceil_div(wiring.items(pass), std::max(parts, ceil_div(scratch, wiring.work.scratch_bytes))));
            if (wiring.spans[wiring.result(pass)] != Span::Scratch) align(pass);
        }
    }

    int64_t operator[](size_t pass) const { return items_[pass]; }

private:
    /// Has the writer of a pass's scratch make just enough at a turn, and the pass then take all of that.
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

/// Runs each pass only as far as its readers need it to.
class Streamer {
public:
    Streamer(const Work& work, int64_t steps)
        : wiring_(work),
          portions_(wiring_, steps),
          plan_(work.plan),
          done_(wiring_.graph.passes.size()),
          rings_(wiring_.spans.size()) {}

    std::optional<Plan> run() {
        plan_.graph.passes.clear();
        for (size_t pass = 0; pass < done_.size(); ++pass) {
            while (wiring_.spans[wiring_.result(pass)] == Span::Whole && !finished(pass)) take_turn(pass);
        }
        for (const Access& access : accesses_) {
            const int64_t size =
                plan_.graph.resources[plan_.graph.passes[access.site.pass].uses[access.site.use].resource].bytes;
            if (size > plan_.request.device.limits.block_bytes) return std::nullopt;
            const int64_t start = access.low - (access.low - access.origin) % size;
            for (graph::Band& band : plan_.graph.passes[access.site.pass].bands) {
                band.windows[access.site.use] = {0, size};
                band.uniforms[access.footprint->ring_uniform] =
                    static_cast<int32_t>(start / access.footprint->unit_bytes);
                band.uniforms[access.footprint->ring_uniform + 1] =
                    static_cast<int32_t>(size / access.footprint->unit_bytes);
            }
        }
        std::erase_if(plan_.contents, [](const Content& content) { return content.placement.span != Span::Whole; });
        return std::move(plan_);
    }

private:
    /// In bytes of the whole tensor. A ring that empties is followed by a new resource.
    struct Ring {
        std::optional<ResourceId> resource;
        /// Where the resource began, and the first byte that it must still hold.
        int64_t origin = 0;
        int64_t low = 0;
        /// All before `ready` is written, and nothing from `high` on.
        int64_t ready = 0;
        int64_t high = 0;
    };

    /// A use of a ring by a pass of the new graph, which is completed once the ring's length is known.
    struct Access {
        Site site;
        const Footprint* footprint;
        int64_t origin;
        int64_t low;
    };

    bool finished(size_t pass) const { return done_[pass] == wiring_.items(pass); }

    /// Where what a pass has yet to touch begins.
    int64_t ahead(const Site& site) const {
        const Footprint& footprint = wiring_.footprint(site);
        return finished(site.pass) ? footprint.bytes : footprint.low(done_[site.pass], wiring_.items(site.pass));
    }

    /// Has the writers of a pass's rings take turns until it can take one itself. A chain of rings may be as long as
    /// the graph, so this keeps a stack of its own.
    void take_turn(size_t last) {
        // Each pass that waits, and the use that it waits at.
        std::vector<Site> waiting{{last, 0}};
        while (!waiting.empty()) {
            const Site site = waiting.back();
            const int64_t first = done_[site.pass];
            const int64_t end = std::min(first + portions_[site.pass], wiring_.items(site.pass));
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

    /// True if the site reads a ring that does not yet hold all that these items need.
    bool lacks(const Site& site, int64_t first, int64_t end) const {
        const graph::Use& use = wiring_.graph.passes[site.pass].uses[site.use];
        return !writes(use.access) && wiring_.spans[use.resource] != Span::Whole &&
               rings_[use.resource].ready < wiring_.footprint(site).high(first, end);
    }

    void make_room(ResourceId id, int64_t first, int64_t end) {
        Ring& ring = rings_[id];
        int64_t low = ring.ready;
        for (const Site& reader : wiring_.readers[id]) low = std::min(low, ahead(reader));
        const bool empty = low >= ring.high;
        ring.low = std::max(ring.low, low / kRingAlignment * kRingAlignment);
        std::vector<graph::Resource>& resources = plan_.graph.resources;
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

    void add_pass(size_t index, int64_t first, int64_t end) {
        graph::Pass pass = wiring_.graph.passes[index];
        if (const int64_t items = pass.items(); end - first < items) {
            PassNote note = plan_.notes[pass.tag];
            for (int64_t* total : {&note.multiply_adds, &note.bytes}) {
                const double each = static_cast<double>(*total) / static_cast<double>(items);
                *total =
                    std::llround(each * static_cast<double>(end)) - std::llround(each * static_cast<double>(first));
            }
            pass.label += fmt::format(", part {}", first / portions_[index] + 1);
            pass.tag = plan_.notes.size();
            plan_.notes.push_back(std::move(note));
            std::erase_if(pass.bands, [&](const graph::Band& band) { return band.end <= first || band.first >= end; });
            pass.bands.front().first = first;
            pass.bands.back().end = end;
        }
        for (size_t i = 0; i < pass.uses.size(); ++i) {
            if (wiring_.spans[pass.uses[i].resource] == Span::Whole) continue;
            const Ring& ring = rings_[pass.uses[i].resource];
            pass.uses[i].resource = ring.resource.value();
            accesses_.push_back(
                {{plan_.graph.passes.size(), i}, &wiring_.footprint({index, i}), ring.origin, ring.low});
        }
        plan_.graph.passes.push_back(std::move(pass));
    }

    Wiring wiring_;
    Portions portions_;
    Plan plan_;
    /// By pass of the old graph, and by its resources.
    std::vector<int64_t> done_;
    std::vector<Ring> rings_;
    std::vector<Access> accesses_;
};

}  // namespace

std::vector<ir::ValueId> find_streamable(const Work& work, int64_t least_bytes) {
    const Wiring wiring(work);
    const auto in_order = [&](const Site& site) {
        const Footprint& footprint = wiring.footprint(site);
        const int64_t items = wiring.items(site.pass);
        return items > 1 && footprint.high(0, items / 2) - footprint.low(items / 2, items) < footprint.bytes / 2;
    };
    // By pass: the one whose turns call for its own. A ring that served two of those would have to hold everything.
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
    for (const Content& content : work.plan.contents) {
        if (streamable[content.resource]) values.push_back(content.value.id);
    }
    return values;
}

std::optional<Plan> stream(const Work& work, int64_t steps) {
    std::optional<Plan> plan = Streamer(work, steps).run();
    const int64_t alignment = std::max<int64_t>(work.request.device.limits.offset_alignment, 64);
    if (plan) graph::bake(plan->graph, {.alignment = alignment, .alias = work.request.options.alias});
    return plan;
}

}  // namespace tp::compile
