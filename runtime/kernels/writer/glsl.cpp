#include "runtime/kernels/writer/glsl.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace tp::kernels::glsl {
namespace {

using enum ElementType;
using ir::Op;

enum Library : unsigned { kFloat32 = 1, kFloat16 = 2, kInt32 = 4, kInt64 = 8, kFloat64 = 16 };

bool is_wide(ElementType element) {
    return element == Int64 || element == Uint64;
}

/// Wraps a 32-bit result into the range of an integer type of fewer bits.
std::string wrap(ElementType element, const std::string& value) {
    if (!is_integer(element) || element_size(element) >= 4) return value;
    return fmt::format("bitfieldExtract({}, 0, {})", value, 8 * element_size(element));
}

std::string cast(const std::string& value, ElementType from, ElementType to) {
    if (to == Bool) return fmt::format("({} != {})", value, literal(from, {}));
    if (to == Float16) {
        const std::string single = from == Float64 ? "tp_round_to_odd(" + value + ")" : cast(value, from, Float32);
        return fmt::format("tp_from_half(tp_to_half({}))", single);
    }
    if (is_float(to)) return fmt::format("{}{}({})", is_wide(from) ? "tp_to_" : "", type(to), value);
    if (is_float(from) && element_size(to) >= 4) return fmt::format("tp_to_{}({})", type(to), value);
    if (is_float(from)) return cast("tp_to_int(" + value + ")", Int32, to);
    if (!is_wide(to)) return wrap(to, fmt::format("{}({})", type(to), value));
    if (is_wide(from)) return fmt::format("{}({})", type(to), value);
    return fmt::format("{}(tp_widen({}))", type(to), from == Bool ? "uint(" + value + ")" : value);
}

const char* reinterpretation(ElementType from, ElementType to) {
    if (is_float(from))
        return from == Float16 ? "tp_to_half" : from == Float32 ? "floatBitsToUint" : "unpackDouble2x32";
    return to == Float16 ? "tp_from_half" : to == Float32 ? "uintBitsToFloat" : "packDouble2x32";
}

/// Returns GLSL's own operator for `op` if it has the same meaning for this type, and otherwise null.
const char* symbol(Op op, ElementType element) {
    const bool logical = element == Bool;
    switch (op) {
        case Op::Equal: return "==";
        case Op::And: return logical ? "&&" : "&";
        case Op::Or: return logical ? "||" : "|";
        case Op::Xor: return logical ? "!=" : "^";
        case Op::Not: return logical ? "!" : "~";
        case Op::Min: return logical ? "&&" : nullptr;
        case Op::Max: return logical ? "||" : nullptr;
        default: break;
    }
    if (is_wide(element)) return nullptr;
    switch (op) {
        case Op::Less: return "<";
        case Op::LessEqual: return "<=";
        case Op::Add: return "+";
        case Op::Sub:
        case Op::Neg: return "-";
        case Op::Mul: return "*";
        default: return nullptr;
    }
}

unsigned library_of(ElementType element) {
    if (element == Float64) return kFloat32 | kInt64 | kFloat64;
    return is_float(element) ? kFloat32 : is_wide(element) ? kInt64 : kInt32;
}

/// Returns true for a constant float32 divisor from 1 to 2^64, by which any number can be divided without scaling
/// first.
bool is_moderate(const ir::Expr& divisor) {
    if (divisor->op == Op::Cast && divisor.type() == Float32 && divisor->args[0]->op == Op::Length)
        return surely(divisor->args[0]->number >= 1);
    if (divisor->op > Op::Parameter || !is_float(divisor.type()) || divisor.type() == Float64) return false;
    const double size = std::abs(divisor->immediate.real);
    return size >= 1 && size <= 0x1p64;
}

/// Returns true for a shift of one word by a literal that GLSL defines it for. A random number takes dozens of those,
/// and SwiftShader is very slow to compile them as calls.
bool is_short_shift(const ir::Expr& node) {
    if ((node->op != Op::ShiftLeft && node->op != Op::ShiftRight) || is_wide(node.type())) return false;
    return node->args[1]->op == Op::Literal && node->args[1]->immediate.integer < 32;
}

/// Returns `args` with each literal zero in float arithmetic replaced by TP_ZERO, which the compiler cannot fold away.
std::vector<std::string> with_hidden_zeros(const ir::Expr& node, std::vector<std::string> args) {
    if (node->op < Op::Add || node->op > Op::Div || !is_float(node.type())) return args;
    for (size_t i = 0; i < args.size(); ++i) {
        const auto known = ir::literal_value(node->args[i]);
        if (!known || known->real != 0) continue;
        args[i] = fmt::format("{}({}TP_ZERO)", type(node.type()), std::signbit(known->real) ? "-" : "");
    }
    return args;
}

std::string float_literal(float value) {
    if (!std::isfinite(value)) return fmt::format("uintBitsToFloat({:#x}u)", std::bit_cast<uint32_t>(value));
    std::string digits = fmt::to_string(value);
    if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
    return std::signbit(value) ? "(" + digits + ")" : digits;
}

}  // namespace

