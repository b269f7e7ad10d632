// C++17 classes that own the objects of tensorpass.h, which states each call's contract. A failure throws
// tensorpass::Error. If exceptions are turned off, it is stored for take_error() instead.
#ifndef TENSORPASS_HPP
#define TENSORPASS_HPP

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tensorpass.h"

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define TP_DETAIL_THROWS 1
#else
#define TP_DETAIL_THROWS 0
#endif

namespace tensorpass {
#if !TP_DETAIL_THROWS
// A program may link files built with and without exceptions. This namespace keeps their definitions apart.
inline namespace no_exceptions {
#endif

class Error : public std::runtime_error {
public:
    explicit Error(const tp_error& error) : std::runtime_error(error.message), status_(error.status) {}
    tp_status status() const { return status_; }

private:
    tp_status status_;
};

#if TP_DETAIL_THROWS
namespace detail {
[[noreturn]] inline void report(const tp_error& error) {
    throw Error(error);
}
}  // namespace detail
#else
namespace detail {
inline thread_local std::optional<Error> first_error;
inline void report(const tp_error& error) {
    if (!first_error) first_error.emplace(error);
}
}  // namespace detail

/// Returns the first failure on this thread since the last call. A call that fails returns false, zeros or an empty
/// vector, and a constructor that fails leaves an object whose calls all fail.
inline std::optional<Error> take_error() {
    return std::exchange(detail::first_error, std::nullopt);
}
#endif

/// Calls a C function whose last parameter is a tp_error*, and reports its failure.
template <typename Function, typename... Args>
void call(Function function, Args... args) {
    tp_error error;
    if (function(args..., &error) != TP_OK) detail::report(error);
}

/// Like call(), but returns false for TP_NOT_READY.
template <typename Function, typename... Args>
bool attempt(Function function, Args... args) {
    tp_error error;
    const tp_status status = function(args..., &error);
    if (status != TP_OK && status != TP_NOT_READY) detail::report(error);
    return status == TP_OK;
}

// clang-format off
template <typename T> inline constexpr tp_type type_of = TP_TYPE_UNKNOWN;
template <> inline constexpr tp_type type_of<float> = TP_FLOAT32;
template <> inline constexpr tp_type type_of<double> = TP_FLOAT64;
template <> inline constexpr tp_type type_of<int8_t> = TP_INT8;
template <> inline constexpr tp_type type_of<int16_t> = TP_INT16;
template <> inline constexpr tp_type type_of<int32_t> = TP_INT32;
template <> inline constexpr tp_type type_of<int64_t> = TP_INT64;
template <> inline constexpr tp_type type_of<uint8_t> = TP_UINT8;
template <> inline constexpr tp_type type_of<uint16_t> = TP_UINT16;
template <> inline constexpr tp_type type_of<uint32_t> = TP_UINT32;
template <> inline constexpr tp_type type_of<uint64_t> = TP_UINT64;
// clang-format on

namespace detail {

/// Owns a handle, and keeps its context alive, so that objects may be destroyed in any order.
template <typename Handle, void (*destroy)(Handle)>
class Owner {
public:
    Owner(Owner&& other) noexcept : context_(std::move(other.context_)), handle_(std::exchange(other.handle_, {})) {}
    Owner& operator=(Owner&& other) noexcept {
        std::swap(context_, other.context_);
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Owner() { destroy(handle_); }

    Handle handle() const { return handle_; }

protected:
    explicit Owner(std::shared_ptr<tp_context> context) : context_(std::move(context)) {}

    std::shared_ptr<tp_context> context_;
    Handle handle_{};
};

inline tp_context_desc context_desc(tp_gl_function (*gl_loader)(const char*), uint32_t flags) {
    tp_context_desc desc = TP_INIT(tp_context_desc);
    desc.flags = flags;
    desc.gl_loader = gl_loader;
    return desc;
}

/// Adapts a loader that returns void*. The result is valid until this thread calls the function again, which is long
/// enough for tp_context_create.
inline tp_context_desc with_loader(tp_context_desc desc, void* (*gl_loader)(const char*)) {
    static thread_local void* (*current)(const char*) = nullptr;
    current = gl_loader;
    desc.gl_loader = nullptr;
    if (gl_loader) desc.gl_loader = [](const char* name) { return reinterpret_cast<tp_gl_function>(current(name)); };
    return desc;
}

inline tp_model_desc model_desc(const char* path, const void* data = nullptr, size_t size = 0) {
    tp_model_desc desc = TP_INIT(tp_model_desc);
    desc.path = path;
    desc.data = data;
    desc.data_size = size;
    return desc;
}

}  // namespace detail

class Context {
public:
    explicit Context(const tp_context_desc& desc) {
        tp_context* context = nullptr;
        call(tp_context_create, &desc, &context);
        context_.reset(context, tp_context_destroy);
    }
    explicit Context(tp_gl_function (*gl_loader)(const char*), uint32_t flags = 0)
        : Context(detail::context_desc(gl_loader, flags)) {}

    /// These two take a loader that returns void*, as SDL 2's does. The second is a template so that a null loader is
    /// not ambiguous.
    Context(const tp_context_desc& desc, void* (*gl_loader)(const char*))
        : Context(detail::with_loader(desc, gl_loader)) {}
    template <typename = void>
    explicit Context(void* (*gl_loader)(const char*), uint32_t flags = 0)
        : Context(detail::context_desc(nullptr, flags), gl_loader) {}

    void update() { call(tp_context_update, handle()); }
    void trim() { call(tp_context_trim, handle()); }
    void abandon() { tp_context_abandon(handle()); }

    void register_operator(const tp_operator_desc& desc) { call(tp_context_register_operator, handle(), &desc); }

    tp_context_info info() const {
        tp_context_info info = TP_INIT(tp_context_info);
        call(tp_context_get_info, handle(), &info);
        return info;
    }

    tp_context* handle() const { return context_.get(); }

private:
    friend class Model;
    std::shared_ptr<tp_context> context_;
};

class Model : public detail::Owner<tp_model, tp_model_destroy> {
public:
    Model(const Context& context, const tp_model_desc& desc) : Owner(context.context_) {
        call(tp_model_load, context.handle(), &desc, &handle_);
    }
    Model(const Context& context, const char* path) : Model(context, detail::model_desc(path)) {}
    Model(const Context& context, const std::string& path) : Model(context, path.c_str()) {}
    Model(const Context& context, const void* data, size_t size)
        : Model(context, detail::model_desc(nullptr, data, size)) {}

    void reload(const tp_model_desc& desc) { call(tp_model_reload, handle_, &desc); }
    void reload(const char* path) { reload(detail::model_desc(path)); }
    void reload(const std::string& path) { reload(path.c_str()); }

    tp_convention convention(const char* name) const {
        tp_convention convention = TP_INIT(tp_convention);
        call(tp_model_get_convention, handle_, name, &convention);
        return convention;
    }
    tp_convention convention(const std::string& name) const { return convention(name.c_str()); }

    /* These give null if the model has no such entry or label. */
    const char* metadata(const std::string& key) const {
        const char* name = nullptr;
        const char* value = nullptr;
        for (uint32_t i = 0;; ++i) {
            call(tp_model_get_metadata, handle_, i, &name, &value);
            if (name == nullptr || key == name) return value;
        }
    }
    const char* label(const char* output, int64_t index) const {
        const char* name = nullptr;
        call(tp_model_get_label, handle_, output, index, &name);
        return name;
    }

    std::vector<tp_tensor_info> inputs() const { return tensors(TP_INPUT); }
    std::vector<tp_tensor_info> outputs() const { return tensors(TP_OUTPUT); }

private:
    friend class Instance;

    std::vector<tp_tensor_info> tensors(tp_role role) const {
        uint32_t count = 0;
        call(tp_model_count, handle_, role, &count);
        std::vector<tp_tensor_info> infos(count, tp_tensor_info TP_INIT(tp_tensor_info));
        for (uint32_t i = 0; i < count; ++i) call(tp_model_get_tensor, handle_, role, i, &infos[i]);
        return infos;
    }
};

class Instance : public detail::Owner<tp_instance, tp_instance_destroy> {
public:
    explicit Instance(const Model& model) : Owner(model.context_) {
        call(tp_instance_create, model.handle(), &handle_);
    }

    void set_shape(const char* input, const std::vector<int64_t>& dims) {
        call(tp_instance_set_shape, handle_, input, dims.data(), static_cast<uint32_t>(dims.size()));
    }

    void set_length(const char* symbol, int64_t length) { call(tp_instance_set_length, handle_, symbol, length); }
    void bind_length(const char* symbol, uint32_t buffer, uint64_t offset = 0) {
        call(tp_instance_bind_length, handle_, symbol, buffer, offset);
    }
    void reserve(const char* symbol, int64_t capacity) { call(tp_instance_reserve, handle_, symbol, capacity); }

    tp_tensor_info tensor(const char* name) {
        tp_tensor_info info = TP_INIT(tp_tensor_info);
        call(tp_instance_get_tensor, handle_, name, &info);
        return info;
    }

    void write(const char* input, tp_type type, const void* data, size_t bytes) {
        call(tp_instance_write, handle_, input, type, data, bytes);
    }
    template <typename T>
    void write(const char* input, const std::vector<T>& values) {
        write(input, type_of<T>, values.data(), values.size() * sizeof(T));
    }

    tp_result read(const char* output, tp_type type, void* data, size_t bytes) {
        tp_result result = TP_INIT(tp_result);
        call(tp_instance_read, handle_, output, type, data, bytes, &result);
        return result;
    }

    /// Reads an output. If the GPU decides its size, the result holds only the elements that were produced.
    template <typename T>
    std::vector<T> read(const char* output) {
        const tp_tensor_info info = tensor(output);
        size_t count = 1;
        for (int32_t axis = 0; axis < info.rank; ++axis) count *= static_cast<size_t>(info.dims[axis]);
        std::vector<T> values(count);
        values.resize(read(output, type_of<T>, values.data(), count * sizeof(T)).bytes / sizeof(T));
        return values;
    }

    bool request_readback(const char* name) { return attempt(tp_instance_request_readback, handle_, name); }
    /// Takes a requested copy if it has arrived. `values` must already have the size of the tensor, or of a crowd's
    /// first rows.
    template <typename T>
    bool poll_readback(const char* name, std::vector<T>& values, tp_result* result = nullptr) {
        return attempt(tp_instance_poll_readback, handle_, name, type_of<T>, values.data(), values.size() * sizeof(T),
                       result);
    }

    void bind_buffer(const char* name, const tp_buffer_desc& desc) {
        call(tp_instance_bind_buffer, handle_, name, &desc);
    }
    void bind_buffer(const char* name, uint32_t buffer, uint64_t offset = 0) {
        tp_buffer_desc desc = TP_INIT(tp_buffer_desc);
        desc.buffer = buffer;
        desc.offset = offset;
        bind_buffer(name, desc);
    }
    void bind_count(const char* output, uint32_t buffer, uint64_t offset = 0) {
        call(tp_instance_bind_count, handle_, output, buffer, offset);
    }

    tp_buffer_desc buffer(const char* output) {
        tp_buffer_desc desc = TP_INIT(tp_buffer_desc);
        call(tp_instance_get_buffer, handle_, output, &desc);
        return desc;
    }

    void bind_texture(const char* name, const tp_texture_desc& desc) {
        call(tp_instance_bind_texture, handle_, name, &desc);
    }
    void bind_texture(const char* name, uint32_t texture) {
        tp_texture_desc desc = TP_INIT(tp_texture_desc);
        desc.texture = texture;
        bind_texture(name, desc);
    }
    void unbind(const char* name) { call(tp_instance_bind_buffer, handle_, name, nullptr); }

    void write_image(const char* input, const tp_image_desc& desc) {
        call(tp_instance_write_image, handle_, input, &desc);
    }
    void set_transform(const char* input, const tp_transform_desc& desc) {
        call(tp_instance_set_transform, handle_, input, &desc);
    }
    std::array<float, 6> mapping(const char* input) {
        std::array<float, 6> matrix{};
        call(tp_instance_get_mapping, handle_, input, matrix.data());
        return matrix;
    }

    void prepare() { call(tp_instance_prepare, handle_); }
    /// These two return false while no plan is ready.
    bool enqueue() { return attempt(tp_instance_enqueue, handle_); }
    bool advance(float budget_ms) { return attempt(tp_instance_advance, handle_, budget_ms, nullptr); }
    void set_seed(uint64_t seed) { call(tp_instance_set_seed, handle_, seed); }
    void cancel() { call(tp_instance_cancel, handle_); }

    tp_instance_status status() {
        tp_instance_status status = TP_INIT(tp_instance_status);
        call(tp_instance_get_status, handle_, &status);
        return status;
    }

    void set_memory_limit(uint64_t bytes) { call(tp_instance_set_memory_limit, handle_, bytes); }
    void set_rows(uint32_t rows) { call(tp_instance_set_rows, handle_, rows); }
    void reset_state(const char* input, uint32_t first_row, uint32_t rows) {
        call(tp_instance_reset_state, handle_, input, first_row, rows);
    }
    template <typename T>
    void write_state(const char* input, uint32_t first_row, uint32_t rows, const std::vector<T>& values) {
        call(tp_instance_write_state, handle_, input, first_row, rows, values.data(), values.size() * sizeof(T));
    }
    template <typename T>
    void read_state(const char* input, uint32_t first_row, uint32_t rows, std::vector<T>& values) {
        call(tp_instance_read_state, handle_, input, first_row, rows, values.data(), values.size() * sizeof(T));
    }
    void copy_state(const char* input, uint32_t from_row, uint32_t to_row) {
        call(tp_instance_copy_state, handle_, input, from_row, to_row);
    }

    // These overloads take names as std::string.
    void set_shape(const std::string& input, const std::vector<int64_t>& dims) { set_shape(input.c_str(), dims); }
    void set_length(const std::string& symbol, int64_t length) { set_length(symbol.c_str(), length); }
    void bind_length(const std::string& symbol, uint32_t buffer, uint64_t offset = 0) {
        bind_length(symbol.c_str(), buffer, offset);
    }
    void reserve(const std::string& symbol, int64_t capacity) { reserve(symbol.c_str(), capacity); }
    void copy_state(const std::string& input, uint32_t from_row, uint32_t to_row) {
        copy_state(input.c_str(), from_row, to_row);
    }
    tp_tensor_info tensor(const std::string& name) { return tensor(name.c_str()); }
    void write(const std::string& input, tp_type type, const void* data, size_t bytes) {
        write(input.c_str(), type, data, bytes);
    }
    template <typename T>
    void write(const std::string& input, const std::vector<T>& values) {
        write(input.c_str(), values);
    }
    tp_result read(const std::string& output, tp_type type, void* data, size_t bytes) {
        return read(output.c_str(), type, data, bytes);
    }
    template <typename T>
    std::vector<T> read(const std::string& output) {
        return read<T>(output.c_str());
    }
    bool request_readback(const std::string& name) { return request_readback(name.c_str()); }
    template <typename T>
    bool poll_readback(const std::string& name, std::vector<T>& values, tp_result* result = nullptr) {
        return poll_readback(name.c_str(), values, result);
    }
    void bind_buffer(const std::string& name, const tp_buffer_desc& desc) { bind_buffer(name.c_str(), desc); }
    void bind_buffer(const std::string& name, uint32_t buffer, uint64_t offset = 0) {
        bind_buffer(name.c_str(), buffer, offset);
    }
    void bind_count(const std::string& output, uint32_t buffer, uint64_t offset = 0) {
        bind_count(output.c_str(), buffer, offset);
    }
    tp_buffer_desc buffer(const std::string& output) { return buffer(output.c_str()); }
    void bind_texture(const std::string& name, const tp_texture_desc& desc) { bind_texture(name.c_str(), desc); }
    void bind_texture(const std::string& name, uint32_t texture) { bind_texture(name.c_str(), texture); }
    void unbind(const std::string& name) { unbind(name.c_str()); }
    void write_image(const std::string& input, const tp_image_desc& desc) { write_image(input.c_str(), desc); }
    void set_transform(const std::string& input, const tp_transform_desc& desc) { set_transform(input.c_str(), desc); }
    std::array<float, 6> mapping(const std::string& input) { return mapping(input.c_str()); }
    void reset_state(const std::string& input, uint32_t first_row, uint32_t rows) {
        reset_state(input.c_str(), first_row, rows);
    }
    template <typename T>
    void write_state(const std::string& input, uint32_t first_row, uint32_t rows, const std::vector<T>& values) {
        write_state(input.c_str(), first_row, rows, values);
    }
    template <typename T>
    void read_state(const std::string& input, uint32_t first_row, uint32_t rows, std::vector<T>& values) {
        read_state(input.c_str(), first_row, rows, values);
    }
};

#if !TP_DETAIL_THROWS
}  // namespace no_exceptions
#endif
}  // namespace tensorpass

#undef TP_DETAIL_THROWS

#endif
