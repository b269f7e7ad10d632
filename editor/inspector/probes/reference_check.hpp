#pragma once

#include "probe.hpp"

namespace tp::inspector {

/// Compares every tensor of one run on the GPU with the CPU evaluator's, or some with values that the user gives.
class Check {
public:
    struct Row {
        int tensor = 0;
        /// An output of the plan that games run. The other rows come from a plan that keeps every tensor.
        bool optimised = false;
        int64_t nans = 0;
        /// Of the first NaN.
        int64_t nan_index = -1;
        /// Nothing if there was nothing to compare with.
        std::optional<Difference> difference;
        /// The elements that differ most.
        std::string detail;
    };

    Check(const Catalogue& catalogue, const Probe& probe) : catalogue_(catalogue), probe_(probe) {}

    /// With no references, the CPU evaluator is the reference.
    void start(std::map<int, Values> references);
    void cancel();

    /// Does a frame's work. True once, when the rows are complete.
    bool update(float budget_ms);

    bool busy() const { return waiting_ || all_ || comparison_.active(); }
    const char* activity() const;
    float progress() const;

    /// In the order of their operators.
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
