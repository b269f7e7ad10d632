// Contexts that the plugin makes for itself.
#include <EGL/egl.h>

#include <algorithm>
#include <cctype>
#include <future>
#include <thread>

#include "plugin/headless/headless_context.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

tp_context_desc own_desc(const char* device = nullptr) {
    return {.size = sizeof(tp_context_desc), .flags = TP_CONTEXT_OWN, .device = device};
}

tp_error refusal(const tp_context_desc& desc) {
    tp_error error{};
    tp_context* context = nullptr;
    tp_context_create(&desc, &context, &error);
    CHECK(context == nullptr);
    return error;
}

struct Network {
    tensorpass::Instance instantiate(const tensorpass::Context& context) const {
        const Bytes bytes = asset::encode(model);
        return tensorpass::Instance(tensorpass::Model(context, bytes.data(), bytes.size()));
    }

    Model model = image_network({1, 3, 8, 8});
    std::vector<Array> inputs = random_inputs(model);
    std::vector<Array> expected = evaluate(model, inputs);
};

}  // namespace

TEST_CASE_FIXTURE(Network, "an own context runs a model, and leaves a thread with no context as it was") {
    const tensorpass::Context context(nullptr, TP_CONTEXT_OWN);
    tensorpass::Instance instance = instantiate(context);
    check_close(run(instance, model, inputs), expected);
    CHECK(eglGetCurrentContext() == EGL_NO_CONTEXT);
}

TEST_CASE_FIXTURE(Network, "an own context leaves the host's context current, and issues nothing in it") {
    Rig host;
    tensorpass::Instance lent = host.instantiate(model);
    EGLContext current = eglGetCurrentContext();
    const GLuint buffer = host.buffer(inputs[0].bytes.span());
    {
        const tensorpass::Context context(own_desc());
        tensorpass::Instance instance = instantiate(context);
        check_close(run(instance, model, inputs), expected);
        CHECK(eglGetCurrentContext() == current);
        // Its objects would have taken the next names.
        CHECK(host.buffer({}) == buffer + 1);
    }
    CHECK(eglGetCurrentContext() == current);
    check_close(run(lent, model, inputs), expected);
}

TEST_CASE("a hidden context hears of a reset of the GPU, and can still be shared") {
    const HeadlessContext context(HeadlessOptions{.hears_resets = true});
    const HeadlessContext second = HeadlessContext::sharing(context);
    second.make_current();
    constexpr GLenum kResetStrategy = 0x8256;
    constexpr GLint kLoseContextOnReset = 0x8252;
    GLint strategy = 0;
    reinterpret_cast<PFNGLGETINTEGERVPROC>(HeadlessContext::loader("glGetIntegerv"))(kResetStrategy, &strategy);
    CHECK(strategy == kLoseContextOnReset);
}

TEST_CASE_FIXTURE(Network, "threads share an own context, and any of them may destroy it") {
    auto context = std::make_unique<tensorpass::Context>(own_desc());
    const auto play = [&] {
        tensorpass::Instance instance = instantiate(*context);
        for (int frame = 0; frame < 20; ++frame) run(instance, model, inputs);
        return run(instance, model, inputs);
    };
    std::array players{std::async(std::launch::async, play), std::async(std::launch::async, play)};
    check_close(play(), expected);
    for (auto& player : players) check_close(player.get(), expected);
    std::async(std::launch::async, [&] { context.reset(); }).get();
}

TEST_CASE_FIXTURE(Network, "an own context makes its own second context, to prepare in the background") {
    tp_context_desc desc = own_desc();
    desc.prepare_mode = TP_PREPARE_SHARED_CONTEXT;
    desc.helper_threads = 1;
    tensorpass::Context context(desc);
    tensorpass::Instance instance = instantiate(context);
    write_inputs(instance, model, inputs);
    while (!instance.enqueue()) context.update();
    check_close(read_outputs(instance, model), expected);
}

TEST_CASE_FIXTURE(Network, "a failure in an own context is returned and logged on the caller's thread") {
    std::thread::id logged_on;
    tp_context_desc desc = own_desc();
    desc.user = &logged_on;
    desc.log = [](void* user, tp_log_level, const char*) {
        *static_cast<std::thread::id*>(user) = std::this_thread::get_id();
    };
    const tensorpass::Context context(desc);
    tensorpass::Instance instance = instantiate(context);
    CHECK(tp_instance_enqueue(instance.handle(), nullptr) == TP_ERROR_MISSING_INPUT);
    CHECK(logged_on == std::this_thread::get_id());
    check_close(run(instance, model, inputs), expected);
}

TEST_CASE("a device is chosen by a part of its name or by its number, and a wrong choice lists the devices") {
    const std::string first = tensorpass::Context(own_desc()).info().renderer;
    std::string part = first.substr(1, 6);
    std::ranges::transform(part, part.begin(), [](unsigned char letter) { return std::toupper(letter); });
    for (const char* device : {part.c_str(), "0", ""})
        CHECK(tensorpass::Context(own_desc(device)).info().renderer == first);
    for (const char* device : {"abacus %s", "9"}) {
        const tp_error error = refusal(own_desc(device));
        CHECK(error.status == TP_ERROR_DEVICE);
        CHECK(contains(error.message, fmt::format("matches '{}'. Device 0 is {}", device, first)));
    }
}

TEST_CASE("the fields of a lent context and of an own one do not mix") {
    tp_context_desc desc = own_desc("0");
    desc.gl_loader = HeadlessContext::loader;
    CHECK(contains(refusal(desc).message, "leave 'desc->gl_loader'"));
    desc.flags = 0;
    CHECK(contains(refusal(desc).message, "needs the flag TP_CONTEXT_OWN"));
}

}  // namespace tp::test
