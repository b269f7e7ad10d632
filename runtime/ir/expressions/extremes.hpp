#pragma once

#include <vector>

#include "runtime/ir/expressions/index.hpp"

namespace tp::ir {

/// Finds bounds on some indices when variable 0 is limited to a range, and the other variables take any of their
/// values. With the item of a kernel as variable 0, this gives the addresses that a range of items can touch.
class Extremes {
public:
    Extremes() = default;
    explicit Extremes(const std::vector<Index>& indices);

    bool empty() const { return roots_.empty(); }

    /// A lower bound on all the indices while first <= variable 0 < end. It is always safe, and usually tight.
    int64_t least(int64_t first, int64_t end) const { return search(first, end, 1); }

    /// The matching upper bound, which is inclusive.
    int64_t greatest(int64_t first, int64_t end) const { return -search(first, end, -1); }

private:
    struct Interval {
        int64_t low = 0;
        int64_t high = 0;
    };
    /// One node of the indices, in an order in which they can be evaluated. Its sizes are at their capacities.
    struct Entry {
        Op op;
        int64_t number;
        Shape factors;
        /// The bounds that hold for any value of the variables.
        Interval any;
        /// The positions of its arguments in that order.
        std::vector<size_t> args;
    };

    static Interval bound(const Entry& entry, const std::vector<Interval>& known, Interval variable);
    /// The least value of `sign` times any of the indices.
    int64_t search(int64_t first, int64_t end, int sign) const;

    std::vector<Entry> entries_;
    std::vector<size_t> roots_;
};

}  // namespace tp::ir
