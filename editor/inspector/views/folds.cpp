#include "folds.hpp"

#include <algorithm>
#include <cmath>

#include "../probes/operands.hpp"
#include "../support/text.hpp"

namespace tp::inspector {
namespace {

/// This many operators are shown as they are.
constexpr int kMostLoose = 16;
/// This many boxes in a column can be read in a window of 720 pixels.
constexpr size_t kMostParts = 6;
constexpr int kLeastScope = 4;
constexpr int kLeastRepeat = 12;
constexpr size_t kDeepestScope = 16;
constexpr size_t kLongestPeriod = 512;

/// The links between a graph's operators, which are numbered from 0 here.
struct Links {
    Links(const Catalogue& catalogue, int index)
        : first(static_cast<int>(catalogue.graphs[index].first_operator)),
          sources(catalogue.graphs[index].operator_count),
          depth(sources.size()) {
        for (int op = 0; op < std::ssize(sources); ++op) {
            for (const int tensor : reads_of(catalogue, catalogue.operators[first + op])) {
                if (catalogue.tensors[tensor].kind == TP_KIND_EMPTY || stored_as(catalogue, tensor) >= 0) continue;
                const int source = catalogue.facts[tensor].producer - first;
                const bool inside = source >= 0 && source < op;
                if (inside) sources[op].push_back(source);
                depth[op] = std::max(depth[op], !inside ? 1 : depth[source] > 0 ? depth[source] + 1 : 0);
            }
            std::stable_sort(sources[op].begin(), sources[op].end(), [&](int a, int b) { return depth[a] < depth[b]; });
        }
    }

    int first;
    /// The operators that each one reads, with the deepest last.
    std::vector<std::vector<int>> sources;
    /// The length of the longest path from an input. It is 0 for work on constants.
    std::vector<int> depth;
};

/// Splits a name such as "/encoder/layers.0/Add" into its scopes, which here are "encoder" and "layers.0".
std::vector<std::string_view> scopes_of(std::string_view name) {
    std::vector<std::string_view> scopes;
    for (size_t end = 0; (end = name.find('/')) != name.npos && scopes.size() < kDeepestScope;) {
        if (end > 0) scopes.push_back(name.substr(0, end));
        name.remove_prefix(end + 1);
    }
    return scopes;
}

/// Orders the operators so that those which belong together are neighbours. Exporters that write scopes keep them
/// together, so their order stays. Otherwise each branch is finished before the next begins. Either way, work on
/// constants comes just before its first reader.
std::vector<int> choose_order(const Catalogue& catalogue, int graph, Links links) {
    const int count = static_cast<int>(links.sources.size());
    std::vector<int> computing;
    int scoped = 0;
    for (int op = 0; op < count; ++op) {
        if (links.depth[op] == 0 || is_hidden(catalogue, links.first + op)) continue;
        computing.push_back(op);
        scoped += scopes_of(catalogue.operator_name(links.first + op)).empty() ? 0 : 1;
    }
    std::vector<int> order;
    std::vector<bool> seen(count);
    const auto visit = [&](int root) {
        if (root < 0 || root >= count || seen[root] || is_hidden(catalogue, links.first + root)) return;
        seen[root] = true;
        for (std::vector<int> path{root}; !path.empty();) {
            std::vector<int>& sources = links.sources[path.back()];
            if (sources.empty()) {
                order.push_back(links.first + path.back());
                path.pop_back();
                continue;
            }
            const int next = sources.back();
            sources.pop_back();
            if (!seen[next]) path.push_back(next);
            seen[next] = true;
        }
    };
    if (2 * scoped > std::ssize(computing)) std::for_each(computing.begin(), computing.end(), visit);
    for (const uint32_t output : items(catalogue.graphs[graph].outputs))
        visit(catalogue.facts[catalogue.facts[output].source].producer - links.first);
    for (int op = 0; op < count; ++op) visit(op);
    return order;
}

size_t mixed(size_t hash, size_t more) {
    return hash * 1000003 ^ more;
}

bool changes_resolution(const tp_operator_view& op) {
    for (const tp_attribute_view& attribute : attributes(op)) {
        if (attribute.name == std::string_view("strides") && *attribute.value > '1') return true;
    }
    return op.type == std::string_view("Resize") || op.type == std::string_view("Upsample");
}

/// A range of the order. It is a group if it has a title, and otherwise one operator with its work on constants.
struct Part {
    int first = 0;
    int end = 0;
    /// Parts that compute in the same way have the same signature.
    size_t signature = 0;
    /// The names of the scopes or operators with which it starts and ends.
    std::string_view from;
    std::string_view to;
    std::string title;
    std::vector<Part> inner;
};
using Parts = std::vector<Part>;

int operators_in(std::span<const Part> parts) {
    return parts.empty() ? 0 : parts.back().end - parts.front().first;
}

Parts taken(std::span<Part> parts) {
    return {std::make_move_iterator(parts.begin()), std::make_move_iterator(parts.end())};
}

/// Makes one part that covers several, and is named after the first and the last.
Part around(std::span<const Part> parts) {
    Part whole{parts.front().first, parts.back().end, 0, parts.front().from, parts.back().to};
    for (const Part& part : parts) whole.signature = mixed(whole.signature, part.signature);
    whole.title = std::string(whole.from) + " to " + std::string(whole.to);
    return whole;
}

class Folder {
public:
    Folder(const Catalogue& catalogue, const Folds& folds, const Links& links)
        : catalogue_(catalogue), folds_(folds), links_(links), scopes_(folds.order.size()), cost_(scopes_.size() + 1) {}

