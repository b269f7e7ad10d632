#pragma once

#include <string>
#include <vector>

#include "runtime/kernels/sizing.hpp"

namespace tp::kernels {

/// The numbers that one shader takes from outside its text. Most are in its array of uniforms. A count that the GPU
/// computes is in a uniform block, and the shader works out the sizes that follow from it.
class Uniforms {
public:
    /// See Target::any_shape.
    explicit Uniforms(bool any_shape) : any_shape_(any_shape) {}

    /// Adds a uniform with a fixed value, and returns its slot.
    int add(int32_t value);
    static std::string name(int slot);

    /// Whether so many are in use that further numbers should be literals.
    bool is_full() const;

    /// Returns the GLSL for a size, which is usually a literal if the size is fixed.
    std::string size(const ir::Size& size);
    /// These return the GLSL that divides an int that is not negative by a size.
    std::string quotient(const std::string& dividend, const ir::Size& divisor);
    std::string remainder(const std::string& dividend, const ir::Size& divisor);

    /// The values for the present lengths, padded to whole ivec4s.
    std::vector<int32_t> values() const;
    const std::vector<SizeUniform>& sizes() const { return sizes_; }
    /// The numbers of the counts that the text reads. It knows count n as `count<n>.x`, numbered by their order here.
    const std::vector<size_t>& counts() const { return counts_; }

private:
    /// Whether a size goes into the text as a number.
    bool is_literal(const ir::Size& size) const;
    std::string uniform(const ir::Size& size, SizeUniform::Use use);

    bool any_shape_;
    std::vector<int32_t> values_;
    std::vector<SizeUniform> sizes_;
    std::vector<size_t> counts_;
};

}  // namespace tp::kernels
