// The .npy format, as numpy.lib.format defines it: a magic number, a version, the header's length, the header as a
// Python dict literal, and then the elements.
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "editor/importer/arrays/formats.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLengthOffset = kMagic.size() + 2;
constexpr int64_t kDataAlignment = 64;
/// This much is read first, and must hold the header. NumPy's own limit is 10,000 bytes.
constexpr uint64_t kMostHeaderBytes = 1 << 17;

[[noreturn]] void damaged(std::string_view what) {
    fail(Fault::BadModel, "{}; save the array again with numpy.save", what);
}

/// Returns NumPy's code for a type without the byte order, such as "f4" or "u1".
std::string type_code(ElementType type) {
    const char kind = is_float(type) ? 'f' : is_signed_integer(type) ? 'i' : is_unsigned_integer(type) ? 'u' : 'b';
    return fmt::format("{}{}", kind, element_size(type));
}

ElementType type_from_code(std::string_view code) {
    for (int number = 0; number <= static_cast<int>(ElementType::Uint64); ++number) {
        const auto type = static_cast<ElementType>(number);
        if (is_supported(type) && type_code(type) == code) return type;
    }
    fail(Fault::Unsupported, "its dtype {} is not supported; save it as float32 or an integer type", quote(code));
}

struct Header {
    ElementType type = ElementType::Undefined;
    bool big_endian = false;
    bool fortran_order = false;
    std::optional<Shape> shape;
    /// The bytes before the elements.
    size_t size = 0;
};

class HeaderParser {
public:
    explicit HeaderParser(std::string_view text) : rest_(text) {}

    Header parse() {
        Header header;
        expect("{");
        while (!accept("}")) {
            const std::string_view key = string();
            expect(":");
            if (key == "descr") {
                dtype(header);
            } else if (key == "fortran_order") {
                header.fortran_order = accept("True");
                if (!header.fortran_order) expect("False");
            } else if (key == "shape") {
                header.shape = shape();
            } else {
                damaged("its header has the unknown key " + quote(key));
            }
            accept(",");
        }
        if (header.type == ElementType::Undefined || !header.shape) damaged("its header lacks a dtype or a shape");
        return header;
    }

private:
    bool accept(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) damaged("its header is damaged");
    }

    std::string_view string() {
        const std::string_view mark = accept("\"") ? "\"" : "'";
        if (mark == "'") expect(mark);
        const std::string_view text = rest_.substr(0, rest_.find(mark));
        rest_.remove_prefix(text.size());
        expect(mark);
        return text;
    }

    void dtype(Header& header) {
        if (accept("[")) fail(Fault::Unsupported, "it is a structured array; save a plain numeric one");
        std::string_view code = string();
        header.big_endian = code.starts_with('>');
        if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
        header.type = type_from_code(code);
    }

    Shape shape() {
        Shape extents;
        expect("(");
        while (!accept(")")) {
            if (extents.size() == kMaxRank) {
                fail(Fault::Unsupported, "its rank is past the limit of {}; merge some of its axes", kMaxRank);
            }
            const auto result = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extents.emplace_back());
            if (result.ec != std::errc()) damaged("its shape is damaged");
            rest_.remove_prefix(result.ptr - rest_.data());
            accept("L");  // Python 2 writes this after a long integer.
            accept(",");
        }
        return extents;
    }

    std::string_view rest_;
};

/// Puts the elements in row-major order, little-endian, with booleans as 0 or 1.
Bytes normalise(const Bytes& data, const Header& header) {
    if (!header.fortran_order && !header.big_endian && header.type != ElementType::Bool) return data;
    const Shape& shape = *header.shape;
    const Shape strides = contiguous_strides(shape);
    const size_t width = element_size(header.type);
    std::vector<std::byte> bytes(data.size());
    for (size_t source = 0; source < data.size() / width; ++source) {
        size_t target = header.fortran_order ? 0 : source;
        for (size_t axis = 0, rest = source; header.fortran_order && axis < shape.size(); rest /= shape[axis++]) {
            target += rest % shape[axis] * strides[axis];
        }
        std::byte* element = &bytes[target * width];
        std::memcpy(element, data.data() + source * width, width);
        if (header.big_endian) std::reverse(element, element + width);
        if (header.type == ElementType::Bool) *element = std::min(*element, std::byte{1});
    }
    return Bytes(std::move(bytes));
}

/// Parses the header, which `text` must hold all of, and checks it against the size of the whole file.
Header parse_header(std::string_view text, uint64_t file_size) {
    if (!text.starts_with(kMagic) || text.size() < kLengthOffset + 4) damaged("this is not a .npy file");
    const int version = static_cast<unsigned char>(text[kMagic.size()]);
    if (version < 1 || version > 3) damaged(fmt::format("its format version is {}, not 1 to 3", version));
    const size_t length_size = version == 1 ? 2 : 4;
    uint32_t length = 0;
    std::memcpy(&length, &text[kLengthOffset], length_size);
    const size_t header_start = kLengthOffset + length_size;
    if (length > file_size - header_start) damaged("it ends inside its header");
    if (length > text.size() - header_start) damaged("its header is too long");

    Header header = HeaderParser(text.substr(header_start, length)).parse();
    header.size = header_start + length;
    const uint64_t expected = element_count(*header.shape) * element_size(header.type);
    if (file_size - header.size != expected) {
        damaged(fmt::format("it has {} bytes of data, but {} {} takes {}", file_size - header.size,
                            to_string(header.type), to_string(*header.shape), expected));
    }
    return header;
}

}  // namespace

Array decode_npy(const Bytes& file) {
    const Header header = parse_header(as_text(file.span()), file.size());
    return {header.type, *header.shape, normalise(file.slice(header.size, file.size() - header.size), header)};
}

Array read_npy(uint64_t size, const ReadNext& next, const ShapeCheck& check) {
    std::vector<std::byte> file(std::min(size, kMostHeaderBytes));
    next(file);
    check(*parse_header(as_text(file), size).shape);
    const size_t done = file.size();
    file.resize(size);
    next(std::span(file).subspan(done));
    return decode_npy(Bytes(std::move(file)));
}

Bytes encode_npy(const Array& array) {
    std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     element_size(array.type) == 1 ? '|' : '<', type_code(array.type),
                                     fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
    const int64_t header_start = kLengthOffset + 2;
    const int64_t length = round_up(header_start + std::ssize(header) + 1, kDataAlignment) - header_start;
    header.resize(length, ' ');
    header.back() = '\n';
    const std::string start =
        std::string(kMagic) + std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} + header;
    std::vector<std::byte> bytes(start.size() + array.bytes.size());
    std::memcpy(bytes.data(), start.data(), start.size());
    std::ranges::copy(array.bytes.span(), bytes.data() + start.size());
    return Bytes(std::move(bytes));
}

}  // namespace tp::importer
