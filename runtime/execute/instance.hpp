#pragma once

#include <list>

#include "runtime/execute/executable.hpp"

namespace tp::execute {

/// One use of a model: its shapes, where its inputs and outputs are, and the plans that have served it.
/// A call that throws changes nothing. For the GL thread only.
class Instance {
public:
    Instance(Context& context, std::shared_ptr<const Model> model);

    const Model& model() const { return *model_; }

    void configure(const compile::Options& options, const kernels::Tuning& tuning);
    void set_shape(std::string_view name, std::span<const int64_t> shape);

    void write(std::string_view name, ElementType type, std::span<const std::byte> bytes);
    void read(std::string_view name, ElementType type, std::span<std::byte> bytes);

    void bind_buffer(std::string_view name, GLuint buffer, uint64_t offset);
    void bind_texture(std::string_view name, GLuint texture, TensorLayout layout);
    void unbind(std::string_view name);

    struct Description {
        const Tensor& tensor;
        ElementType type;
        const Shape& shape;
    };
    Description describe(std::string_view name);

    /// For the present shapes and bindings.
    const compile::Plan& plan();

    void prepare();
    void enqueue();
    std::vector<double> run_timed();

private:
    /// An input or output, and where its data is.
    struct Slot {
        enum class Source : uint8_t { Own, Buffer, Texture };

        const Tensor* tensor = nullptr;
        bool is_input = false;
        Source source = Source::Own;
        Allocation own;
        /// The host's buffer or texture, and how many bytes a buffer has from its offset on.
        graph::Attachment bound;
        int64_t room = 0;
        compile::TextureSpec texture;
        /// An input's shape once it is known; an output's in the last run.
        std::optional<Shape> shape;
        ElementType type = ElementType::Undefined;
        /// An input was written for its shape; an output was computed where it now is.
        bool has_data = false;
        /// A small input's bytes, in case they decide a shape.
        std::vector<std::byte> copy;

        graph::Attachment attachment() const { return source == Source::Own ? own.attachment() : bound; }
    };

    struct Planned {
        std::shared_ptr<const compile::Plan> plan;
        std::unique_ptr<Executable> executable;
    };

    Slot& find(std::string_view name, bool inputs, bool outputs);
    void adopt_shape(Slot& slot, Shape shape);
    void rebind(Slot& slot, Slot::Source source, GLuint name, int64_t offset);
    const Shape& shape_of(const Slot& input) const;
    void reserve(gl::StateGuard& state, Slot& slot, int64_t bytes);
    Executable& ready(gl::StateGuard& state);
    Executable& begin_run(gl::StateGuard& state);

    Context& context_;
    std::shared_ptr<const Model> model_;
    compile::Options options_;
    kernels::Tuning tuning_;
    std::vector<Slot> inputs_;
    std::vector<Slot> outputs_;
    /// Most recently used first.
    std::list<Planned> plans_;
    /// The first of plans_ is the one for the present shapes and bindings.
    bool planned_ = false;
};

}  // namespace tp::execute
