#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <sstream>
#include <utility>

#include "runtime/asset/schema.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/validate.hpp"

// Reads and writes tagged properties through cereal's portable binary archive. Only numbers and raw bytes go through
// cereal, because its containers would allocate whatever length a file claims.
namespace tp::asset {

/// The type of a property. A list has the code of its items, with kListBit set.
enum TypeCode : uint8_t { kInteger = 1, kFloat, kText, kRecord, kTensorRef, kGraphRef, kListBit = 0x80 };

constexpr uint8_t kRequiredFlag = 1;

template <typename T>
constexpr uint8_t kTypeCode = std::is_integral_v<T> || std::is_enum_v<T> ? kInteger : kRecord;
template <>
inline constexpr uint8_t kTypeCode<float> = kFloat;
template <>
inline constexpr uint8_t kTypeCode<std::string> = kText;
template <>
inline constexpr uint8_t kTypeCode<TensorRef> = kTensorRef;
template <>
inline constexpr uint8_t kTypeCode<GraphRef> = kGraphRef;
template <typename T>
inline constexpr uint8_t kTypeCode<std::vector<T>> = kTypeCode<T> | kListBit;
template <size_t Size>
inline constexpr uint8_t kTypeCode<std::array<float, Size>> = kFloat | kListBit;
template <typename T>
inline constexpr uint8_t kTypeCode<std::optional<T>> = kTypeCode<T>;

/// True for the types whose list items are each preceded by their length.
template <typename T>
constexpr bool kVariesInSize = kTypeCode<T> == kText || kTypeCode<T> == kRecord;

template <typename Record, typename Action>
void for_each_property(Action action) {
    std::apply([&](const auto&... property) { (action(property), ...); }, kSchema<Record>);
}

/// Adds one to `count`, and refuses a model with more than kMaxFileRecords list items.
inline void count_list_item(size_t& count) {
    if (++count > kMaxFileRecords) {
        fail(Fault::Unsupported, "the model is past the limit of {} tensors, dimensions, operators and attributes",
             kMaxFileRecords);
    }
}

[[noreturn]] inline void malformed(std::string_view what) {
    fail(Fault::BadModel, "the asset is malformed: {}; import the model again", what);
}

class Writer {
public:
    template <typename... Numbers>
    void numbers(Numbers... values) {
        archive_(values...);
    }

    /// Writes a value, preceded by its length in bytes.
    template <typename T>
    void sized(const T& value) {
        const std::streamoff start = stream_.tellp();
        archive_(uint32_t{0});
        payload(value);
        const std::streamoff end = stream_.tellp();
        stream_.seekp(start);
        archive_(static_cast<uint32_t>(end - start - sizeof(uint32_t)));
        stream_.seekp(end);
    }

    std::string_view written() const { return stream_.view(); }

private:
    template <typename T>
    void property(std::string_view name, bool is_required, const T& value) {
        archive_(static_cast<uint8_t>(name.size()), cereal::binary_data(name.data(), name.size()));
        archive_(kTypeCode<T>, static_cast<uint8_t>(is_required ? kRequiredFlag : 0));
        sized(value);
    }

    void property(std::string_view name, bool is_required, const AttributeValue& value) {
        std::visit([&](const auto& held) { this->property(name, is_required, held); }, value);
    }

    template <typename T>
    void payload(const T& value) {
        if constexpr (kTypeCode<T> == kInteger) {
            archive_(static_cast<int64_t>(value));
        } else if constexpr (kTypeCode<T> == kRecord) {
            const T defaults{};
            for_each_property<T>([&](const auto& entry) {
                if (value.*entry.member == defaults.*entry.member) return;
                this->property(entry.name, entry.required, value.*entry.member);
            });
        } else {
            payload(value.index);
        }
    }

    void payload(float value) { archive_(value); }
    void payload(const std::string& text) { archive_(cereal::binary_data(text.data(), text.size())); }

    template <size_t Size>
    void payload(const std::array<float, Size>& items) {
        for (const float item : items) payload(item);
    }

    template <typename T>
    void payload(const std::optional<T>& value) {
        payload(*value);
    }

    template <typename T>
    void payload(const std::vector<T>& items) {
        for (const T& item : items) {
            if constexpr (kVariesInSize<T>) {
                count_list_item(list_items_);
                sized(item);
            } else {
                payload(item);
            }
        }
    }

    std::ostringstream stream_;
    cereal::PortableBinaryOutputArchive archive_{stream_, cereal::PortableBinaryOutputArchive::Options::LittleEndian()};
    size_t list_items_ = 0;
};

/// Reads properties from untrusted bytes. No read may pass the end of the innermost payload, and each payload's length
/// is checked against the payload around it.
class Reader : private std::streambuf {
public:
    /// `bytes` must not be empty, and must outlive the reader.
    explicit Reader(std::string_view bytes) : stream_(attach(bytes)), archive_(stream_) {}