const char* type(ElementType element) {
    switch (element) {
        case Bool: return "bool";
        case Float64: return "double";
        case Int64: return "ivec2";
        case Uint64: return "uvec2";
        default: return is_float(element) ? "float" : is_signed_integer(element) ? "int" : "uint";
    }
}

std::string literal(ElementType element, ir::Scalar value) {
    const auto bits = std::bit_cast<int64_t>(value);
    const std::string words =
        fmt::format("uvec2({}u, {}u)", static_cast<uint32_t>(bits), static_cast<uint32_t>(bits >> 32));
    if (element == Bool) return bits ? "true" : "false";
    if (element == Float64) return "packDouble2x32(" + words + ")";
    if (is_float(element)) return float_literal(static_cast<float>(std::bit_cast<double>(bits)));
    if (is_wide(element)) return element == Uint64 ? words : "ivec2(" + words + ")";
    if (is_unsigned_integer(element)) return fmt::format("{}u", bits);
    if (bits == INT32_MIN) return "int(0x80000000u)";
    return bits < 0 ? fmt::format("({})", bits) : fmt::to_string(bits);
}

std::string operation(const ir::Expr& node, const std::vector<std::string>& args) {
    const std::vector<std::string> texts = with_hidden_zeros(node, args);
    const ElementType operand = node->args[0].type();
    if (node->op == Op::Cast) return cast(texts[0], operand, node.type());
    if (node->op == Op::BitCast) return fmt::format("{}({})", reinterpretation(operand, node.type()), texts[0]);
    if (node->op == Op::Select) return fmt::format("({} ? {} : {})", texts[0], texts[1], texts[2]);
    if (node->op == Op::Div && is_moderate(node->args[1])) {
        return fmt::format("tp_div_unscaled({}, {})", texts[0], texts[1]);
    }
    const char* sign = is_short_shift(node) ? (node->op == Op::ShiftLeft ? "<<" : ">>") : symbol(node->op, operand);
    if (sign == nullptr) return wrap(node.type(), fmt::format("tp_{}({})", name(node->op), fmt::join(texts, ", ")));
    if (texts.size() == 1) return wrap(node.type(), fmt::format("({}{})", sign, texts[0]));
    if (operand == Bool && (node->op == Op::Less || node->op == Op::LessEqual)) {
        return fmt::format("(int({}) {} int({}))", texts[0], sign, texts[1]);
    }
    return wrap(node.type(), fmt::format("({} {} {})", texts[0], sign, texts[1]));
}

bool needs_precise(const ir::Expr& node) {
    if (node->op == Op::Cast) return node->args[0].type() == Float64 && node.type() == Float32;
    if (node->op < Op::Less) return false;
    const ElementType operand = node->args[0].type();
    return is_float(operand) && symbol(node->op, operand) != nullptr;
}

