#include "runtime/model/quantisation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/model/error.hpp"

namespace tp {
namespace {

using enum ElementType;
using Kind = Quantisation::Kind;

template <typename... Args>
[[noreturn]] void reject(const Tensor& tensor, fmt::format_string<Args...> format, Args&&... args) {
    fail(Fault::BadModel, "tensor {} {}; quantise the model again", quote(tensor.name),
         fmt::format(format, std::forward<Args>(args)...));
}

/// Finds the scale and zero point of each element of a tensor. The constructor refuses a shape that the scales do not
/// fit.
class ScaleMap {
public:
    ScaleMap(const Tensor& tensor, std::span<const int64_t> shape) : of_(tensor.quantisation) {
        if (of_.kind == Kind::PerTensor) return;
        if (of_.axis >= std::ssize(shape)) reject(tensor, "is quantised along axis {}, which it lacks", of_.axis);
        extent_ = shape[of_.axis];
        int64_t outer = 1;
        for (int axis = 0; axis < std::ssize(shape); ++axis) {
            if (axis != of_.axis) (axis < of_.axis ? outer : inner_) *= shape[axis];
        }
        if (of_.kind == Kind::PerBlock) blocks_ = ceil_div(extent_, of_.block_size);
        const int64_t needed = of_.kind == Kind::PerBlock ? outer * blocks_ * inner_ : extent_;
        if (std::ssize(of_.scales) != needed)
            reject(tensor, "has {} scales, where its quantisation needs {}", of_.scales.size(), needed);
    }

    /// Returns the scale and the zero point of the element at this row-major position.
    std::pair<float, int64_t> operator()(int64_t element) const {
        int64_t index = element / inner_ % extent_;
        if (of_.kind == Kind::PerBlock)
            index = (element / inner_ / extent_ * blocks_ + index / of_.block_size) * inner_ + element % inner_;
        return {of_.scales[index], of_.zero_points.empty() ? 0 : of_.zero_points[index]};
    }

private:
    const Quantisation& of_;
    int64_t extent_ = 1;
    int64_t inner_ = 1;
    int64_t blocks_ = 1;
};

bool can_be_quantised(ElementType type) {
    return is_nibble(type) || (is_integer(type) && element_size(type) <= 4);
}

void validate_numbers(const Tensor& tensor) {
    const Quantisation& quantisation = tensor.quantisation;
    for (const float scale : quantisation.scales) {
        if (!std::isfinite(scale)) reject(tensor, "has a scale that is not finite");
        // A block's scale may be negative or 0: quantisers give it the sign of its largest weight, and use 0 for a
        // block of zeros.
        if (scale <= 0 && quantisation.kind != Kind::PerBlock)
            reject(tensor, "has the scale {}, which must be positive", scale);
    }
    const auto [least, most] = quantised_range(tensor.type);
    for (const int32_t zero : quantisation.zero_points) {
        if (zero < least || zero > most)
            reject(tensor, "has the zero point {}, outside the range of {}", zero, to_string(tensor.type));
    }
    if (!(quantisation.real_min <= quantisation.real_max))
        reject(tensor, "has the real range {} to {}", quantisation.real_min, quantisation.real_max);
}

}  // namespace

ElementType unpacked_type(ElementType type) {
    return type == Int4 ? Int8 : type == Uint4 ? Uint8 : type;
}

Array from_nibbles(const Array& packed) {
    std::vector<std::byte> quantised(packed.count());
    const int sign = packed.type == Int4 ? 8 : 0;
    for (size_t i = 0; i < quantised.size(); ++i) {
        const int bits = std::to_integer<int>(packed.bytes.data()[i / 2] >> (i % 2 * 4)) & 15;
        quantised[i] = static_cast<std::byte>((bits ^ sign) - sign);
    }
    return {unpacked_type(packed.type), packed.shape, Bytes(std::move(quantised))};
}

Bytes to_nibbles(std::span<const std::byte> quantised) {
    std::vector<std::byte> packed((quantised.size() + 1) / 2);
    for (size_t i = 0; i < quantised.size(); ++i) packed[i / 2] |= (quantised[i] & std::byte{15}) << (i % 2 * 4);
    return Bytes(std::move(packed));
}

std::pair<int64_t, int64_t> quantised_range(ElementType type) {
    const int64_t count = int64_t{1} << (is_nibble(type) ? 4 : 8 * element_size(type));
    const int64_t least = is_signed_integer(unpacked_type(type)) ? -count / 2 : 0;
    return {least, least + count - 1};
}

void set_real_range(Tensor& tensor) {
    Quantisation& quantisation = tensor.quantisation;
    const auto [least, most] = quantised_range(tensor.type);
    quantisation.real_min = quantisation.real_max = 0;
    for (size_t i = 0; i < quantisation.scales.size(); ++i) {
        const int64_t zero = i < quantisation.zero_points.size() ? quantisation.zero_points[i] : 0;
        for (const int64_t value : {least, most}) {
            const float real = static_cast<float>(value - zero) * quantisation.scales[i];
            quantisation.real_min = std::min(quantisation.real_min, real);
            quantisation.real_max = std::max(quantisation.real_max, real);
        }
    }
}

Shape scales_shape(const Tensor& tensor, std::span<const int64_t> shape) {
    const Quantisation& quantisation = tensor.quantisation;
    [[maybe_unused]] const ScaleMap checked(tensor, shape);
    if (quantisation.kind == Kind::PerTensor) return {};
    if (quantisation.kind == Kind::PerChannel) return {shape[quantisation.axis]};
    Shape blocks(shape.begin(), shape.end());
    blocks[quantisation.axis] = ceil_div(shape[quantisation.axis], quantisation.block_size);
    return blocks;
}

void validate_quantisation(const Tensor& tensor) {
    const Quantisation& quantisation = tensor.quantisation;
    const size_t scales = quantisation.scales.size();
    if (quantisation.kind > Kind::PerBlock) reject(tensor, "has an unknown kind of quantisation");
    if (!quantisation.zero_points.empty() && quantisation.zero_points.size() != scales)
        reject(tensor, "has {} zero points for {} scales", quantisation.zero_points.size(), scales);
    const bool halves = quantisation.kind == Kind::None;
    const bool types_fit =
        halves ? !tensor.is_low_precision() || (tensor.type == Float16 && quantisation.real_type == Float32)
               : can_be_quantised(tensor.type) && (!tensor.is_low_precision() || is_float(quantisation.real_type));
    if (!types_fit) reject(tensor, "is quantised, but of the type {}", to_string(tensor.type));
    if (quantisation.kind <= Kind::PerTensor && scales != (halves ? 0U : 1U))
        reject(tensor, "has {} scales, where its quantisation needs {}", scales, halves ? 0 : 1);
    if (halves) return;
    if (quantisation.kind == Kind::PerBlock && (quantisation.block_size < 1 || quantisation.block_size > kMaxElements))
        reject(tensor, "is quantised in blocks of {}", quantisation.block_size);
    if (quantisation.axis < 0 || quantisation.axis >= kMaxRank)
        reject(tensor, "is quantised along axis {}, which it lacks", quantisation.axis);
    // Other tensors' shapes are only hints, so their scales are checked during lowering.
    const bool certain = tensor.kind == TensorKind::Initializer || tensor.kind == TensorKind::Input;
    if (const std::optional<Shape> shape = fixed_shape(tensor); shape && certain) {
        element_count(*shape);
        scales_shape(tensor, *shape);
    }
    validate_numbers(tensor);
}

void quantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> reals,
              std::span<std::byte> quantised) {
    const ScaleMap scales(tensor, shape);
    const auto [least, most] = quantised_range(tensor.type);
    const int64_t size = element_size(unpacked_type(tensor.type));
    for (int64_t i = 0; i < std::ssize(quantised) / size; ++i) {
        float real = 0;
        std::memcpy(&real, &reals[i * sizeof real], sizeof real);
        const auto [scale, zero] = scales(i);
        const double steps = std::nearbyint(real / scale);
        const int64_t value = std::clamp(saturate_to_int64(steps + static_cast<double>(zero)), least, most);
        std::memcpy(&quantised[i * size], &value, size);
    }
}

