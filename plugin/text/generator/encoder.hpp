#pragma once

#include <string>

#include "plugin/text/generator/runner.hpp"

namespace tp::text {

/// The first half of an encoder-decoder model. Its first input takes samples or tokens, and any other is a mask.
class Encoder {
public:
    /// A model of tokens is prepared for `capacity` of them.
    Encoder(const tp_generator_desc& desc, size_t capacity);

    void write(tp_type type, const void* data, size_t count);

    /// The buffer that has the result of a run, and the number of positions in it.
    const tp_buffer_desc& buffer() const { return buffer_; }
    int64_t length() const { return length_; }
    int64_t most_length() const { return most_length_; }

    Runner runner;

private:
    template <typename Value>
    void write_padded(const tp_tensor_info& input, std::span<const Value> values, size_t length);
    void find_result();

    std::vector<tp_tensor_info> inputs_;
    std::string output_;
    size_t capacity_;
    tp_buffer_desc buffer_{sizeof(tp_buffer_desc)};
    int64_t length_ = 0;
    int64_t most_length_ = 0;
};

}  // namespace tp::text
