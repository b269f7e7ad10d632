#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/support/host.hpp"

// A host that lets the plugin prepare in the background, and plays frames meanwhile.
namespace tp::test {

inline constexpr std::array kBackgroundModes{TP_PREPARE_INCREMENTAL, TP_PREPARE_SHARED_CONTEXT};
inline constexpr std::array kAllModes{TP_PREPARE_BLOCKING, TP_PREPARE_INCREMENTAL, TP_PREPARE_SHARED_CONTEXT};

struct PreparingHost : Host {
    explicit PreparingHost(tp_prepare_mode how) : mode(how) {
        context = tensorpass::Context({.size = sizeof(tp_context_desc),
                                       .gl_loader = GlMonitor::loader,
                                       .log = note,
                                       .user = this,
                                       .prepare_mode = mode,
                                       .bind_shared_context = bind});
    }
    ~PreparingHost() {  // NOLINT(bugprone-exception-escape): a failure here should end the test program.
        context = tensorpass::Context(GlMonitor::loader);
        CHECK(bound == 0);
    }

    static void note(void* self, tp_log_level level, const char*) {
        if (level == TP_LOG_ERROR) ++static_cast<PreparingHost*>(self)->errors;
    }

    static int bind(void* user, int current) {
        PreparingHost& self = *static_cast<PreparingHost*>(user);
        current != 0 ? self.second.make_current() : self.second.release();
        self.bound = current;
        return 1;
    }

    /// Plays frames until `done`, and checks that each keeps the promises of the prepare mode. `frame` must neither
    /// compile nor wait.
    void play_until(const std::function<bool()>& done, const std::function<void()>& frame) {
        // The deadline is only there to end a test that has hung.
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
        while (!done()) {
            if (std::chrono::steady_clock::now() > deadline) FAIL("it never gets ready");
            monitor.counts = {};
            context.update();
            const GlMonitor::Counts& counts = monitor.counts;
            const int64_t allowed = mode == TP_PREPARE_INCREMENTAL ? 1 : 0;
            if (counts.links > allowed || counts.first_uses > allowed || counts.waits > 0) {
                FAIL("an update made ", counts.links, " links, ", counts.first_uses, " first uses and ", counts.waits,
                     " waits");
            }
            monitor.counts = {};
            frame();
            if (counts.compiles() > 0) FAIL("a frame compiled outside the update");
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

    /// Plays frames until the instance is prepared. In the blocking mode there is nothing to wait for, since the next
    /// run prepares it.
    void settle(
        tensorpass::Instance& instance, const std::function<void()>& frame = [] {}) {
        if (mode != TP_PREPARE_BLOCKING) play_until([&] { return instance.status().outdated == 0; }, frame);
    }

    tp_prepare_mode mode;
    HeadlessContext second = HeadlessContext::sharing(headless);
    std::atomic<int> bound = 0;
    std::atomic<int> errors = 0;
};

}  // namespace tp::test
