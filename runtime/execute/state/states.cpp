#include "runtime/execute/state/states.hpp"

#include <algorithm>

#include "runtime/graph/transfers.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

/// A tensor that lacks the axis is one row.
int64_t rows_in(const Shape& shape, int axis) {
    return axis >= 0 && axis < std::ssize(shape) ? shape[axis] : 1;
}

void copy_part(graph::Queue& queue, ElementType type, const Box& part, const graph::Attachment& from,
               const Place& source, const graph::Attachment& to, const Place& target) {
    each_stretch(type, part, source, target, [&](int64_t a, int64_t b, int64_t size) {
        queue.run(graph::Copy{from + a, to + b, size});
    });
}

}  // namespace

bool is_packed(const DeviceTensor& tensor) {
    return tensor.stored.rank == 0 || std::equal(tensor.shape.begin(), tensor.shape.end(), tensor.stored.along.begin());
}

void make_own_copy(graph::Queue& queue, Memory& memory, DeviceTensor& tensor) {
    SharedBuffer copy = memory.temporary(queue, tensor.bytes());
    const Box shape = tensor.shape;
    copy_part(queue, tensor.type, shape, tensor.place, {tensor.stored.rank > 0 ? tensor.stored : shape, shape.corner()},
              copy->attachment(), {shape, shape.corner()});
    tensor.place = copy->attachment();
    tensor.own = std::move(copy);
    tensor.stored = {};
}

States::States(Context& context, Ports& ports, const std::vector<StatePair>& pairs, Release release)
    : context_(context), ports_(ports), release_(std::move(release)) {
    for (const StatePair& pair : pairs) {
        pairs_.push_back(
            {ports.find(pair.input, Ports::kInputs), ports.find(pair.output, Ports::kOutputs), pair.batch_axis});
    }
}

std::span<States::Pair> States::pairs_of(std::optional<size_t> port) {
    if (!port) return pairs_;
    const auto found = std::ranges::find(pairs_, *port, &Pair::input);
    if (found != pairs_.end()) return {&*found, 1};
    fail(Fault::InvalidArgument, "the input {} is in no state pair; import the model with --state",
         quote(ports_.tensor(*port).name));
}

void States::require_rows(const Pair& pair, int64_t first, int64_t rows, std::optional<size_t> bytes) const {
    const Tensor& tensor = ports_.tensor(pair.input);
    const Shape& shape = ports_.shape(pair.input);
    const int64_t all = rows_in(shape, pair.axis);
    if (first + rows > all) {
        fail(Fault::Shape, "the state {} has {} rows, so {} from row {} are too many", quote(tensor.name), all, rows,
             first);
    }
    const int64_t expected = element_count(shape) / std::max<int64_t>(all, 1) * rows * element_size(tensor.type);
    if (bytes && static_cast<int64_t>(*bytes) != expected) {
        fail(Fault::Shape, "{} rows of the state {} are {} bytes, but {} were given", rows, quote(tensor.name),
             expected, *bytes);
    }
}

graph::Attachment States::open(graph::Queue& queue, Pair& pair, bool changes) {
    const graph::Attachment place = ports_.state_place(queue, pair.input);
    if (pair.saved.cache) {
        release_(queue, pair.input, pair.output, false);
        copy_saved(queue, pair, true);
    }
    if (changes) release_(queue, pair.input, pair.output, true);
    return place;
}

void States::note_change(Pair& pair, int64_t first, int64_t rows) {
    for (int64_t row = first; row < std::min(first + rows, std::ssize(pair.changed)); ++row) pair.changed[row] = true;
}

template <typename Visit>
void States::access(Pair& pair, int64_t first, int64_t rows, bool changes, Visit visit) {
    if (rows == 0) return;
    graph::Queue queue = context_.open_queue();
    const graph::Attachment place = open(queue, pair, changes);
    const Box part = Box(ports_.shape(pair.input)).with(pair.axis, rows);
    each_stretch(ports_.tensor(pair.input).type, part, {ports_.stored(pair.input), part.corner(pair.axis, first)},
                 {part, part.corner()},
                 [&](int64_t at, int64_t from, int64_t size) { visit(queue, place + at, from, size); });
    if (changes) note_change(pair, first, rows);
}

void States::contents(size_t port, DeviceTensor& tensor) {
    graph::Queue queue = context_.open_queue();
    tensor.place = open(queue, pairs_of(port)[0], false);
    tensor.type = ports_.tensor(port).type;
    tensor.shape = ports_.shape(port);
    tensor.stored = ports_.stored(port);
    if (!is_packed(tensor)) make_own_copy(queue, context_.memory(), tensor);
}

void States::reset(std::optional<size_t> port, int64_t first, int64_t rows) {
    for (const Pair& pair : pairs_of(port)) require_rows(pair, first, rows, std::nullopt);
    for (Pair& pair : pairs_of(port)) {
        access(pair, first, rows, true, [](graph::Queue& queue, const graph::Attachment& place, int64_t, int64_t size) {
            queue.run(graph::Clear{place, size});
        });
    }
}

