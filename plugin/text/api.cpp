// The C functions of tensorpass_text.h.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <tuple>

#include "plugin/text/failure.hpp"
#include "plugin/text/generator/generator.hpp"

using namespace tp::text;

struct tp_tokenizer : Tokenizer {};
struct tp_generator : Generator {
    using Generator::Generator;
};

namespace {

constexpr size_t kLargestFile = 256 << 20;

tp_status report(tp_error* error, tp_status status, std::string_view message) noexcept {
    if (error == nullptr) return status;
    error->status = status;
    error->message[message.copy(error->message, sizeof error->message - 1)] = '\0';
    return status;
}

template <typename Body>
tp_status guarded(tp_error* error, Body body) noexcept {
    try {
        body();
        return report(error, TP_OK, "");
    } catch (const tensorpass::Error& failure) {
        return report(error, failure.status(), failure.what());
    } catch (const std::bad_alloc&) {
        return report(error, TP_ERROR_OUT_OF_MEMORY, "the host's memory has run out");
    } catch (const std::exception& failure) {
        return report(error, TP_ERROR_INTERNAL, failure.what());
    }
}

template <typename T>
T& required(T* pointer, const char* name) {
    if (pointer == nullptr) fail(TP_ERROR_INVALID_ARGUMENT, "'{}' is null", name);
    return *pointer;
}

template <typename T>
std::span<T> items(T* first, size_t count, const char* name) {
    return {count == 0 ? first : &required(first, name), count};
}

template <typename T>
uint32_t size_of(const T* sized, const char* name) {
    const uint32_t size = required(sized, name).size;
    if (size < 2 * sizeof(uint32_t) || size > sizeof(T))
        fail(TP_ERROR_INVALID_ARGUMENT, "'{}->size' is {}, not {}; set it to the struct's sizeof", name, size,
             sizeof(T));
    return size;
}

/// Fields that the host's header lacks are zero.
template <typename T>
T read_struct(const T* given, const char* name) {
    T copy{};
    const uint32_t size = size_of(given, name);
    std::memcpy(&copy, given, size);
    return copy;
}

uint32_t checked_flags(uint32_t flags, uint32_t last) {
    if (flags >= 2 * last) fail(TP_ERROR_INVALID_ARGUMENT, "the flags {:#x} have a bit that means nothing", flags);
    return flags;
}

std::string read_file(const std::string& name) {
    const std::filesystem::path path(std::u8string(name.begin(), name.end()));
    std::error_code code;
    std::ignore = std::filesystem::file_size(path, code);
    if (code) fail(TP_ERROR_FILE, "it cannot be read: {}", code.message());
    // The size comes from the open file, because Windows' C library gives a link's own.
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    const auto size = static_cast<uintmax_t>(std::max<std::streamoff>(file.tellg(), 0));
    if (size > kLargestFile) fail(TP_ERROR_UNSUPPORTED, "it has {} bytes, which is more than 256 MiB", size);
    std::string text(size, '\0');
    if (!file.seekg(0).read(text.data(), std::ssize(text)))
        fail(TP_ERROR_FILE, "it cannot be read: {}", std::generic_category().message(errno));
    return text;
}

/// Returns null if the model has no tokenizer.
const char* stored_tokenizer(tp_model model) {
    const char* key = nullptr;
    const char* value = nullptr;
    for (uint32_t i = 0;; ++i) {
        tensorpass::call(tp_model_get_metadata, model, i, &key, &value);
        if (key == nullptr || std::string_view(key) == "tokenizer.json") return value;
    }
}

Tokenizer load(const tp_tokenizer_desc& desc) {
    try {
        if (desc.path != nullptr) return Tokenizer(read_file(desc.path));
        if (desc.data != nullptr) return Tokenizer({static_cast<const char*>(desc.data), desc.data_size});
        if (desc.model.context == nullptr) fail(TP_ERROR_INVALID_ARGUMENT, "give a path, data or a model");
        const char* stored = stored_tokenizer(desc.model);
        if (stored == nullptr) fail(TP_ERROR_MISSING_INPUT, "the model has none; import it with --tokenizer");
        return Tokenizer(stored);
    } catch (const tensorpass::Error& error) {
        fail(error.status(), "the tokenizer{}: {}", desc.path != nullptr ? " " + quote(desc.path) : "", error.what());
    }
}

}  // namespace

tp_status tp_tokenizer_load(const tp_tokenizer_desc* desc, tp_tokenizer** tokenizer, tp_error* error) {
    return guarded(error, [&] {
        required(tokenizer, "tokenizer") = nullptr;
        *tokenizer = new tp_tokenizer{load(read_struct(desc, "desc"))};
    });
}

