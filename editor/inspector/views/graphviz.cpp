#include "graph_layout.hpp"

#ifdef TENSORPASS_GRAPHVIZ
#include <gvc.h>

#include <mutex>
#include <string>
#include <unordered_map>

namespace tp::inspector {
namespace {

constexpr float kPointsPerInch = 72;

/// Graphviz takes its strings as char*, and does not change them.
char* raw(const char* text) {
    return const_cast<char*>(text);
}

/// Converts points to inches as text. It writes no decimal point, since that would depend on the locale.
std::string inches(float points) {
    return std::to_string(static_cast<int>(points / kPointsPerInch * 1000)) + "e-3";
}

}  // namespace

// Only sizes and numbers go to Graphviz, never a model's names.
bool place_with_graphviz(Layout& layout, int first, int last) {
    static std::mutex mutex;  // Graphviz keeps its state in globals.
    const std::lock_guard lock(mutex);
    static GVC_t* const context = gvContext();

    const std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> owner(agopen(raw("band"), Agstrictdirected, nullptr), agclose);
    Agraph_t* graph = owner.get();
    agattr(graph, AGRAPH, raw("splines"), raw("none"));
    agattr(graph, AGRAPH, raw("nodesep"), raw(inches(kSlotSpacing).c_str()));
    agattr(graph, AGNODE, raw("label"), raw(""));
    agattr(graph, AGNODE, raw("shape"), raw("box"));
    agattr(graph, AGNODE, raw("fixedsize"), raw("true"));
    Agsym_t* rank = agattr(graph, AGRAPH, raw("rank"), raw(""));
    Agsym_t* width = agattr(graph, AGNODE, raw("width"), raw("1"));
    Agsym_t* weight = agattr(graph, AGEDGE, raw("weight"), raw("2"));

    std::unordered_map<int, Agnode_t*> nodes;
    for (int row = first; row <= last; ++row) {
        Agraph_t* subgraph = agsubg(graph, raw(("row" + std::to_string(row)).c_str()), 1);
        agxset(subgraph, rank, raw("same"));
        for (const int slot : layout.rows[row].slots) {
            nodes[slot] = agnode(subgraph, raw(std::to_string(slot).c_str()), 1);
            agxset(nodes[slot], width, raw(inches(layout.slots[slot].width).c_str()));
        }
    }
    for (int row = first; row < last; ++row) {
        for (const Layout::Link& link : layout.rows[row].links) {
            Agedge_t* edge = agedge(graph, nodes[link.from], nodes[link.to], nullptr, 1);
            // Long wires should run straight, and bend where they meet a node.
            const int gaps = (layout.slots[link.from].node < 0) + (layout.slots[link.to].node < 0);
            if (gaps > 0) agxset(edge, weight, raw(gaps == 2 ? "8" : "1"));
        }
    }
    if (gvLayout(context, graph, "dot") != 0) return false;
    for (const auto& [slot, node] : nodes) layout.slots[slot].x = static_cast<float>(ND_coord(node).x);
    gvFreeLayout(context, graph);
    return true;
}

}  // namespace tp::inspector
#else
bool tp::inspector::place_with_graphviz(Layout& /*layout*/, int /*first*/, int /*last*/) {
    return false;
}
#endif
