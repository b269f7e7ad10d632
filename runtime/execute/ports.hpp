#pragma once

#include "runtime/execute/binding.hpp"
#include "runtime/execute/context.hpp"
#include "runtime/execute/model_source.hpp"

namespace tp::execute {

/// An instance's inputs and outputs as the host has set them: shapes, data and bindings. They are numbered inputs
/// first, then outputs, then pinned intermediates. A call that throws changes nothing.
class Ports {
public:
    enum Roles : uint8_t { kInputs = 1, kOutputs = 2, kAll = 3 };

    Ports(Context& context, const ModelSource& source);

    void set_pinned(std::vector<Tensor> pinned);

    size_t size() const { return slots_.size(); }
    size_t input_count() const { return input_count_; }
    size_t find(std::string_view name, Roles roles) const;
    const Tensor& tensor(size_t port) const { return slots_[port].tensor; }
    const std::vector<Binding>& bindings() const { return bindings_; }

    /// Rises with each change that could need another plan.
    uint64_t revision() const { return revision_; }

    /// Refuses an input whose shape is not known yet.
    const Shape& shape(size_t input) const;
    bool shapes_known() const;
    void set_shape(size_t input, std::span<const int64_t> shape);

    void write(size_t input, ElementType type, std::span<const std::byte> bytes);
    void bind_buffer(size_t port, gl::Name buffer, uint64_t offset, gl::Barriers barriers);
    void bind_texture(size_t port, const TextureRequest& request, gl::Barriers barriers, SharedPicture own = nullptr);
    void unbind(size_t port);
    /// No buffer unbinds.
    void bind_count(size_t output, gl::Name buffer, uint64_t offset);

    void set_transform(size_t input, const Placing& placing);
    compile::Transform mapping(size_t input) const;

    /// Gives this the other's shapes and a view of its inputs, which stay the other's.
    void mirror_inputs(const Ports& other);

    /// Fills in the inputs and the outputs' textures.
    void describe(compile::Request& request) const;

    /// Says whose values count as a change: those that the plan assumed, or with no plan all.
    void watch(const compile::Plan* plan);
    void watch_nothing();

    /// Refuses an input that has no data.
    void require_data() const;

    /// Refuses bindings that are too small for the plan, or that overlap. A plan that stops says nothing of outputs.
    void require_fit(const compile::Plan& plan) const;
    /// Refuses a buffer or texture that the host has deleted or resized since it bound it.
    void require_unchanged(graph::Queue& queue, const compile::Plan& plan) const;
    /// Makes a buffer of ours for each port that the host has not bound.
    void allocate(graph::Queue& queue, const compile::Plan& plan);
    /// Does all three of those.
    void fit(const compile::Plan& plan);

    /// Makes the buffers of the state inputs now, so that a copy of these ports shares them.
    void make_state();

    /// Where a state input is; it is made, and zeroed, on first use.
    graph::Attachment state_place(graph::Queue& queue, size_t input);

private:
    struct Slot {
        Tensor tensor;
        /// In a state pair.
        bool is_state = false;
        /// An input's shape, once it is known; the shape that an output's own buffer was made for.
        std::optional<Shape> shape;
        /// An input was written for its shape.
        bool has_data = false;
        /// A small input's bytes, in case they decide a shape, and whether they may have.
        std::vector<std::byte> copy;
        bool watched = true;
    };

    std::pair<std::string_view, size_t> key_of(size_t port) const { return {slots_[port].tensor.name, port}; }
    void adopt_shape(size_t input, Shape shape);
    void forget_data(size_t port);
    void reserve(graph::Queue& queue, size_t port, int64_t bytes);
    Shape shape_for(size_t input, const TextureBinding& texture) const;
    void feed(size_t input, const TextureBinding& texture);
    void drop_textures(size_t port);
    size_t known_ports(const compile::Plan& plan) const { return plan.stop ? input_count_ : slots_.size(); }
    void require_apart(const compile::Plan& plan, size_t output) const;

    Context& context_;
    size_t input_count_;
    size_t model_ports_;
    std::vector<Slot> slots_;
    std::vector<Binding> bindings_;
    /// The model's ports, in the order of key_of().
    std::vector<size_t> by_name_;
    uint64_t revision_ = 0;
};

/// Refuses data whose type or size is not the tensor's.
void require_match(const std::string& name, ElementType type, const Shape& shape, ElementType given, size_t bytes);

/// Refuses a buffer of the host's that is too small.
void require_room(const std::string& name, const compile::Form& form, const Binding& binding);

}  // namespace tp::execute
