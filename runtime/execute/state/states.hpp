#pragma once

#include "runtime/execute/bindings/ports.hpp"

namespace tp::execute {

/// An instance's state pairs. It gives the host access to rows of the state, and copies each output back to its input
/// after a run. Functions that take a port refuse one that is not a state input.
class States {
public:
    States(Context& context, Ports& ports, const std::vector<StatePair>& pairs);

    bool is_state(size_t input) const { return ports_.is_state(input); }

    /// Where the state is on the GPU.
    graph::Attachment place(size_t port);

    /// Sets rows to zero. With no port, it does so in every state.
    void reset(std::optional<size_t> port, int64_t first, int64_t rows);
    void write(size_t port, int64_t first, int64_t rows, std::span<const std::byte> bytes);
    void read(size_t port, int64_t first, int64_t rows, std::span<std::byte> bytes);

    /// Call this when the host has written a whole input. If that is state, a paused run must not overwrite it.
    void replaced(size_t port);

    /// Refuses a state pair whose output, in the plan of a run's last segment, does not fit its input in the plan of
    /// the first.
    void check(const compile::Plan& first, const compile::Plan& last) const;

    void begin_run(const compile::Plan& plan);

    /// Copies the first `rows` of the batch back, but for rows that the host changed since begin_run(). State that has
    /// no batch axis is copied whole, unless `rows` is 0.
    void feed_back(graph::Queue& queue, const compile::Plan& plan, const std::vector<Binding>& bindings,
                   int64_t rows) const;

private:
    struct Pair {
        size_t input;
        size_t output;
        int axis;
        /// For each row, whether the host has changed it since the run began.
        std::vector<bool> changed;
    };

    Pair& pair_of(size_t port);
    void require_rows(const Pair& pair, int64_t first, int64_t rows, std::optional<size_t> bytes) const;

    /// Calls visit(queue, place in the buffer, offset in the host's data, size) for each stretch of the rows.
    template <typename Visit>
    void access(Pair& pair, int64_t first, int64_t rows, bool changes, Visit visit);

    Context& context_;
    Ports& ports_;
    std::vector<Pair> pairs_;
};

}  // namespace tp::execute
