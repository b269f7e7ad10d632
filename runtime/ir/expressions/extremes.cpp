#include "runtime/ir/expressions/extremes.hpp"

#include <algorithm>
#include <queue>
#include <tuple>
#include <unordered_map>

namespace tp::ir {
namespace {

/// Halving a 32-bit range 32 times reaches a single value. This allows for two such descents.
constexpr int kMaxSplits = 64;

}  // namespace

Extremes::Extremes(const std::vector<Index>& indices) {
    std::vector<Expr> roots;
    roots.reserve(indices.size());
    for (const Index& index : indices) roots.push_back(index.expr());
    std::unordered_map<uint64_t, size_t> places;
    for (const Expr& node : post_order(roots)) {
        const auto lowest = [](const Size& size) { return -(-size).capacity(); };
        Entry entry{
            node->op, node->op == Op::Coordinate ? node->immediate.integer : node->number.capacity(),
            node->constants.capacities(),
            node.type() == ElementType::Bool ? Interval{0, 1} : Interval{lowest(node->low), node->high.capacity()}};
        for (const Expr& arg : node->args) entry.args.push_back(places.at(arg.key()));
        places[node.key()] = entries_.size();
        entries_.push_back(std::move(entry));
    }
    for (const Expr& root : roots) roots_.push_back(places.at(root.key()));
}

Extremes::Interval Extremes::bound(const Entry& entry, const std::vector<Interval>& known, Interval variable) {
    const int64_t number = entry.number;
    const Interval any = entry.any;
    const Interval a = entry.args.empty() ? any : known[entry.args[0]];
    switch (entry.op) {
        case Op::Coordinate: return number == 0 ? variable : any;
        case Op::Linear: {
            Interval sum{number, number};
            for (size_t i = 0; i < entry.args.size(); ++i) {
                const int64_t factor = entry.factors[i];
                const Interval& term = known[entry.args[i]];
                sum.low += factor * (factor > 0 ? term.low : term.high);
                sum.high += factor * (factor > 0 ? term.high : term.low);
            }
            return sum;
        }
        case Op::FloorDiv: return a.low < 0 ? any : Interval{a.low / number, a.high / number};
        case Op::FloorMod:
            return a.low < 0 || a.low / number != a.high / number ? any : Interval{a.low % number, a.high % number};
        case Op::Clamp: return {std::clamp(a.low, any.low, any.high), std::clamp(a.high, any.low, any.high)};
        case Op::AtLeast: return {a.low >= number, a.high >= number};
        case Op::Select: {
            const Interval& yes = known[entry.args[a.high != 0 ? 1 : 2]];
            const Interval& no = known[entry.args[a.low == 0 ? 2 : 1]];
            return {std::min(yes.low, no.low), std::max(yes.high, no.high)};
        }
        default: return any;
    }
}

// Interval arithmetic gives loose bounds, because it treats a quotient and its remainder as independent. So this is a
// branch-and-bound search: it keeps halving the range with the lowest bound, until that bound is known to be reached.
int64_t Extremes::search(int64_t first, int64_t end, int sign) const {
    std::vector<Interval> known(entries_.size());
    const auto least_in = [&](int64_t from, int64_t count) {
        for (size_t i = 0; i < entries_.size(); ++i) known[i] = bound(entries_[i], known, {from, from + count - 1});
        int64_t least = INT64_MAX;
        for (const size_t root : roots_) least = std::min(least, sign > 0 ? known[root].low : -known[root].high);
        return least;
    };
    const int64_t at_end = least_in(sign > 0 ? first : end - 1, 1);

    using Range = std::tuple<int64_t, int64_t, int64_t>;
    std::priority_queue<Range, std::vector<Range>, std::greater<>> ranges;
    ranges.emplace(least_in(first, end - first), end - first, first);
    for (int split = 0;; ++split) {
        const auto [least, count, from] = ranges.top();
        if (least >= at_end || count <= 1 || split == kMaxSplits) return least;
        ranges.pop();
        const int64_t half = count / 2;
        ranges.emplace(least_in(from, half), half, from);
        ranges.emplace(least_in(from + half, count - half), count - half, from + half);
    }
}

}  // namespace tp::ir
