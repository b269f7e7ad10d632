#include "editor/importer/arrays/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

template <typename Number>
bool parse_all(std::string_view text, Number& number) {
    const char* end = text.data() + text.size();
    const std::from_chars_result result = std::from_chars(text.data(), end, number);
    return result.ec == std::errc() && result.ptr == end;
}

bool is_word(std::string_view text, std::string_view lower_case) {
    return std::ranges::equal(text, lower_case, {}, [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
}

/// Whether an element still means what it did before it was converted.
bool survives(const Array& before, const Array& after, int64_t index) {
    const double real = before.real(index);
    if (is_float(after.type)) return std::isfinite(after.real(index)) || !std::isfinite(real);
    // From 2^53 on, a float no longer tells which integer was meant.
    if (is_float(before.type)) return after.real(index) == real && std::abs(real) < 0x1p53;
    return after.integer(index) == before.integer(index) && (after.real(index) < 0) == (real < 0);
}

}  // namespace

bool Numbers::append(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    if (is_word(text, "true")) text = "1";
    if (is_word(text, "false")) text = "0";
    // An integer has no negative zero.
    if (int64_t integer = 0; reals_.empty() && text != "-0" && parse_all(text, integer)) {
        integers_.push_back(integer);
        return true;
    }
    double real = 0;
    if (!parse_all(text, real)) return false;
    if (reals_.empty()) reals_.assign(integers_.begin(), integers_.end());
    integers_ = std::vector<int64_t>();
    reals_.push_back(real);
    return true;
}

Array Numbers::array(Shape shape) const {
    return reals_.empty() ? Array::from_integers(ElementType::Int64, std::move(shape), integers_)
                          : Array::from_doubles(ElementType::Float64, std::move(shape), reals_);
}

Array converted(const Array& array, ElementType type) {
    if (array.type == type) return array;
    Array result = is_float(array.type) || is_float(type) ? Array::from_doubles(type, array.shape, array.reals())
                                                          : Array::from_integers(type, array.shape, array.integers());
    for (int64_t i = 0, count = array.count(); i < count; ++i) {
        if (survives(array, result, i)) continue;
        const std::string value = is_float(array.type)              ? fmt::to_string(array.real(i))
                                  : is_unsigned_integer(array.type) ? fmt::to_string<uint64_t>(array.integer(i))
                                                                    : fmt::to_string(array.integer(i));
        fail(Fault::Type, "{} is {}, which {} cannot hold; give {}",
             count == 1 ? "its value" : fmt::format("its element {}", i), value, to_string(type),
             is_float(type)              ? "a smaller number"
             : type == ElementType::Bool ? "0 or 1"
                                         : "a whole number in its range");
    }
    return result;
}

}  // namespace tp::importer