void States::write(size_t port, int64_t first, int64_t rows, std::span<const std::byte> bytes) {
    Pair& pair = pairs_of(port)[0];
    require_rows(pair, first, rows, bytes.size());
    const bool is_hosts = ports_.bindings()[port].is_hosts();
    access(pair, first, rows, true,
           [&](graph::Queue& queue, const graph::Attachment& place, int64_t from, int64_t size) {
               if (is_hosts) return context_.memory().upload(queue, place, bytes.subspan(from, size));
               queue.run(graph::Upload{place, bytes.subspan(from, size)});
           });
}

void States::read(size_t port, int64_t first, int64_t rows, std::span<std::byte> bytes) {
    Pair& pair = pairs_of(port)[0];
    require_rows(pair, first, rows, bytes.size());
    access(pair, first, rows, false,
           [&](graph::Queue& queue, const graph::Attachment& place, int64_t from, int64_t size) {
               queue.run(graph::Readback{place, bytes.subspan(from, size)});
           });
}

void States::copy(std::optional<size_t> port, int64_t from, int64_t to) {
    for (const Pair& pair : pairs_of(port)) require_rows(pair, std::max(from, to), 1, std::nullopt);
    if (from == to) return;
    graph::Queue queue = context_.open_queue();
    for (Pair& pair : pairs_of(port)) {
        const graph::Attachment place = open(queue, pair, true);
        const Box row = Box(ports_.shape(pair.input)).with(pair.axis, 1);
        const Box& stored = ports_.stored(pair.input);
        copy_part(queue, ports_.tensor(pair.input).type, row, place, {stored, row.corner(pair.axis, from)}, place,
                  {stored, row.corner(pair.axis, to)});
        note_change(pair, to, 1);
    }
}

void States::release(size_t port, bool changes) {
    for (Pair& pair : pairs_) {
        if ((pair.input != port && pair.output != port) || !ports_.bindings()[pair.input].own) continue;
        graph::Queue queue = context_.open_queue();
        open(queue, pair, changes);
    }
}

void States::replaced(size_t port) {
    for (Pair& pair : pairs_) {
        if (pair.input == port) pair.changed.assign(pair.changed.size(), true);
    }
}

void States::restore() {
    for (Pair& pair : pairs_) {
        if (!pair.saved.cache) continue;
        graph::Queue queue = context_.open_queue();
        copy_saved(queue, pair, true);
    }
}

void States::check(const compile::RunSizes& first, const compile::Plan& plan, const compile::RunSizes& last) const {
    if (plan.stop) return;
    for (const Pair& pair : pairs_) {
        const compile::Form& input = first.ports[pair.input];
        const compile::Form& output = last.ports[plan.inputs.size() + pair.output - ports_.input_count()];
        if (output.counted_axis >= 0) {
            fail(Fault::Shape, "the GPU decides the size of {}, so it cannot be state",
                 quote(ports_.tensor(pair.output).name));
        }
        const bool fits = input.bytes() == output.bytes() ||
                          (ports_.accepts(pair.input, output.shape) && output.shape.size() == input.shape.size());
        if (input.type == output.type && fits) continue;
        fail(Fault::Shape, "the output {} is {} {}, so it cannot become the input {}, which is {} {}",
             quote(ports_.tensor(pair.output).name), to_string(output.type), to_string(output.shape),
             quote(ports_.tensor(pair.input).name), to_string(input.type), to_string(input.shape));
    }
}

bool States::can_repeat(const compile::Plan& plan, const compile::RunSizes& sizes) const {
    return plan.stop || std::ranges::all_of(pairs_, [&](const Pair& pair) {
               return sizes.ports[pair.input].bytes() == sizes.ports[pair.output].bytes() &&
                      plan.inputs[pair.input].capacity_bytes >= plan.port(pair.output).capacity_bytes;
           });
}

void States::copy_saved(graph::Queue& queue, Pair& pair, bool back) const {
    Saved& saved = pair.saved;
    const Box slices = saved.shape.with(saved.axis, saved.count);
    const Box part = saved.starts.size() > 1 ? slices.with(0, 1) : slices;
    for (int64_t row = 0; row < std::ssize(saved.starts); ++row) {
        const Place in_cache{saved.shape, part.corner(0, row).with(saved.axis, saved.starts[row])};
        const Place in_slices{slices, part.corner(0, row)};
        const ElementType type = ports_.tensor(pair.input).type;
        if (back) {
            copy_part(queue, type, part, saved.slices->attachment(), in_slices, saved.cache->attachment(), in_cache);
        } else {
            copy_part(queue, type, part, saved.cache->attachment(), in_cache, saved.slices->attachment(), in_slices);
        }
    }
    if (back) saved.cache.reset();
}

