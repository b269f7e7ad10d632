// C++17 classes that own the objects of tensorpass_text.h, which states each call's contract. Failures are reported as
// in tensorpass.hpp.
#ifndef TENSORPASS_TEXT_HPP
#define TENSORPASS_TEXT_HPP

#include <string_view>

#include "tensorpass.hpp"
#include "tensorpass_text.h"

namespace tensorpass {
#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND)
inline namespace no_exceptions {
#endif

class Tokenizer {
public:
    explicit Tokenizer(const tp_tokenizer_desc& desc) {
        tp_tokenizer* tokenizer = nullptr;
        call(tp_tokenizer_load, &desc, &tokenizer);
        handle_.reset(tokenizer, tp_tokenizer_destroy);
    }
    explicit Tokenizer(const std::string& path)
        : Tokenizer(tp_tokenizer_desc{sizeof(tp_tokenizer_desc), path.c_str(), nullptr, 0, {}}) {}
    explicit Tokenizer(const Model& model)
        : Tokenizer(tp_tokenizer_desc{sizeof(tp_tokenizer_desc), nullptr, nullptr, 0, model.handle()}) {}

    std::vector<int32_t> encode(std::string_view text, uint32_t flags = 0) const {
        return filled(std::vector<int32_t>(text.size() + 8), tp_tokenizer_encode, text, flags);
    }
    std::string decode(const std::vector<int32_t>& tokens, uint32_t flags = 0) const {
        return filled(std::string(tokens.size() * 8, '\0'), tp_tokenizer_decode, tokens, flags);
    }

    const tp_tokenizer* handle() const { return handle_.get(); }

private:
    /// Calls the function again if `result` is too small.
    template <typename Result, typename Function, typename Input>
    Result filled(Result result, Function function, const Input& input, uint32_t flags) const {
        for (;;) {
            size_t size = 0;
            const size_t capacity = result.size();
            call(function, handle(), input.data(), input.size(), flags, result.data(), capacity, &size);
            result.resize(size);
            if (size <= capacity) return result;
        }
    }

    std::shared_ptr<tp_tokenizer> handle_;
};

/// It keeps its context alive, so that objects may be destroyed in any order.
class Generator {
public:
    Generator(Context context, const tp_generator_desc& desc) {
        tp_generator* generator = nullptr;
        call(tp_generator_create, &desc, &generator);
        handle_ = {generator, Deleter{std::move(context)}};
    }
    Generator(Context context, const Model& model) : Generator(std::move(context), desc_of(model)) {}

    void append(const std::vector<int32_t>& tokens) {
        call(tp_generator_append, handle(), tokens.data(), tokens.size());
    }
    void say(tp_speaker speaker, const std::string& text) { call(tp_generator_say, handle(), speaker, text.c_str()); }
    void truncate(size_t length) { call(tp_generator_truncate, handle(), length); }
    template <typename T>
    void set_source(const std::vector<T>& values) {
        call(tp_generator_set_source, handle(), type_of<T>, values.data(), values.size());
    }

    void start(const tp_reply_desc& desc) { call(tp_generator_start, handle(), &desc); }
    void start() { call(tp_generator_start, handle(), nullptr); }
    void cancel() { call(tp_generator_cancel, handle()); }

    /// Returns true while a reply is in progress.
    bool advance(float budget_ms) {
        call(tp_generator_advance, handle(), budget_ms);
        return reply().state == TP_REPLY_RUNNING;
    }

    tp_reply reply() const {
        tp_reply reply = TP_INIT(tp_reply);
        reply.text = "";
        call(tp_generator_get_reply, handle(), &reply);
        return reply;
    }

    tp_instance instance() const { return tp_generator_get_instance(handle()); }
    tp_generator* handle() const { return handle_.get(); }

private:
    struct Deleter {
        std::optional<Context> context;
        void operator()(tp_generator* generator) const { tp_generator_destroy(generator); }
    };

    static tp_generator_desc desc_of(const Model& model) {
        tp_generator_desc desc = TP_INIT(tp_generator_desc);
        desc.model = model.handle();
        return desc;
    }

    std::unique_ptr<tp_generator, Deleter> handle_{nullptr, Deleter{std::nullopt}};
};

#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND)
}  // namespace no_exceptions
#endif
}  // namespace tensorpass

#endif
