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
    void set_shape(size_t input, std::span<const int64_t> shape);

    /// True if the input is bound, or has been written since its shape last changed.
    bool has_data(size_t input) const { return slots_[input].written || bindings_[input].is_hosts(); }

    void write(size_t input, ElementType type, std::span<const std::byte> bytes);
    /// `barriers` are those that the host's next use of an output needs.
    void bind_buffer(size_t port, gl::Name buffer, uint64_t offset, gl::Barriers barriers);
    /// `own` keeps the texture alive if it is ours.
    void bind_texture(size_t port, const TextureRequest& request, gl::Barriers barriers, SharedTexture own = nullptr);
    void unbind(size_t port);
    /// The buffer 0 unbinds the count.
    void bind_count(size_t output, gl::Name buffer, uint64_t offset);

    void set_transform(size_t input, const InputTransform& transform);
    /// The matrix that takes the input's (u, v) to texel coordinates in its texture.
    compile::Transform mapping(size_t input) const;

    /// Gives these ports the other's input shapes and a view of its input data, which stays the other's.
    void mirror_inputs(const Ports& other);

    /// Fills in a request's inputs, and the textures of its outputs.
    void describe(compile::Request& request) const;

    /// From now on, a new value raises the revision only for the inputs whose values the plan assumed. With no plan,
    /// it does for all.
    void watch(const compile::Plan* plan);
    /// From now on, no new value raises the revision.
    void watch_nothing();

    /// How many of the first ports the plan gives the shapes of. A plan that stops knows only the inputs.
    size_t known_to(const compile::Plan& plan) const { return plan.stop ? input_count() : size(); }

    /// Makes a buffer of ours for each port that the plan knows and the host has not bound.
    void allocate(graph::Queue& queue, const compile::Plan& plan);

    /// Where a state input is. Its buffer is made, and zeroed, on first use.
    graph::Attachment state_place(graph::Queue& queue, size_t input);

private:
    struct Slot {
        /// An input's shape, once it is known; or the shape that an output's own buffer was made for.
        std::optional<Shape> shape;
        /// An input has been written since its shape last changed.
        bool written = false;
        SteeringValue value;
    };

    void adopt_shape(size_t input, Shape shape);
    void forget_data(size_t port);
    void reserve(graph::Queue& queue, size_t port, int64_t bytes);
    void bind_input_texture(size_t input, const TextureBinding& texture);
    void drop_textures(size_t port);

    Context& context_;
    std::vector<Slot> slots_;
    std::vector<Binding> bindings_;
    uint64_t revision_ = 0;
};

}  // namespace tp::execute