    Parts fold() {
        Parts steps = find_steps();
        find_costs(steps);
        return arrange(by_scope(steps, 0));
    }

private:
    const tp_operator_view& at(int position) const { return catalogue_.operators[folds_.order[position]]; }

    Parts find_steps() {
        Parts steps;
        for (int first = 0, position = 0; position < std::ssize(folds_.order); ++position) {
            const int op = folds_.order[position];
            if (links_.depth[op - links_.first] == 0 && position + 1 < std::ssize(folds_.order)) continue;
            const std::vector<int>& sources = links_.sources[op - links_.first];
            const bool follows =
                first > 0 && std::count(sources.begin(), sources.end(), folds_.order[first - 1] - links_.first) > 0;
            // The first operator follows on from the graph's input.
            const size_t wiring = (follows || first == 0 ? 1 : 0) + (changes_resolution(at(position)) ? 2 : 0);
            const std::string_view name = catalogue_.operator_name(op);
            scopes_[position] = scopes_of(name);
            // An operator is known by its own name and its innermost scope.
            const std::string_view brief =
                scopes_[position].empty() ? name : name.substr(scopes_[position].back().data() - name.data());
            steps.push_back(
                {first, position + 1, mixed(std::hash<std::string_view>()(at(position).type), wiring), brief, brief});
            first = position + 1;
        }
        return steps;
    }

    /// It is best to start a group where few tensors cross, and with a new resolution or a new layer.
    void find_costs(const Parts& steps) {
        std::vector<int> change(cost_.size() + 1);
        for (const auto& [tensor, last] : folds_.last_read) {
            const auto written = folds_.position_of_operator.find(catalogue_.facts[tensor].producer);
            if (written == folds_.position_of_operator.end() || last >= std::ssize(folds_.order)) continue;
            ++change[written->second + 1];
            --change[last + 1];
        }
        for (int position = 0, crossing = 0; position < std::ssize(cost_); ++position)
            cost_[position] = 3 * std::log2(std::max(crossing += change[position], 1));
        for (const Part& step : steps) {
            const tp_operator_view& op = at(step.end - 1);
            cost_[step.first] -= (changes_resolution(op) ? 2 : 0) + (is_heavy(op.type) ? 1 : 0);
        }
    }

    std::string_view scope(const Part& step, size_t depth) const {
        const std::vector<std::string_view>& scopes = scopes_[step.end - 1];
        return depth < scopes.size() ? scopes[depth] : "";
    }

    /// Groups the steps that share their scope at this depth, with any between them that have none.
    Parts by_scope(std::span<Part> steps, size_t depth) const {
        const int total = operators_in(steps);
        if (total <= kMostLoose) return taken(steps);
        Parts parts;
        for (size_t first = 0, end = 0; first < steps.size(); first = end) {
            const std::string_view name = scope(steps[first], depth);
            end = first + 1;
            for (size_t next = end; next < steps.size() && !name.empty(); ++next) {
                if (scope(steps[next], depth) == name) end = next + 1;
                if (end <= next && !scope(steps[next], depth).empty()) break;
            }
            const std::span<Part> run = steps.subspan(first, end - first);
            const bool is_scope = !name.empty() && operators_in(run) >= kLeastScope;
            // A scope that holds nearly everything would only be one more to open.
            const bool is_group = is_scope && 4 * operators_in(run) <= 3 * total;
            Part whole = around(run);
            Parts inner = is_scope ? by_scope(run, depth + 1) : taken(run);
            if (is_group) {
                whole.title = whole.from = whole.to = name;
                whole.inner = arrange(std::move(inner));
                parts.push_back(std::move(whole));
            } else {
                std::move(inner.begin(), inner.end(), std::back_inserter(parts));
            }
        }
        return parts;
    }