void States::begin_run(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes,
                       std::vector<Binding>& bindings, const std::vector<DeviceTensor>& results, bool staged) {
    for (Pair& pair : pairs_) {
        if (pair.saved.cache) copy_saved(queue, pair, true);
        const compile::Form& form = sizes.ports[pair.input];
        pair.changed.assign(rows_in(form.shape, pair.axis), false);
        Binding& input = bindings[pair.input];
        Binding& output = bindings[pair.output];
        const compile::InPlace* in_place =
            plan.stop || !plan.port(pair.output).in_place ? nullptr : &*plan.port(pair.output).in_place;
        if (in_place != nullptr) output.own = input.own;
        input.direct = input.own != nullptr;
        output.direct = in_place != nullptr ||
                        (output.own && results[pair.output].own != output.own && !ports_.is_exposed(pair.output));
        // What is appended lies past the end of the state until the run has finished.
        if (in_place == nullptr || !staged || sizes.ports[pair.output].shape != form.shape) continue;
        Saved& saved = pair.saved;
        saved.shape = form.shape;
        saved.axis = in_place->axis;
        saved.count = sizes.lengths(in_place->count);
        saved.starts.resize(in_place->starts.size());
        std::ranges::transform(in_place->starts, saved.starts.begin(), std::cref(sizes.lengths));
        const int64_t bytes = form.bytes() / std::max<int64_t>(form.shape[saved.axis], 1) * saved.count;
        if (!saved.slices || saved.slices->buffer.size() < bytes)
            saved.slices = context_.memory().temporary(queue, bytes);
        saved.cache = input.own;
        copy_saved(queue, pair, false);
    }
}

void States::copy_unchanged(graph::Queue& queue, Pair& pair, const DeviceTensor& result, const Box& shape,
                            const Batch& batch, const graph::Attachment& to, const Box& stored) {
    // The rows that ran lie along the pair's axis, or else along another one.
    const bool same_axis = batch.axis == pair.axis;
    const bool has_axis = batch.axis >= 0 && static_cast<size_t>(batch.axis) < shape.rank;
    const Box part =
        has_axis && !same_axis ? shape.with(batch.axis, std::min(batch.rows, shape.along[batch.axis])) : shape;
    const auto last = pair.changed.begin() +
                      std::min(same_axis || batch.rows == 0 ? batch.rows : INT64_MAX, std::ssize(pair.changed));
    for (auto first = std::find(pair.changed.begin(), last, false); first != last;) {
        const auto end = std::find(first, last, true);
        const Box corner = part.corner(pair.axis, first - pair.changed.begin());
        copy_part(queue, result.type, part.with(pair.axis, end - first), result.place,
                  {result.stored.rank > 0 ? result.stored : shape, corner}, to, {stored, corner});
        first = std::find(end, last, false);
    }
}

bool States::feed_back(graph::Queue& queue, Pair& pair, const compile::Form& before,
                       const std::vector<Binding>& bindings, DeviceTensor& result, const Batch& batch) {
    const Binding& input = bindings[pair.input];
    const Binding& output = bindings[pair.output];
    pair.saved.cache.reset();
    const bool in_place = result.stored.rank > 0;
    const bool resizes = result.bytes() != before.bytes() || (in_place && result.shape != before.shape);
    const bool is_current = input.own == ports_.bindings()[pair.input].own && ports_.shape(pair.input) == before.shape;
    // The host has put other state in the place of the one that this run began with.
    if (resizes && !is_current) return false;

    const bool whole = batch.rows >= rows_in(before.shape, batch.axis) && std::ranges::count(pair.changed, true) == 0;
    const bool swaps = !in_place && whole && is_current && input.own && output.own &&
                       output.own == ports_.bindings()[pair.output].own && !ports_.is_exposed(pair.output);
    if (swaps) {
        swap_contents(*input.own, *output.own);
        result.own = input.own;
    }
    if (swaps || (in_place && result.own == input.own)) {
        if (resizes) ports_.state_became(pair.input, result.shape, in_place ? result.stored : Box(result.shape));
        return resizes;
    }

    if (resizes) ports_.resize_state(queue, pair.input, result.shape, !whole);
    const Shape& shape = resizes ? result.shape : before.shape;
    if (whole) pair.changed.assign(rows_in(shape, pair.axis), false);
    copy_unchanged(queue, pair, result, shape, whole ? Batch{-1, INT64_MAX} : batch,
                   (resizes ? ports_.bindings()[pair.input] : input).buffer(),
                   is_current ? ports_.stored(pair.input) : Box(shape));
    return resizes;
}

bool States::feed_back(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes,
                       const std::vector<Binding>& bindings, std::vector<DeviceTensor>& results, int64_t rows) {
    bool resized = false;
    for (Pair& pair : pairs_) {
        resized |= feed_back(queue, pair, sizes.ports[pair.input], bindings, results[pair.output],
                             {plan.inputs[pair.input].batch_axis, rows});
    }
    return resized;
}

}  // namespace tp::execute
