#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "plugin/headless/headless_context.hpp"

namespace tp::plugin {

/// The hidden GL context of TP_CONTEXT_OWN. It is current on a thread of its own for all its life, and calls are handed
/// to that thread. So the host's threads keep whatever context they have, through whichever window system.
class OwnContext {
public:
    /// Throws gl::Error if there is no such device.
    explicit OwnContext(const HeadlessOptions& options);
    OwnContext(const OwnContext&) = delete;
    OwnContext& operator=(const OwnContext&) = delete;
    ~OwnContext();

    const HeadlessContext& gl() const { return gl_.value(); }

    /// Runs `work` on the context's thread, waits for it, and throws what it threw. Callers take turns. It allocates
    /// nothing.
    template <typename Work>
    void run(Work work) {
        hand_over([](void* given) { (*static_cast<Work*>(given))(); }, &work);
    }

private:
    enum class Turn : uint8_t { Caller, Worker, Stop };

    void hand_over(void (*call)(void*), void* argument);
    void serve();
    void give(Turn turn);
    /// Waits until it is no longer that side's turn.
    void wait_out(Turn turn);
    void stop();

    std::optional<HeadlessContext> gl_;
    /// Held by the caller whose work is in progress.
    std::mutex callers_;
    void (*call_)(void*) = nullptr;
    void* argument_ = nullptr;
    std::exception_ptr failure_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<Turn> turn_ = Turn::Caller;
    std::thread thread_;
};

}  // namespace tp::plugin