    static bool is_legible(const Parts& parts) {
        return parts.size() <= kMostParts || operators_in(parts) <= kMostLoose;
    }

    Parts arrange(Parts parts) const { return is_legible(parts) ? std::move(parts) : by_stretch(by_repeat(parts)); }

    /// A range of parts that consists of blocks of `period` parts.
    struct Repeat {
        size_t first = 0;
        size_t end = 0;
        size_t period = 0;
    };

    /// Trims a repeat to whole blocks, which start at the best place.
    Repeat aligned(const Parts& parts, Repeat repeat) const {
        const size_t last = std::min(repeat.first + repeat.period - 1, repeat.end - 2 * repeat.period);
        const auto cost = [&](size_t first) {
            const size_t blocks = (repeat.end - first) / repeat.period;
            return cost_[parts[first + repeat.period].first] - 1.5 * static_cast<double>(blocks);
        };
        for (size_t first = repeat.first; first <= last; ++first) {
            if (cost(first) < cost(repeat.first)) repeat.first = first;
        }
        repeat.end -= (repeat.end - repeat.first) % repeat.period;
        return repeat;
    }

    /// Finds repeats that do not overlap, and prefers those that save the most operators.
    std::vector<Repeat> find_repeats(const Parts& parts) const {
        const auto operators = [&](size_t first, size_t end) { return parts[end - 1].end - parts[first].first; };
        std::vector<Repeat> found;
        for (size_t period = 1; period <= std::min(kLongestPeriod, parts.size() / 2); ++period) {
            for (size_t first = 0, end = period; end <= parts.size(); ++end) {
                if (end < parts.size() && parts[end].signature == parts[end - period].signature) continue;
                if (end - first >= 2 * period) found.push_back({first, end, period});
                first = end + 1 - period;
            }
        }
        std::stable_sort(found.begin(), found.end(), [&](const Repeat& a, const Repeat& b) {
            return operators(a.first + a.period, a.end) > operators(b.first + b.period, b.end);
        });
        std::vector<Repeat> chosen;
        std::vector<bool> used(parts.size());
        for (Repeat repeat : found) {
            while (repeat.first < repeat.end && used[repeat.first]) ++repeat.first;
            repeat.end = std::find(used.begin() + repeat.first, used.begin() + repeat.end, true) - used.begin();
            if (repeat.end - repeat.first < 2 * repeat.period) continue;
            repeat = aligned(parts, repeat);
            if (operators(repeat.first, repeat.end) < kLeastRepeat) continue;
            std::fill(used.begin() + repeat.first, used.begin() + repeat.end, true);
            chosen.push_back(repeat);
        }
        std::sort(chosen.begin(), chosen.end(), [](const Repeat& a, const Repeat& b) { return a.first < b.first; });
        return chosen;
    }

    Part fold_repeat(std::span<Part> parts, size_t period) const {
        Part whole = around(parts);
        const size_t count = parts.size() / period;
        const bool of_scopes = period == 1 && !parts.front().title.empty();
        const int size = operators_in(parts.first(period));
        whole.title = of_scopes   ? sprint("%zu alike: %s", count, whole.title.c_str())
                      : size == 1 ? sprint("%zu × %s", count, at(whole.first).type)
                                  : sprint("%zu × block of %d", count, size);
        if (period == 1 || operators_in(parts) <= kMostLoose) {
            whole.inner = by_stretch(taken(parts));
            return whole;
        }
        Parts blocks;
        for (size_t i = 0; i < count; ++i) {
            const std::span<Part> members = parts.subspan(i * period, period);
            Part& block = blocks.emplace_back(around(members));
            block.title = sprint("Block %zu of %zu", i + 1, count);
            block.inner = arrange(taken(members));
        }
        whole.inner = by_stretch(std::move(blocks));
        return whole;
    }

    Parts by_repeat(Parts& parts) const {
        Parts folded;
        size_t next = 0;
        for (const auto& [first, end, period] : find_repeats(parts)) {
            std::move(parts.begin() + next, parts.begin() + first, std::back_inserter(folded));
            folded.push_back(fold_repeat(std::span(parts).subspan(first, end - first), period));
            next = end;
        }
        std::move(parts.begin() + next, parts.end(), std::back_inserter(folded));
        return folded;
    }

