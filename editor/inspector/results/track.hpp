#pragma once

#include "result.hpp"
#include "signal.hpp"

namespace tp::inspector {

/// How one tensor's result changes from run to run, as a few curves: its numbers, the scores of its classes, or its
/// range.
class Track {
public:
    struct Series {
        std::string name;
        /// A value for each run, or NaN where the run had none.
        Curve values;
        /// The largest magnitude so far.
        float peak = 0;
    };

    void add(const Result& result);
    /// Forgets all but the last `count` runs.
    void keep_last(size_t count);

    size_t runs() const { return runs_; }
    /// Returns the few series that reach furthest, in the order in which they first appeared.
    std::vector<const Series*> strongest() const;

private:
    void put(const std::string& name, double value);

    std::vector<Series> series_;
    size_t runs_ = 0;
};

}  // namespace tp::inspector
