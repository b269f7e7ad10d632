#include "plugin/src/own_context.hpp"

#include <chrono>
#include <utility>

#include "runtime/gl/driver.hpp"

namespace tp::plugin {
namespace {

/// Most calls are shorter than the time that it takes to wake a thread, and they come several in a row. So each side
/// stays awake for this long before it sleeps.
constexpr std::chrono::microseconds kStayAwake{50};

}  // namespace

OwnContext::OwnContext(const HeadlessOptions& options) : thread_([this] { serve(); }) {
    try {
        run([&] { gl_.emplace(options); });
    } catch (const std::runtime_error& failure) {
        stop();
        throw gl::Error(failure.what());
    } catch (...) {
        stop();
        throw;
    }
}

OwnContext::~OwnContext() {
    stop();
}

void OwnContext::stop() {
    give(Turn::Stop);
    thread_.join();
}

void OwnContext::give(Turn turn) {
    {
        const std::lock_guard lock(mutex_);
        turn_ = turn;
    }
    changed_.notify_all();
}

void OwnContext::wait_out(Turn turn) {
    const auto has_passed = [&] { return turn_ != turn; };
    const auto deadline = std::chrono::steady_clock::now() + kStayAwake;
    while (std::chrono::steady_clock::now() < deadline) {
        if (has_passed()) return;
    }
    std::unique_lock lock(mutex_);
    changed_.wait(lock, has_passed);
}

void OwnContext::hand_over(void (*call)(void*), void* argument) {
    const std::lock_guard lock(callers_);
    call_ = call;
    argument_ = argument;
    give(Turn::Worker);
    wait_out(Turn::Worker);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void OwnContext::serve() {
    for (wait_out(Turn::Caller); turn_ != Turn::Stop; wait_out(Turn::Caller)) {
        try {
            call_(argument_);
        } catch (...) {
            failure_ = std::current_exception();
        }
        give(Turn::Caller);
    }
    gl_.reset();
}

}  // namespace tp::plugin