void tp_tokenizer_destroy(tp_tokenizer* tokenizer) {
    delete tokenizer;
}

tp_status tp_tokenizer_encode(const tp_tokenizer* tokenizer, const char* text, size_t bytes, uint32_t flags,
                              int32_t* tokens, size_t capacity, size_t* count, tp_error* error) {
    return guarded(error, [&] {
        const std::vector<int32_t> all =
            required(tokenizer, "tokenizer")
                .encode({items(text, bytes, "text").data(), bytes}, checked_flags(flags, TP_TEXT_SIZED));
        required(count, "count") = all.size();
        std::copy_n(all.begin(), std::min(all.size(), capacity), items(tokens, capacity, "tokens").begin());
    });
}

tp_status tp_tokenizer_decode(const tp_tokenizer* tokenizer, const int32_t* tokens, size_t count, uint32_t flags,
                              char* text, size_t capacity, size_t* bytes, tp_error* error) {
    return guarded(error, [&] {
        const bool with_special = (checked_flags(flags, TP_TEXT_SIZED) & TP_TEXT_SPECIAL) != 0;
        const std::string all = required(tokenizer, "tokenizer").decode(items(tokens, count, "tokens"), with_special);
        required(bytes, "bytes") = all.size();
        if (all.size() <= capacity) std::ranges::copy(all, items(text, capacity, "text").begin());
    });
}

tp_status tp_generator_create(const tp_generator_desc* desc, tp_generator** generator, tp_error* error) {
    return guarded(error, [&] {
        required(generator, "generator") = nullptr;
        const tp_generator_desc given = read_struct(desc, "desc");
        std::optional<Tokenizer> tokenizer;
        if (given.tokenizer != nullptr) {
            tokenizer = *given.tokenizer;
        } else if (stored_tokenizer(given.model) != nullptr) {
            tokenizer = load({.model = given.model});
        }
        std::optional<ChatFormat> format;
        if (given.chat_format != nullptr) format = copy_of(read_struct(given.chat_format, "chat_format"));
        *generator = new tp_generator(given, tokenizer, format);
    });
}

void tp_generator_destroy(tp_generator* generator) {
    delete generator;
}

tp_instance tp_generator_get_instance(const tp_generator* generator) {
    return generator != nullptr ? generator->instance() : tp_instance{};
}

tp_status tp_generator_append(tp_generator* generator, const int32_t* tokens, size_t count, tp_error* error) {
    return guarded(error, [&] { required(generator, "generator").append(items(tokens, count, "tokens")); });
}

tp_status tp_generator_say(tp_generator* generator, tp_speaker speaker, const char* text, tp_error* error) {
    return guarded(error, [&] {
        uint32_t number = 0;
        std::memcpy(&number, &speaker, sizeof number);
        if (number > TP_SPEAKER_SYSTEM) fail(TP_ERROR_INVALID_ARGUMENT, "there is no speaker {}", number);
        required(generator, "generator").say(speaker, &required(text, "text"));
    });
}

tp_status tp_generator_truncate(tp_generator* generator, size_t length, tp_error* error) {
    return guarded(error, [&] { required(generator, "generator").truncate(length); });
}

tp_status tp_generator_set_source(tp_generator* generator, tp_type type, const void* data, size_t count,
                                  tp_error* error) {
    return guarded(error, [&] {
        items(static_cast<const char*>(data), count, "data");
        required(generator, "generator").set_source(type, data, count);
    });
}

tp_status tp_generator_start(tp_generator* generator, const tp_reply_desc* desc, tp_error* error) {
    return guarded(error, [&] {
        const tp_reply_desc given = desc != nullptr ? read_struct(desc, "desc") : tp_reply_desc{};
        checked_flags(given.flags, TP_REPLY_IGNORE_END);
        items(given.stop_tokens, given.stop_token_count, "stop_tokens");
        items(given.stop_strings, given.stop_string_count, "stop_strings");
        items(given.choices, given.choice_count, "choices");
        required(generator, "generator").start(given);
    });
}

tp_status tp_generator_advance(tp_generator* generator, float budget_ms, tp_error* error) {
    return guarded(error, [&] { required(generator, "generator").advance(budget_ms); });
}

tp_status tp_generator_cancel(tp_generator* generator, tp_error* error) {
    return guarded(error, [&] { required(generator, "generator").cancel(); });
}

tp_status tp_generator_get_reply(const tp_generator* generator, tp_reply* reply, tp_error* error) {
    return guarded(error, [&] {
        tp_reply found = required(generator, "generator").reply();
        found.size = size_of(reply, "reply");
        std::memcpy(reply, &found, found.size);
    });
}