    /// Cuts parts into at most `most` stretches of about the same size, and adds those to a list.
    void cut(std::span<Part> rest, size_t most, Parts& stretches) const {
        const size_t count = std::clamp<size_t>(operators_in(rest) / (kMostLoose / 2), 1, most);
        // This keeps the depth of nesting logarithmic, whatever the costs are.
        const size_t least = std::max<size_t>(rest.size() / (4 * count), 1);
        for (size_t left = count; !rest.empty(); --left) {
            const double even = operators_in(rest) / static_cast<double>(left);
            const auto cost = [&](size_t size) {
                const int operators = operators_in(rest.first(size));
                const bool is_tiny = std::min(operators, operators_in(rest) - operators) < kLeastScope;
                return cost_[rest[size].first] + 12 * std::pow(operators / even - 1, 2) + (is_tiny ? 8 : 0);
            };
            size_t best = left == 1 || rest.size() <= least ? rest.size() : least;
            for (size_t size = best + 1; size + least <= rest.size(); ++size) {
                if (cost(size) < cost(best)) best = size;
            }
            if (best == 1) {
                stretches.push_back(std::move(rest.front()));
            } else {
                stretches.push_back(around(rest.first(best)));
                stretches.back().inner = by_stretch(taken(rest.first(best)));
            }
            rest = rest.subspan(best);
        }
    }

    /// Shortens a long list. Its large parts stay in sight, and those between them are gathered into stretches.
    Parts by_stretch(Parts parts) const {
        if (is_legible(parts)) return parts;
        const auto is_large = [&](const Part& part) { return 5 * (part.end - part.first) > operators_in(parts); };
        std::vector<std::span<Part>> ranges;
        for (auto first = parts.begin(); first != parts.end(); first += std::ssize(ranges.back()))
            ranges.emplace_back(first, is_large(*first) ? first + 1 : std::find_if(first, parts.end(), is_large));
        if (ranges.size() > kMostParts) ranges = {parts};
        size_t divisible = 0;
        for (const std::span<Part> range : ranges) divisible += range.size() > 1 ? operators_in(range) : 0;
        const size_t spare = kMostParts - ranges.size();
        Parts stretches;
        for (const std::span<Part> range : ranges)
            cut(range, range.size() > 1 ? 1 + spare * operators_in(range) / divisible : 1, stretches);
        return stretches;
    }

    const Catalogue& catalogue_;
    const Folds& folds_;
    const Links& links_;
    /// For each position, the scopes of its operator, and how bad it is to start a group there.
    std::vector<std::vector<std::string_view>> scopes_;
    std::vector<double> cost_;
};

void add_groups(std::vector<Folds::Group>& groups, int parent, const Parts& parts) {
    for (const Part& part : parts) {
        if (part.title.empty()) continue;
        const int index = static_cast<int>(groups.size());
        groups[parent].children.push_back(index);
        groups.push_back({part.title, parent, part.first, part.end});
        add_groups(groups, index, part.inner);
    }
}

}  // namespace

Folds::Folds(const Catalogue& catalogue, int index) : graph(index) {
    const Links links(catalogue, graph);
    order = choose_order(catalogue, graph, links);
    const int count = static_cast<int>(order.size());
    for (int position = 0; position < count; ++position) {
        position_of_operator[order[position]] = position;
        for (const int tensor : reads_of(catalogue, catalogue.operators[order[position]])) last_read[tensor] = position;
    }
    for (const uint32_t output : items(catalogue.graphs[graph].outputs))
        last_read[catalogue.facts[output].source] = count;
    groups.push_back({"", -1, 0, count});
    add_groups(groups, 0, Folder(catalogue, *this, links).fold());
}

bool Folds::holds(int group, int op) const {
    const auto found = position_of_operator.find(op);
    return found != position_of_operator.end() && found->second >= groups[group].first &&
           found->second < groups[group].end;
}

int Folds::group_of(int op) const {
    for (int group = 0;;) {
        const std::vector<int>& children = groups[group].children;
        const auto inner = std::find_if(children.begin(), children.end(), [&](int child) { return holds(child, op); });
        if (inner == children.end()) return group;
        group = *inner;
    }
}

bool Folds::leaves(int group, int tensor) const {
    const auto found = last_read.find(tensor);
    return found != last_read.end() && found->second >= groups[group].end;
}

}  // namespace tp::inspector
