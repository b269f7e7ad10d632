#include "plugin/text/generator/encoder.hpp"

#include "plugin/text/failure.hpp"

namespace tp::text {

using tensorpass::call;

Encoder::Encoder(const tp_generator_desc& desc, size_t capacity)
    : runner(desc.encoder, desc), inputs_(ports_of(desc.encoder, TP_INPUT)), capacity_(capacity) {
    const std::vector<tp_tensor_info> outputs = ports_of(desc.encoder, TP_OUTPUT);
    if (inputs_.empty() || outputs.empty()) fail(TP_ERROR_UNSUPPORTED, "the encoder needs an input and an output");
    output_ = outputs[0].name;
    const bool takes_sound = inputs_[0].type == TP_FLOAT32;
    for (size_t i = 0; i < inputs_.size(); ++i) {
        tp_tensor_info& input = inputs_[i];
        const bool is_mask = std::string_view(input.name).find("mask") != std::string_view::npos;
        if (input.rank != 2 || (i > 0 && !is_mask) || (takes_sound && input.dims[1] < 0)) {
            fail(TP_ERROR_UNSUPPORTED,
                 "the encoder's input {} is not a row of tokens, a mask, or a fixed number of samples; if it takes a "
                 "spectrogram, import it with --head logmel",
                 quote(input.name));
        }
        if (input.dims[1] >= 0) {
            capacity_ = input.dims[1];
        } else if (*input.symbols[1] != '\0') {
            call(tp_instance_reserve, runner.instance, input.symbols[1], capacity);
        }
        // The host may destroy the model, but the instance's copy of the name lasts.
        const std::array<int64_t, 2> shape{1, static_cast<int64_t>(capacity_)};
        call(tp_instance_set_shape, runner.instance, input.name, shape.data(), 2);
        input.name = runner.tensor(input.name).name;
    }
    const std::vector<int32_t> zeros(capacity_);
    write(takes_sound ? TP_FLOAT32 : TP_INT32, zeros.data(), zeros.size());
    call(tp_instance_prepare, runner.instance);
    most_length_ = length_;
}

template <typename Value>
void Encoder::write_padded(const tp_tensor_info& input, std::span<const Value> values, size_t length) {
    const auto write_as = [&](auto zero) {
        std::vector<decltype(zero)> row(values.begin(), values.end());
        row.resize(length);
        const std::array<int64_t, 2> shape{1, static_cast<int64_t>(length)};
        call(tp_instance_set_shape, runner.instance, input.name, shape.data(), 2);
        call(tp_instance_write, runner.instance, input.name, tensorpass::type_of<decltype(zero)>, row.data(),
             length * sizeof zero);
    };
    input.type == TP_INT64 ? write_as(int64_t{}) : input.type == TP_INT32 ? write_as(int32_t{}) : write_as(float{});
}

void Encoder::write(tp_type type, const void* data, size_t count) {
    const bool takes_sound = inputs_[0].type == TP_FLOAT32;
    const char* unit = takes_sound ? "samples" : "tokens";
    if (type != (takes_sound ? TP_FLOAT32 : TP_INT32))
        fail(TP_ERROR_TYPE, "the encoder takes {}, as {}", unit, takes_sound ? "TP_FLOAT32" : "TP_INT32");
    if (count == 0 || count > capacity_)
        fail(TP_ERROR_SHAPE, "there are {} {}, but the encoder takes from 1 to {}", count, unit, capacity_);
    runner.cancel();
    const size_t length = inputs_[0].dims[1] < 0 ? count : capacity_;
    takes_sound ? write_padded(inputs_[0], std::span(static_cast<const float*>(data), count), length)
                : write_padded(inputs_[0], std::span(static_cast<const int32_t*>(data), count), length);
    for (const tp_tensor_info& mask : std::span(inputs_).subspan(1))
        write_padded<int32_t>(mask, std::vector<int32_t>(count, 1), length);
    find_result();
}

void Encoder::find_result() {
    if (!tensorpass::attempt(tp_instance_get_buffer, runner.instance, output_.c_str(), &buffer_)) {
        call(tp_instance_prepare, runner.instance);
        call(tp_instance_get_buffer, runner.instance, output_.c_str(), &buffer_);
    }
    const tp_tensor_info result = runner.tensor(output_.c_str());
    if (result.rank != 3) fail(TP_ERROR_SHAPE, "the encoder's output {} does not have 3 axes", quote(output_));
    length_ = result.dims[1];
}

}  // namespace tp::text
