#pragma once

#include <vector>

#include "runtime/ir/expressions/index.hpp"

namespace tp::ir {

/// Bounds on the values of some indices while variable 0 stays in a range, and the other variables take any value.
class Extremes {
public:
    Extremes() = default;
    explicit Extremes(const std::vector<Index>& indices);

    bool empty() const { return roots_.empty(); }
    /// For variable 0 from `first` to before `end`. They never err inward, and seldom outward.
    int64_t least(int64_t first, int64_t end) const { return search(first, end, 1); }
    int64_t greatest(int64_t first, int64_t end) const { return -search(first, end, -1); }

private:
    struct Interval {
        int64_t low = 0;
        int64_t high = 0;
    };
    struct Step {
        Expr node;
        /// The steps that give its arguments.
        std::vector<size_t> args;
    };

    static Interval bound(const Step& step, const std::vector<Interval>& known, Interval variable);
    /// The least value of `sign` times any of the indices.
    int64_t search(int64_t first, int64_t end, int sign) const;

    std::vector<Step> steps_;
    std::vector<size_t> roots_;
};

}  // namespace tp::ir
