#pragma once

#include "probe.hpp"

namespace tp::inspector {

/// Compares every tensor of one GPU run with the CPU evaluator's result, or some tensors with values that the user
/// gives.
class Check {
public:
    struct Row {
        int tensor = 0;
        /// Whether this is an output of the optimised plan that games run. The other rows come from a plan that keeps
        /// every tensor.
        bool optimised = false;
        int64_t nans = 0;
        /// The index of the first NaN, or -1.
        int64_t nan_index = -1;
        /// This is empty if there was no reference to compare with.
        std::optional<Difference> difference;
        /// Describes the elements that differ most.
        std::string detail;
    };

    Check(const Catalogue& catalogue, const Probe& probe) : catalogue_(catalogue), probe_(probe) {}

    /// Starts a comparison. If `references` is empty, the CPU evaluator supplies them.
    void start(std::map<int, Values> references);
    void cancel();

    /// Does one frame's work. Returns true in the frame in which `rows` becomes complete.
    bool update(float budget_ms);

    bool busy() const { return waiting_ || all_ || comparison_.active(); }
    const char* activity() const;
    float progress() const;

    /// The results, in the order of the operators that write the tensors.
    std::vector<Row> rows;
    std::string failure;

private:
    void start_runs();
    void start_comparison();

    const Catalogue& catalogue_;
    const Probe& probe_;
    std::map<int, Values> references_;
    std::vector<int> tensors_;
    bool waiting_ = false;
    std::optional<Mirror> all_;
    std::optional<Mirror> optimised_;
    Task<std::vector<Row>> comparison_;
};

}  // namespace tp::inspector
