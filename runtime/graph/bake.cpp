#include <algorithm>
#include <map>

#include <span>
#include "runtime/graph/graph.hpp"

namespace tp::graph {
namespace {

/// A set of bytes of arenas, and of whole imported resources.
class Extents {
public:
    explicit Extents(const Graph& graph) : graph_(graph) {}

    bool touches(ResourceId id) const {
        const auto [begin, end] = extent(id);
        const auto next = begins_.upper_bound(begin);
        return next != begins_.end() && next->second < end;
    }

    void add(ResourceId id) {
        auto [begin, end] = extent(id);
        for (auto next = begins_.upper_bound(begin); next != begins_.end() && next->second < end;) {
            begin = std::min(begin, next->second);
            end = std::max(end, next->first);
            next = begins_.erase(next);
        }
        begins_.emplace(end, begin);
    }

    void clear() { begins_.clear(); }

private:
    /// An arena, or a negative number that stands for an imported resource; and an offset.
    using Place = std::pair<int64_t, int64_t>;

    std::pair<Place, Place> extent(ResourceId id) const {
        const Resource& resource = graph_.resources[id];
        if (resource.imported) return {{-1 - int64_t{id}, 0}, {-1 - int64_t{id}, 1}};
        return {{resource.arena, resource.offset}, {resource.arena, resource.offset + resource.bytes}};
    }

    const Graph& graph_;
    /// The ranges do not overlap. The key is where one ends, and the value is where it begins.
    std::map<Place, Place> begins_;
};

/// Marks the passes of a loop. A resource that is also used outside it must last through all of it.
void mark_loop(Graph& graph, size_t last) {
    const Use& counter = *std::ranges::find_if(graph.passes[last].uses, writes, &Use::access);
    const int first = graph.resources[counter.resource].first_pass + 1;
    const auto end = static_cast<int>(last);
    for (Pass& pass : std::span(graph.passes).subspan(first, last + 1 - first)) {
        pass.loop.emplace(first, last);
        for (const Use& use : pass.uses) {
            Resource& resource = graph.resources[use.resource];
            if (resource.first_pass >= first && resource.last_pass <= end) continue;
            resource.first_pass = std::min(resource.first_pass, first);
            resource.last_pass = std::max(resource.last_pass, end);
        }
    }
}

}  // namespace

void bake(Graph& graph, const BakeOptions& options) {
    cull_passes(graph);
    find_lifetimes(graph);
    place_transients(graph, options);
    derive_barriers(graph);
}

void cull_passes(Graph& graph) {
    std::vector<bool> read(graph.resources.size());
    std::vector<Pass> kept;
    for (auto pass = graph.passes.rbegin(); pass != graph.passes.rend(); ++pass) {
        const bool matters = std::ranges::any_of(pass->uses, [&](const Use& use) {
            return writes(use.access) && (read[use.resource] || graph.resources[use.resource].imported);
        });
        if ((!matters && !pass->feeds_back) || pass->bands.empty()) continue;
        for (const Use& use : pass->uses) read[use.resource] = read[use.resource] || !writes(use.access);
        kept.push_back(std::move(*pass));
    }
    std::ranges::reverse(kept);
    graph.passes = std::move(kept);
}

void find_lifetimes(Graph& graph) {
    for (int index = 0; index < static_cast<int>(graph.passes.size()); ++index) {
        for (const Use& use : graph.passes[index].uses) {
            Resource& resource = graph.resources[use.resource];
            if (resource.first_pass < 0) resource.first_pass = index;
            resource.last_pass = index;
        }
    }
    for (size_t last = 0; last < graph.passes.size(); ++last) {
        if (graph.passes[last].iterations > 0) mark_loop(graph, last);
    }
}

gl::Barriers barrier_bit(Access access) {
    switch (access) {
        case Access::BufferTexture:
        case Access::TextureArray:
        case Access::Texture: return gl::barrier::kTextureFetch;
        case Access::Uniform: return gl::barrier::kUniforms;
        case Access::Command: return gl::barrier::kIndirectCommands;
        case Access::Image: return gl::barrier::kImages;
        default: return gl::barrier::kStorage;
    }
}

// A barrier's bits name the accesses that come after it. So each barrier carries the bits of every access up to the
// next one, and nothing before it can then be a hazard.
void derive_barriers(Graph& graph) {
    // These hold what has been read and written since the last barrier.
    Extents read(graph);
    Extents written(graph);
    const auto conflicts = [&](const Use& use) {
        return written.touches(use.resource) || (writes(use.access) && read.touches(use.resource));
    };
    Pass* opener = nullptr;
    for (Pass& pass : graph.passes) {
        pass.barrier = 0;
        if (opener == nullptr || std::ranges::any_of(pass.uses, conflicts)) {
            opener = &pass;
            read.clear();
            written.clear();
        }
        for (const Use& use : pass.uses) {
            opener->barrier |= barrier_bit(use.access);
            (writes(use.access) ? written : read).add(use.resource);
        }
    }
}

}  // namespace tp::graph
