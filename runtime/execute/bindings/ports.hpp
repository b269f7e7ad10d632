#pragma once

#include "runtime/execute/bindings/binding.hpp"
#include "runtime/execute/bindings/port_table.hpp"
#include "runtime/execute/bindings/steering_value.hpp"
#include "runtime/execute/context.hpp"

namespace tp::execute {

/// Records what the host has set on each port of an instance: its shape, and where its data is. A call that throws
/// changes nothing. A copy shares the buffers that the ports have at that time.
class Ports : public PortTable {
public:
    Ports(Context& context, const ModelSource& source);

    void set_pinned(const std::vector<Tensor>& pinned);

    /// One for each port.
    const std::vector<Binding>& bindings() const { return bindings_; }

    /// Rises with each change that could need another plan.
    uint64_t revision() const { return revision_; }

    /// Refuses an input whose shape is not known yet.
    const Shape& shape(size_t input) const;
    bool shapes_known() const;
    /// Whether the model allows an input to have this shape.
    bool accepts(size_t input, std::span<const int64_t> shape) const;
    void set_shape(size_t input, std::span<const int64_t> shape);
    /// Sets each input's dimensions that have this name. State keeps the elements that both of its shapes have.
    void set_length(std::string_view symbol, int64_t length);
    /// Lets a count in the host's buffer decide how much of a symbol's length a run computes. The buffer 0 unbinds it.
    void bind_length(std::string_view symbol, gl::Name buffer, uint64_t offset);
    /// Whether an input's first axis is as long as the batch, which is the first axis of the first input.
    bool follows_batch(size_t input) const;
    /// Makes plans leave room for this length of a symbol. 0 takes a reservation back.
    void reserve(std::string_view symbol, int64_t capacity);
    /// True from a run that changed the shape of state until the host next sets an input. The shapes need not agree
    /// with each other meanwhile, so nothing should be planned for them.
    bool awaits_host() const { return awaits_host_; }

    /// True if the input is bound, or has been written since its shape last changed.
    bool has_data(size_t input) const { return slots_[input].written || bindings_[input].is_hosts(); }

    /// `bytes` have the input's type. `part` is its shape, or that with fewer rows.
    void write(size_t input, const Box& part, std::span<const std::byte> bytes);
    /// `barriers` are those that the host's next use of an output needs.
    void bind_buffer(size_t port, gl::Name buffer, uint64_t offset, gl::Barriers barriers);
    /// `own` keeps the texture alive if it is ours.
    void bind_texture(size_t port, const TextureRequest& request, gl::Barriers barriers, SharedTexture own = nullptr);
    void unbind(size_t port);
    /// The buffer 0 unbinds the count.
    void bind_count(size_t output, gl::Name buffer, uint64_t offset);

    /// A batch's transforms are `matrices`, unless they are in a buffer.
    void set_transform(size_t input, InputTransform transform, const float* matrices);
    /// The matrix that takes the input's (u, v) to texel coordinates in its texture.
    compile::Transform mapping(size_t input) const;

    /// Gives these ports the other's input shapes and a view of its input data, which stays the other's.
    void mirror_inputs(const Ports& other);

    /// Fills in a request's inputs, and the textures of its outputs. It borrows the inputs' values, which hold until
    /// the ports next change. Given the same request and `spare` again, it allocates nothing.
    void describe(compile::Request& request, std::vector<Array>& spare) const;
    /// From now on, a new value raises the revision only for the inputs whose values the plan assumed. With no plan,
    /// it does for all.
    void watch(const compile::Plan* plan);
    /// From now on, no new value raises the revision.
    void watch_nothing();

    /// How many of the first ports the plan gives the shapes of. A plan that stops knows only the inputs.
    size_t known_to(const compile::Plan& plan) const { return plan.stop ? input_count() : size(); }

    /// Makes a buffer of ours, with room for the plan's capacities, for each port that the plan knows and the host has
    /// not bound.
    void allocate(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes);
    /// Frees the buffers that hold nothing of the host's, and lets the next plan shrink the others.
    void trim();

    /// The host has been told an output's buffer, which must therefore stay the one that runs write.
    void expose(size_t output);
    bool is_exposed(size_t output) const { return slots_[output].exposed || feeds_several(); }

    /// Where a state input is. Its buffer is made, and zeroed, on first use.
    graph::Attachment state_place(graph::Queue& queue, size_t input);
    /// The extents with which state lies in that buffer. They may be larger than its shape.
    const Box& stored(size_t input) const { return slots_[input].stored; }
    /// Lays state out as the plan needs it. No run may be paused. Returns whether any moved to another buffer.
    bool arrange_state(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes);
    /// Gives state another shape. If it `keeps` its elements, any new ones are zero. Otherwise all are unspecified.
    void resize_state(graph::Queue& queue, size_t input, const Shape& shape, bool keeps);
    /// Records that a run has left state of another shape in its buffer.
    void state_became(size_t input, const Shape& shape, const Box& stored);

private:
    struct Slot {
        /// An input's shape. Until it is known, it has Dimension::kFree for each extent that is not set.
        Shape shape;
        bool is_known = false;
        /// For each axis of the declared shape, the reserved capacity or 0.
        Shape reserved;
        Box stored;
        /// An input has been written since its shape last changed.
        bool written = false;
        SteeringValue value;
        /// What the last plan may need of its buffer.
        int64_t capacity_bytes = 0;
        /// The buffer that an input changes to if a run still holds the present one.
        SharedBuffer spare;
        bool exposed = false;
        /// The next plan may give an input a smaller buffer.
        bool shrinks = false;
    };

    /// Calls visit(input, axis) for each dimension that has this name, and refuses a name that none has.
    template <typename Visit>
    void each_axis(std::string_view symbol, Visit visit);
    void forget_data(size_t port);
    SharedBuffer new_buffer(graph::Queue& queue, size_t port, int64_t bytes);
    /// Gives a port a buffer of at least this size. If that takes a new one, the contents are lost.
    void provide(graph::Queue& queue, size_t port, int64_t bytes);
    /// Gives an input a buffer that its shape fits, and sets how it is stored there.
    void make_room(graph::Queue& queue, size_t input);
    void move_state(graph::Queue& queue, size_t input, const Box& stored, int64_t bytes);
    void bind_input_texture(size_t input, const TextureBinding& texture);
    void drop_textures(size_t port);

    Context& context_;
    std::vector<Slot> slots_;
    std::vector<Binding> bindings_;
    uint64_t revision_ = 0;
    bool awaits_host_ = false;
    bool is_mirror_ = false;
    /// A shape that is being checked. It is a member so that changing a length allocates nothing.
    Shape candidate_;
};

}  // namespace tp::execute