unsigned libraries_for(const ir::Expr& node) {
    const unsigned half = node.type() == Float16 ? kFloat16 : 0U;
    if (node->op < Op::Cast || node->op == Op::Select) return half;
    const ElementType operand = node->args[0].type();
    if (node->op == Op::BitCast) return operand == Float16 ? kFloat16 : half;
    if (node->op == Op::Cast) return half | library_of(operand) | library_of(node.type());
    return half | (symbol(node->op, operand) == nullptr ? library_of(operand) : 0);
}

std::vector<const char*> library_files(unsigned libraries) {
    static constexpr std::array kFiles{"float32.glsl", "float16.glsl", "int32.glsl", "int64.glsl", "float64.glsl"};
    std::vector<const char*> files;
    for (size_t i = 0; i < kFiles.size(); ++i) {
        if (libraries >> i & 1) files.push_back(kFiles[i]);
    }
    return files;
}

bool has_loop(const ir::Expr& expr) {
    return std::ranges::any_of(ir::post_order({expr}), [](const ir::Expr& node) {
        const ElementType element = node.type();
        const bool iterates =
            node->op == Op::Div || node->op == Op::Pow || (node->op >= Op::Sqrt && node->op <= Op::Atan);
        return (node->op == Op::Pow && is_integer(element)) || (node->op == Op::Div && is_wide(element)) ||
               (node->op == Op::Rem && (is_wide(element) || is_float(element))) || (iterates && element == Float64);
    });
}

bool computes_in_float64(const ir::Expr& expr) {
    return std::ranges::any_of(ir::post_order({expr}), [](const ir::Expr& node) {
        return node->op >= Op::Less && node->args[0].type() == Float64;
    });
}

const char* Unit::type() const {
    if (is_float()) return count == 4 ? "vec4" : "float";
    return bytes() == 16 ? "uvec4" : bytes() == 8 ? "uvec2" : "uint";
}

std::string Unit::extract(const std::string& unit, const std::string& lane, bool quickly) const {
    const int size = element_size(element);
    if (size == 8) return fmt::format("{}({})", element == Float64 ? "packDouble2x32" : glsl::type(element), unit);
    if (size == 4) {
        const std::string word = count == 1 ? unit : fmt::format("{}[{}]", unit, lane);
        return element == Int32 ? "int(" + word + ")" : word;
    }
    const std::string word = bytes() == 4 ? unit : fmt::format("{}[{} >> 1]", unit, lane);
    if (element == Float16 && quickly) return fmt::format("unpackHalf2x16({})[{} & 1]", word, lane);
    const int bits = nibbles ? 4 : 8 * size;
    const std::string field = fmt::format("bitfieldExtract({}({}), ({} * {}) & 31, {})",
                                          is_signed_integer(element) ? "int" : "uint", word, lane, bits, bits);
    return element == Bool ? "(" + field + " != 0u)" : element == Float16 ? "tp_from_half(" + field + ")" : field;
}

std::string Unit::assemble(const std::vector<std::string>& elements) const {
    const int size = element_size(element);
    if (element == Float64) return "unpackDouble2x32(" + elements[0] + ")";
    if (size >= 4) return fmt::format("{}({})", type(), fmt::join(elements, ", "));
    std::vector<std::string> words(bytes() / 4);
    for (int i = 0; i < count; ++i) {
        std::string& word = words[i * size / 4];
        word +=
            fmt::format("{}({}({}) & {:#x}u) << {}", word.empty() ? "" : " | ",
                        element == Float16 ? "tp_to_half" : "uint", elements[i], (1 << 8 * size) - 1, i * size % 4 * 8);
    }
    return fmt::format("{}({})", type(), fmt::join(words, ", "));
}

}  // namespace tp::kernels::glsl
