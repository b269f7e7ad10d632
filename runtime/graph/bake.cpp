#include <glad/gl.h>

#include <algorithm>

#include "runtime/graph/graph.hpp"

namespace tp::graph {
namespace {

bool share_memory(const Graph& graph, ResourceId first, ResourceId second) {
    const Resource& a = graph.resources[first];
    const Resource& b = graph.resources[second];
    if (a.imported || b.imported) return first == second;
    return a.arena == b.arena && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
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
        if (!matters || pass->bands.empty()) continue;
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
}

uint32_t barrier_bit(Access access) {
    switch (access) {
        case Access::BufferTexture:
        case Access::TextureArray:
        case Access::Texture: return GL_TEXTURE_FETCH_BARRIER_BIT;
        case Access::Uniform: return GL_UNIFORM_BARRIER_BIT;
        case Access::Image: return GL_SHADER_IMAGE_ACCESS_BARRIER_BIT;
        default: return GL_SHADER_STORAGE_BARRIER_BIT;
    }
}

// A barrier's bits name the accesses that come after it. So each barrier carries the bits of every access up to the
// next one, and nothing before it can then be a hazard.
void derive_barriers(Graph& graph) {
    std::vector<Use> unguarded;
    Pass* opener = nullptr;
    for (Pass& pass : graph.passes) {
        const auto conflicts = [&](const Use& use) {
            return std::ranges::any_of(unguarded, [&](const Use& earlier) {
                return (writes(use.access) || writes(earlier.access)) &&
                       share_memory(graph, use.resource, earlier.resource);
            });
        };
        pass.barrier = 0;
        if (opener == nullptr || std::ranges::any_of(pass.uses, conflicts)) {
            opener = &pass;
            unguarded.clear();
        }
        for (const Use& use : pass.uses) {
            opener->barrier |= barrier_bit(use.access);
            unguarded.push_back(use);
        }
    }
}

}  // namespace tp::graph
