#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/execute/bindings/ports.hpp"
#include "runtime/execute/stretches.hpp"

namespace tp::execute {

/// An instance's state pairs. It gives the host access to rows of the state, and makes each output its input after a
/// run. Functions that take a port refuse one that is not a state input.
class States {
public:
    /// A run and its results may be using a state's buffer. This is called with the ports of a pair before the host
    /// reads or `changes` that buffer, so that they can make copies.
    using Release = std::function<void(graph::Queue& queue, size_t input, size_t output, bool changes)>;

    States(Context& context, Ports& ports, const std::vector<StatePair>& pairs, Release release);

    bool is_state(size_t input) const { return ports_.is_state(input); }

    /// Whether a tensor is in a state's own buffer.
    bool holds(size_t input, const DeviceTensor& tensor) const {
        return tensor.own && tensor.own == ports_.bindings()[input].own;
    }

    /// Makes `tensor` the whole state, in row-major order.
    void contents(size_t port, DeviceTensor& tensor);
    /// Sets rows to zero. With no port, it does so in every state.
    void reset(std::optional<size_t> port, int64_t first, int64_t rows);
    void write(size_t port, int64_t first, int64_t rows, std::span<const std::byte> bytes);
    void read(size_t port, int64_t first, int64_t rows, std::span<std::byte> bytes);
    /// Copies one row over another. With no port, it does so in every state.
    void copy(std::optional<size_t> port, int64_t from, int64_t to);

    /// Call this before the host writes or resizes a whole input, or reads an output. It ignores ports that are not
    /// state.
    void release(size_t port, bool changes);
    /// Call this when the host has written a whole input. If that is state, a paused run must not overwrite it.
    void replaced(size_t port);

    /// Puts back what a run that was dropped had overwritten. No run may be paused.
    void restore();

    /// Refuses a state pair whose output, in a run's last segment, cannot become its input in the first.
    void check(const compile::RunSizes& first, const compile::Plan& plan, const compile::RunSizes& last) const;

    /// Whether a run may be issued for ports that the host has since changed. That is not so if it resizes state.
    bool can_repeat(const compile::Plan& plan, const compile::RunSizes& sizes) const;

    /// Sets Binding::direct for the state that the run can use where it lies. `results` are the last run's. If the run
    /// is `staged`, it may be dropped halfway, so this saves what it will overwrite.
    void begin_run(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes,
                   std::vector<Binding>& bindings, const std::vector<DeviceTensor>& results, bool staged);

    /// Makes each of the `results` the state, by swapping buffers if it can and otherwise by copying. Only the first
    /// `rows` of the batch change, and none that the host has changed since begin_run(). State that has no batch axis
    /// changes whole, unless `rows` is 0. Returns whether any state has a new shape.
    bool feed_back(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes,
                   const std::vector<Binding>& bindings, std::vector<DeviceTensor>& results, int64_t rows);

private:
    /// The slices of a cache that an unfinished run may have overwritten, as they were before it.
    struct Saved {
        SharedBuffer slices;
        /// The cache, or null if nothing is to be restored.
        SharedBuffer cache;
        Box shape;
        int axis = 0;
        int64_t count = 0;
        std::vector<int64_t> starts;
    };

    struct Pair {
        size_t input;
        size_t output;
        int axis;
        /// For each row, whether the host has changed it since the run began.
        std::vector<bool> changed;
        Saved saved;
    };

    /// The axis of a state that the batch reaches, or -1, and how many rows of the batch have run.
    struct Batch {
        int axis = -1;
        int64_t rows = 0;
    };

    std::span<Pair> pairs_of(std::optional<size_t> port);
    void require_rows(const Pair& pair, int64_t first, int64_t rows, std::optional<size_t> bytes) const;
    /// Gives the state's buffer, once no run or result would mind the access.
    graph::Attachment open(graph::Queue& queue, Pair& pair, bool changes);
    static void note_change(Pair& pair, int64_t first, int64_t rows);
    /// Calls visit(queue, place in the buffer, offset in the host's data, size) for each stretch of the rows.
    template <typename Visit>
    void access(Pair& pair, int64_t first, int64_t rows, bool changes, Visit visit);
    void copy_saved(graph::Queue& queue, Pair& pair, bool back) const;
    bool feed_back(graph::Queue& queue, Pair& pair, const compile::Form& before, const std::vector<Binding>& bindings,
                   DeviceTensor& result, const Batch& batch);
    /// Copies the rows of a result that ran, and that the host has not changed meanwhile, to a state's buffer.
    static void copy_unchanged(graph::Queue& queue, Pair& pair, const DeviceTensor& result, const Box& shape,
                               const Batch& batch, const graph::Attachment& to, const Box& stored);

    Context& context_;
    Ports& ports_;
    Release release_;
    std::vector<Pair> pairs_;
};

/// Whether a tensor is row-major, with no room between its elements.
bool is_packed(const DeviceTensor& tensor);

/// Copies a tensor to a buffer of its own, in row-major order.
void make_own_copy(graph::Queue& queue, Memory& memory, DeviceTensor& tensor);

}  // namespace tp::execute
