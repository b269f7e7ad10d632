#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace tp {

/// Immutable bytes with shared ownership. Copies and slices are cheap, and keep the whole allocation alive.
class Bytes {
public:
    Bytes() = default;
    explicit Bytes(std::vector<std::byte> bytes)
        : owner_(std::make_shared<const std::vector<std::byte>>(std::move(bytes))), span_(*owner_) {}

    static Bytes copy_of(const void* data, size_t size) {
        const auto* first = static_cast<const std::byte*>(data);
        return Bytes({first, first + size});
    }

    /// Refers to bytes that stay somebody else's, and must outlive every use.
    static Bytes borrow(std::span<const std::byte> bytes) {
        Bytes borrowed;
        borrowed.span_ = bytes;
        return borrowed;
    }

    /// Returns a part of these bytes without copying. The range must lie inside them.
    Bytes slice(size_t offset, size_t size) const {
        Bytes part = *this;
        part.span_ = span_.subspan(offset, size);
        return part;
    }

    const std::byte* data() const { return span_.data(); }
    size_t size() const { return span_.size(); }
    std::span<const std::byte> span() const { return span_; }

private:
    std::shared_ptr<const std::vector<std::byte>> owner_;
    std::span<const std::byte> span_;
};

}  // namespace tp
