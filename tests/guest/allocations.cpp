#include "tests/guest/allocations.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

std::atomic<bool> counting;
std::atomic<int64_t> counted;

[[gnu::noinline]] bool called_by_plugin() {
    constexpr int kOwnFrames = 2;
    std::array<void*, 12> frames{};
    const int depth = backtrace(frames.data(), frames.size());
    for (int i = kOwnFrames; i < depth; ++i) {
        // dladdr() would also search for a symbol, which is slow.
        dl_find_object place{};
        if (_dl_find_object(frames[i], &place) != 0) return false;
        const auto is = [&](const char* library) {
            return std::strstr(place.dlfo_link_map->l_name, library) != nullptr;
        };
        if (!is("/libstdc++") && !is("/libfmt")) return is("/libtensorpass");
    }
    return false;
}

}  // namespace

// The forms for arrays and without exceptions call these.
void* operator new(size_t size) {
    if (counting && called_by_plugin()) ++counted;
    if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, size_t) noexcept {
    std::free(memory);
}

int64_t tp::test::plugin_allocations(const std::function<void()>& action) {
    counted = 0;
    counting = true;
    action();
    counting = false;
    return counted;
}