    template <typename T>
    T number() {
        require(sizeof(T));
        T value{};
        archive_(value);
        return value;
    }

    /// Reads a value that is preceded by its length in bytes.
    template <typename T>
    void sized(T& value) {
        within_length([&] { payload(value); });
    }

    size_t position() const { return gptr() - eback(); }

private:
    std::streambuf* attach(std::string_view bytes) {
        char* first = const_cast<char*>(bytes.data());  // A stream never writes to its get area.
        setg(first, first, first + bytes.size());
        return this;
    }

    size_t remaining() const { return egptr() - gptr(); }

    void require(size_t size) const {
        if (size > remaining()) malformed(fmt::format("{} bytes are claimed where {} are left", size, remaining()));
    }

    std::string_view take(size_t size) {
        require(size);
        const std::string_view bytes(gptr(), size);
        setg(eback(), gptr() + size, egptr());
        return bytes;
    }

    /// Reads a length, then calls `read`, which must consume exactly that many bytes.
    template <typename Read>
    void within_length(Read read) {
        const auto length = number<uint32_t>();
        require(length);
        char* const outer_end = egptr();
        setg(eback(), gptr(), gptr() + length);
        read();
        if (remaining() > 0) malformed("a property is longer than its value");
        setg(eback(), gptr(), outer_end);
    }

    template <typename Record>
    void property(Record& record, uint64_t& seen) {
        const std::string_view name = take(number<uint8_t>());
        const auto type = number<uint8_t>();
        const auto flags = number<uint8_t>();
        within_length([&] {
            bool known = false;
            uint64_t bit = 1;
            for_each_property<Record>([&](const auto& entry) {
                if (entry.name == name) {
                    if (seen & bit) malformed("the property " + quote(name) + " is repeated");
                    if (!this->payload_of_type(type, record.*entry.member)) refuse_type(name, type);
                    seen |= bit;
                    known = true;
                }
                bit <<= 1;
            });
            if (!known) skip(name, flags);
        });
    }

    /// Skips a property that this version does not know, or refuses the asset if the property is marked as required.
    void skip(std::string_view name, uint8_t flags) {
        if (flags & kRequiredFlag) {
            fail(
                Fault::Unsupported,
                "the asset requires the property {}, which this Tensorpass does not know; update Tensorpass, or import "
                "the model again with this version",
                quote(name));
        }
        take(remaining());
    }

    [[noreturn]] static void refuse_type(std::string_view name, uint8_t type) {
        fail(Fault::Unsupported, "the property {} has the unexpected type {}; import the model again with this version",
             quote(name), type);
    }

    template <typename T>
    bool payload_of_type(uint8_t type, T& value) {
        if (type == kTypeCode<T>) payload(value);
        return type == kTypeCode<T>;
    }

    template <typename... Ts>
    bool payload_of_type(uint8_t type, std::variant<Ts...>& value) {
        return ((type == kTypeCode<Ts> && payload_of_type(type, value.template emplace<Ts>())) || ...);
    }

    template <typename T>
    void payload(T& value) {
        if constexpr (kTypeCode<T> == kInteger) {
            const auto stored = number<int64_t>();
            value = static_cast<T>(stored);
            if (static_cast<int64_t>(value) != stored) malformed(fmt::format("the number {} is out of range", stored));
        } else if constexpr (kTypeCode<T> == kRecord) {
            for (uint64_t seen = 0; remaining() > 0;) property(value, seen);
        } else {
            payload(value.index);
        }
    }

    void payload(float& value) { value = number<float>(); }
    void payload(std::string& text) { text = take(remaining()); }

    template <size_t Size>
    void payload(std::array<float, Size>& items) {
        for (float& item : items) payload(item);
    }

    template <typename T>
    void payload(std::optional<T>& value) {
        payload(value.emplace());
    }

    template <typename T>
    void payload(std::vector<T>& items) {
        if constexpr (kVariesInSize<T>) {
            items.resize(count_items());
            for (T& item : items) sized(item);
        } else {
            while (remaining() > 0) payload(items.emplace_back());
        }
    }

    /// Counts a list's items without consuming them. The vector can then be allocated once; growing it would briefly
    /// take twice the memory.
    size_t count_items() {
        char* const first = gptr();
        size_t count = 0;
        for (; remaining() > 0; ++count) {
            count_list_item(list_items_);
            take(number<uint32_t>());
        }
        setg(eback(), first, egptr());
        return count;
    }

    std::istream stream_;
    cereal::PortableBinaryInputArchive archive_;
    size_t list_items_ = 0;
};

}  // namespace tp::asset