void dequantise(const Tensor& tensor, std::span<const int64_t> shape, std::span<const std::byte> quantised,
                std::span<std::byte> reals) {
    const ScaleMap scales(tensor, shape);
    const int64_t size = element_size(unpacked_type(tensor.type));
    const int64_t sign = is_signed_integer(unpacked_type(tensor.type)) ? int64_t{1} << (8 * size - 1) : 0;
    for (int64_t i = 0; i < std::ssize(reals) / 4; ++i) {
        int64_t bits = 0;
        std::memcpy(&bits, &quantised[i * size], size);
        const auto [scale, zero] = scales(i);
        const float real = static_cast<float>((bits ^ sign) - sign - zero) * scale;
        std::memcpy(&reals[i * sizeof real], &real, sizeof real);
    }
}

std::string describe_quantisation(const Tensor& tensor) {
    const Quantisation& of = tensor.quantisation;
    const std::string range = fmt::format("real range {:g} to {:g}", of.real_min, of.real_max);
    switch (of.kind) {
        case Kind::None: return tensor.is_low_precision() ? "low-precision form of " + to_string(of.real_type) : "";
        case Kind::PerTensor:
            return fmt::format("per tensor: scale {}, zero point {}, {}", of.scales[0],
                               of.zero_points.empty() ? 0 : of.zero_points[0], range);
        case Kind::PerChannel:
            return fmt::format("per channel: {} scales on axis {}, {}", of.scales.size(), of.axis, range);
        default: return fmt::format("per block of {} on axis {}, {}", of.block_size, of.axis, range);
    }
}

}  // namespace tp
