// Owning C++17 classes over tensorpass.h, which states each call's contract. Failures throw tensorpass::Error.
#ifndef TENSORPASS_HPP
#define TENSORPASS_HPP

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tensorpass.h"

namespace tensorpass {

class Error : public std::runtime_error {
public:
    explicit Error(const tp_error& error) : std::runtime_error(error.message), status_(error.status) {}
    tp_status status() const { return status_; }

private:
    tp_status status_;
};

/// Calls a C function whose last parameter is a tp_error*, and throws if it fails.
template <typename Function, typename... Args>
void call(Function function, Args... args) {
    tp_error error;
    if (function(args..., &error) != TP_OK) throw Error(error);
}

/// As call(), but gives false for TP_NOT_READY.
template <typename Function, typename... Args>
bool attempt(Function function, Args... args) {
    tp_error error;
    const tp_status status = function(args..., &error);
    if (status != TP_OK && status != TP_NOT_READY) throw Error(error);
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

}  // namespace detail

class Context {
public:
    explicit Context(const tp_context_desc& desc) {
        tp_context* context = nullptr;
        call(tp_context_create, &desc, &context);
        context_.reset(context, tp_context_destroy);
    }
    explicit Context(tp_gl_function (*gl_loader)(const char*), uint32_t flags = 0)
        : Context(tp_context_desc{sizeof(tp_context_desc), flags, gl_loader}) {}

    void update() { call(tp_context_update, handle()); }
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
    Model(const Context& context, const char* path) : Model(context, tp_model_desc{sizeof(tp_model_desc), path}) {}
    Model(const Context& context, const void* data, size_t size)
        : Model(context, tp_model_desc{sizeof(tp_model_desc), nullptr, data, size}) {}

    void reload(const tp_model_desc& desc) { call(tp_model_reload, handle_, &desc); }
    void reload(const char* path) { reload(tp_model_desc{sizeof(tp_model_desc), path}); }

    tp_convention convention(const char* name) const {
        tp_convention convention = TP_INIT(tp_convention);
        call(tp_model_get_convention, handle_, name, &convention);
        return convention;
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

    /// Just the true elements, if the output is counted.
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
    /// `values` must already have the tensor's size.
    template <typename T>
    bool poll_readback(const char* name, std::vector<T>& values, tp_result* result = nullptr) {
        return attempt(tp_instance_poll_readback, handle_, name, type_of<T>, values.data(), values.size() * sizeof(T),
                       result);
    }

    void bind_buffer(const char* name, const tp_buffer_desc& desc) {
        call(tp_instance_bind_buffer, handle_, name, &desc);
    }
    void bind_buffer(const char* name, uint32_t buffer, uint64_t offset = 0) {
        bind_buffer(name, tp_buffer_desc{sizeof(tp_buffer_desc), buffer, offset});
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
        bind_texture(name, tp_texture_desc{sizeof(tp_texture_desc), texture});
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
    /// These two give false while no plan is ready.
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
};

}  // namespace tensorpass

#endif
