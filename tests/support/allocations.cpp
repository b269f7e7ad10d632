#include "tests/support/allocations.hpp"

#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <span>
#include <unordered_set>
#include <utility>

namespace {

std::atomic<bool> counting;
std::atomic<int64_t> counted;
std::atomic<int64_t> blocks;
std::atomic<int64_t> successes_left = -1;

std::mutex mutex;
std::unordered_set<void*> live;
/// Stops the recursion when the set of live blocks itself allocates.
thread_local bool in_set = false;

template <typename Change>
void change_live(Change change) {
    if (std::exchange(in_set, true)) return;
    const std::lock_guard lock(mutex);
    change();
    in_set = false;
}

/// Returns the path of the library that holds an address, or "". dladdr() would also search for a symbol, which is
/// slow.
const char* library_at(void* address) {
    struct Search {
        uintptr_t address;
        const char* path;
    } search{reinterpret_cast<uintptr_t>(address), ""};
    const auto visit = [](dl_phdr_info* library, size_t, void* data) {
        Search& wanted = *static_cast<Search*>(data);
        for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
            if (segment.p_type != PT_LOAD || wanted.address - library->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
                continue;
            wanted.path = library->dlpi_name;
            return 1;
        }
        return 0;
    };
    dl_iterate_phdr(visit, &search);
    return search.path;
}

/// `caller` is the address to which operator new returns. How many stack frames come before it depends on the
/// sanitizer.
bool called_by_plugin(void* caller) {
    std::array<void*, 12> frames{};
    const int depth = backtrace(frames.data(), frames.size());
    for (auto i = std::ranges::find(frames, caller) - frames.begin(); i < depth; ++i) {
        const char* path = library_at(frames[i]);
        const auto is = [&](const char* library) { return std::strstr(path, library) != nullptr; };
        if (!is("/libstdc++") && !is("/libfmt") && !is("san.so")) return is("/libtensorpass");
    }
    return false;
}

}  // namespace

[[gnu::noinline]] void* operator new(size_t size) {
    const bool ours = counting && !in_set && called_by_plugin(__builtin_return_address(0));
    if (ours && successes_left >= 0) {
        if (successes_left-- == 0) throw std::bad_alloc();
    }
    void* memory = std::malloc(size == 0 ? 1 : size);
    if (memory == nullptr) throw std::bad_alloc();
    ++blocks;
    if (ours) {
        ++counted;
        change_live([&] { live.insert(memory); });
    }
    return memory;
}

void operator delete(void* memory) noexcept {
    if (counting) change_live([&] { live.erase(memory); });
    if (memory != nullptr) --blocks;
    std::free(memory);
}

void operator delete(void* memory, size_t) noexcept {
    operator delete(memory);
}

// This form is replaced too, because a sanitizer's own version would not match the operator delete here. The array
// forms need no replacing, since they are used in pairs.
void* operator new(size_t size, const std::nothrow_t&) noexcept {
    ++blocks;
    return std::malloc(size == 0 ? 1 : size);
}

tp::test::Allocations tp::test::plugin_allocations(const std::function<void()>& action) {
    counted = 0;
    change_live([] { live.clear(); });
    counting = true;
    action();
    counting = false;
    Allocations result{counted};
    change_live([&] { result.live = std::ssize(live); });
    return result;
}

int64_t tp::test::live_blocks() {
    return blocks;
}

void tp::test::fail_allocation_after(int64_t successes) {
    successes_left = successes;
}
