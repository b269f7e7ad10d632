#include "runtime/kernels/writer/uniforms.hpp"

#include <algorithm>

#include "runtime/kernels/writer/glsl.hpp"

namespace tp::kernels {
namespace {

using Use = SizeUniform::Use;

/// OpenGL guarantees 512 uniform components. This leaves some for windows and rings.
constexpr size_t kMaxUniforms = 448;
/// In a shader for any shape, this many may be fixed sizes. Small numbers are about lanes, and stay in its text.
constexpr size_t kMaxForShapes = 32;
constexpr int64_t kLargestLiteral = 4;

}  // namespace

int Uniforms::add(int32_t value) {
    values_.push_back(value);
    return static_cast<int>(values_.size()) - 1;
}

std::string Uniforms::name(int slot) {
    return fmt::format("u_numbers[{}].{}", slot / 4, "xyzw"[slot % 4]);
}

bool Uniforms::is_full() const {
    return values_.size() >= kMaxUniforms;
}

bool Uniforms::is_literal(const ir::Size& size) const {
    if (!size.is_fixed()) return !size.is_counted() && is_full();
    return !any_shape_ || std::abs(size.length()) <= kLargestLiteral || values_.size() >= kMaxForShapes;
}

std::string Uniforms::uniform(const ir::Size& size, Use use) {
    const auto known =
        std::ranges::find_if(sizes_, [&](const auto& each) { return each.size.is(size) && each.use == use; });
    if (known != sizes_.end()) return name(known->slot);
    SizeUniform& added = sizes_.emplace_back(SizeUniform{0, size, use});
    added.slot = add(added.value(size.length()));
    return name(added.slot);
}

std::string Uniforms::size(const ir::Size& size) {
    if (!size.is_counted()) {
        if (!is_literal(size)) return uniform(size, Use::Value);
        return glsl::literal(ElementType::Int32, {static_cast<int32_t>(int64_t{size})});
    }
    const auto leaf = [&](const ir::Variable& variable, const ir::Size& as_size) -> std::optional<std::string> {
        if (!variable.counted) return this->size(as_size);
        if (variable.kind != ir::Variable::Kind::Count) return std::nullopt;
        const auto number = static_cast<size_t>(variable.b.length());
        if (std::ranges::count(counts_, number) == 0) counts_.push_back(number);
        return fmt::format("count{}.x", std::ranges::find(counts_, number) - counts_.begin());
    };
    return "(" + ir::Symbols::spell(size, leaf) + ")";
}

std::string Uniforms::quotient(const std::string& dividend, const ir::Size& divisor) {
    if (divisor.is_counted()) return fmt::format("int(uint({}) / uint(max({}, 1)))", dividend, size(divisor));
    if (is_literal(divisor)) return fmt::format("int(uint({}) / {}u)", dividend, std::max<int64_t>(divisor, 1));
    const std::string multiplier = uniform(divisor, Use::Multiplier);
    return fmt::format("tp_divide({}, {}, {})", dividend, multiplier, uniform(divisor, Use::Shift));
}

std::string Uniforms::remainder(const std::string& dividend, const ir::Size& divisor) {
    if (is_literal(divisor)) return fmt::format("int(uint({}) % {}u)", dividend, std::max<int64_t>(divisor, 1));
    const std::string whole = quotient(dividend, divisor);
    // A divisor has a uniform of its own, so that the text does not depend on whether it happens to equal a stride.
    return fmt::format("({} - {} * {})", dividend, whole,
                       divisor.is_counted() ? size(divisor) : uniform(divisor, Use::Divisor));
}

std::vector<int32_t> Uniforms::values() const {
    std::vector<int32_t> padded = values_;
    padded.resize(round_up(std::ssize(padded), 4));
    return padded;
}

}  // namespace tp::kernels
