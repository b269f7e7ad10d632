// Threads that compile programs beside the GL thread.
#include <atomic>

#include <thread>
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

struct HelpedHost : Host {
    HelpedHost(tp_prepare_mode mode, bool has_contexts) : grants(has_contexts) {
        context = tensorpass::Context({.size = sizeof(tp_context_desc),
                                       .gl_loader = GlMonitor::loader,
                                       .user = this,
                                       .prepare_mode = mode,
                                       .bind_shared_context = bind,
                                       .helper_threads = 2});
    }
    ~HelpedHost() {  // NOLINT(bugprone-exception-escape): a failure here should end the test program.
        context = tensorpass::Context(GlMonitor::loader);
        CHECK(bound == 0);
    }

    static int bind(void* user, int current) {
        HelpedHost& self = *static_cast<HelpedHost*>(user);
        if (!self.grants) return 0;
        thread_local const HeadlessContext own = HeadlessContext::sharing(self.headless);
        current != 0 ? own.make_current() : own.release();
        self.bound += current != 0 ? 1 : -1;
        return 1;
    }

    bool grants;
    std::atomic<int> bound = 0;
};

}  // namespace

TEST_CASE("helpers share the programs with the GL thread, and each is compiled once") {
    const Model model = image_network({1, 3, 8, 8});
    const std::vector<Array> inputs = random_inputs(model);
    for (const bool has_contexts : {true, false}) {
        HelpedHost host(TP_PREPARE_BLOCKING, has_contexts);
        tensorpass::Instance instance = host.instantiate(model);
        check_close(run(instance, model, inputs), evaluate(model, inputs));
        const uint32_t programs = instance.status().programs_needed;
        CHECK(host.context.info().programs_compiled == programs);
        if (!has_contexts) CHECK(host.monitor.counts.links == programs);
    }
}

TEST_CASE("helpers work while the GL thread does not, and an instance may go while they do") {
    HelpedHost host(TP_PREPARE_BLOCKING, true);
    const Model model = image_network({1, 3, 9, 9});
    tensorpass::Instance instance = host.instantiate(model);
    instance.tensor("y");
    // They leave only the first program.
    while (host.context.info().programs_compiled + 1 < instance.status().programs_needed) std::this_thread::yield();
    instance.prepare();
    CHECK(host.monitor.counts.links == 1);
    host.instantiate(image_network({1, 3, 10, 10})).tensor("y");
}

TEST_CASE("helpers need the callback, and are limited in number") {
    const Host host;
    tp_context_desc desc{.size = sizeof(tp_context_desc), .gl_loader = GlMonitor::loader, .helper_threads = 1};
    check_fails(TP_ERROR_INVALID_ARGUMENT, "bind_shared_context", [&] { tensorpass::Context{desc}; });
    desc.helper_threads = 65;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "the limit of 64", [&] { tensorpass::Context{desc}; });
}

}  // namespace tp::test
