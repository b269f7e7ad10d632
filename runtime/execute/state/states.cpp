#include "runtime/execute/state/states.hpp"

#include <algorithm>

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

/// A tensor as [outer, rows, row_bytes]. With an axis of -1, the whole tensor is one row.
struct Rows {
    int64_t outer = 1;
    int64_t rows = 1;
    int64_t row_bytes;

    Rows(ElementType type, const Shape& shape, int axis) : row_bytes(element_size(type)) {
        for (int i = 0; i < static_cast<int>(shape.size()); ++i)
            (i < axis ? outer : i == axis ? rows : row_bytes) *= shape[i];
    }

    /// Calls visit(offset in the tensor, offset in a tensor of just those rows, size) for each stretch of the rows.
    template <typename Visit>
    void each(int64_t first, int64_t count, Visit visit) const {
        if (count == rows) return visit(0, 0, outer * rows * row_bytes);
        for (int64_t i = 0; i < outer; ++i)
            visit((i * rows + first) * row_bytes, i * count * row_bytes, count * row_bytes);
    }

    /// Calls visit(offset, size) for each stretch of the bytes from `begin` to `end` that is in the first `count` rows.
    template <typename Visit>
    void each_between(int64_t begin, int64_t end, int64_t count, Visit visit) const {
        if (count >= rows || begin == end) return visit(begin, end - begin);
        const int64_t period = rows * row_bytes;
        for (int64_t start = begin / period * period; start < end; start += period) {
            const int64_t from = std::max(start, begin);
            const int64_t to = std::min(start + count * row_bytes, end);
            if (from < to) visit(from, to - from);
        }
    }
};

}  // namespace

States::States(Context& context, Ports& ports, const std::vector<StatePair>& pairs) : context_(context), ports_(ports) {
    for (const StatePair& pair : pairs) {
        pairs_.push_back(
            {ports.find(pair.input, Ports::kInputs), ports.find(pair.output, Ports::kOutputs), pair.batch_axis});
    }
}

graph::Attachment States::place(size_t port) {
    graph::Queue queue = context_.open_queue();
    return ports_.state_place(queue, pair_of(port).input);
}

States::Pair& States::pair_of(size_t port) {
    const auto found = std::ranges::find(pairs_, port, &Pair::input);
    if (found != pairs_.end()) return *found;
    fail(Fault::InvalidArgument, "the input {} is in no state pair; import the model with --state",
         quote(ports_.tensor(port).name));
}

void States::require_rows(const Pair& pair, int64_t first, int64_t rows, std::optional<size_t> bytes) const {
    const Tensor& tensor = ports_.tensor(pair.input);
    const Rows layout(tensor.type, ports_.shape(pair.input), pair.axis);
    if (first + rows > layout.rows) {
        fail(Fault::Shape, "the state {} has {} rows, so {} from row {} are too many", quote(tensor.name), layout.rows,
             rows, first);
    }
    const int64_t expected = layout.outer * rows * layout.row_bytes;
    if (bytes && static_cast<int64_t>(*bytes) != expected) {
        fail(Fault::Shape, "{} rows of the state {} are {} bytes, but {} were given", rows, quote(tensor.name),
             expected, *bytes);
    }
}

template <typename Visit>
void States::access(Pair& pair, int64_t first, int64_t rows, bool changes, Visit visit) {
    graph::Queue queue = context_.open_queue();
    const graph::Attachment place = ports_.state_place(queue, pair.input);
    Rows(ports_.tensor(pair.input).type, ports_.shape(pair.input), pair.axis)
        .each(first, rows, [&](int64_t at, int64_t from, int64_t size) { visit(queue, place + at, from, size); });
    const int64_t end = std::min(first + rows, static_cast<int64_t>(pair.changed.size()));
    for (int64_t row = first; changes && row < end; ++row) pair.changed[row] = true;
}

void States::reset(std::optional<size_t> port, int64_t first, int64_t rows) {
    const std::span<Pair> pairs = port ? std::span(&pair_of(*port), 1) : std::span(pairs_);
    for (const Pair& pair : pairs) require_rows(pair, first, rows, std::nullopt);
    for (Pair& pair : pairs) {
        access(pair, first, rows, true, [](graph::Queue& queue, const graph::Attachment& place, int64_t, int64_t size) {
            queue.run(graph::Clear{place, size});
        });
    }
}

void States::write(size_t port, int64_t first, int64_t rows, std::span<const std::byte> bytes) {
    require_rows(pair_of(port), first, rows, bytes.size());
    const bool is_hosts = ports_.bindings()[port].is_hosts();
    access(pair_of(port), first, rows, true,
           [&](graph::Queue& queue, const graph::Attachment& place, int64_t from, int64_t size) {
               if (is_hosts) return context_.memory().upload(queue, place, bytes.subspan(from, size));
               queue.run(graph::Upload{place, bytes.subspan(from, size)});
           });
}

void States::read(size_t port, int64_t first, int64_t rows, std::span<std::byte> bytes) {
    require_rows(pair_of(port), first, rows, bytes.size());
    access(pair_of(port), first, rows, false,
           [&](graph::Queue& queue, const graph::Attachment& place, int64_t from, int64_t size) {
               queue.run(graph::Readback{place, bytes.subspan(from, size)});
           });
}

void States::replaced(size_t port) {
    for (Pair& pair : pairs_) {
        if (pair.input == port) pair.changed.assign(pair.changed.size(), true);
    }
}

void States::check(const compile::Plan& first, const compile::Plan& last) const {
    if (last.stop) return;
    for (const Pair& pair : pairs_) {
        const compile::Port& input = first.inputs[pair.input];
        const compile::Port& output = last.outputs[pair.output - first.inputs.size()];
        if (output.counted_axis >= 0) {
            fail(Fault::Shape, "the GPU decides the size of {}, so it cannot be state",
                 quote(ports_.tensor(pair.output).name));
        }
        if (input.type == output.type && input.bytes() == output.bytes()) continue;
        fail(Fault::Shape, "the output {} is {} {}, so it cannot become the input {}, which is {} {}",
             quote(ports_.tensor(pair.output).name), to_string(output.type), to_string(output.shape),
             quote(ports_.tensor(pair.input).name), to_string(input.type), to_string(input.shape));
    }
}

void States::begin_run(const compile::Plan& plan) {
    for (Pair& pair : pairs_)
        pair.changed.assign(Rows(plan.inputs[pair.input].type, plan.inputs[pair.input].shape, pair.axis).rows, false);
}

void States::feed_back(graph::Queue& queue, const compile::Plan& plan, const std::vector<Binding>& bindings,
                       int64_t rows) const {
    for (const Pair& pair : pairs_) {
        const compile::Port& input = plan.inputs[pair.input];
        const Rows layout(input.type, input.shape, pair.axis);
        const Rows batch(input.type, input.shape, input.batch_axis);
        const graph::Attachment from = bindings[pair.output].buffer();
        const graph::Attachment to = bindings[pair.input].buffer();
        const auto copy = [&](int64_t at, int64_t size) { queue.run(graph::Copy{from + at, to + at, size}); };
        const auto last = pair.changed.end();
        for (auto first = std::find(pair.changed.begin(), last, false); first != last;) {
            const auto end = std::find(first, last, true);
            layout.each(first - pair.changed.begin(), end - first,
                        [&](int64_t at, int64_t, int64_t size) { batch.each_between(at, at + size, rows, copy); });
            first = std::find(end, last, false);
        }
    }
}

}  // namespace tp::execute
