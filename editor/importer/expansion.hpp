#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/model/error.hpp"

namespace tp::importer {

/// Limits how much data an import may create beyond the size of its files. Otherwise a small file could fill the memory
/// by describing something large, or by referring to one thing many times.
class Expansion {
public:
    static constexpr uint64_t kFreeBytes = uint64_t{256} << 20;
    static constexpr uint64_t kBytesPerFileByte = 4;

    /// Raises the limit. Call it once for each file that the model consists of.
    void add_file(uint64_t size) { left_ += kBytesPerFileByte * size; }

    /// Counts bytes against the limit, and throws if they exceed it. `what` starts the error message, as in "its
    /// functions".
    void spend(uint64_t bytes, std::string_view what) {
        if (bytes > left_) {
            fail(Fault::Unsupported,
                 "{} would make the model expand past the limit of {} MiB plus {} times the size of its files; export "
                 "it with that data written out",
                 what, kFreeBytes >> 20, kBytesPerFileByte);
        }
        left_ -= bytes;
    }

private:
    uint64_t left_ = kFreeBytes;
};

}  // namespace tp::importer
