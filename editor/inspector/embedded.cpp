#include <atomic>

#include "include/tensorpass_inspector.hpp"
#include "inspector.hpp"

namespace tensorpass {
namespace {

tp::inspector::GlLoader adapted(void* (*gl_loader)(const char*)) {
    static std::atomic<void* (*)(const char*)> latest;
    latest = gl_loader;
    return [](const char* name) { return reinterpret_cast<tp_gl_function>(latest.load()(name)); };
}

}  // namespace

struct Inspector::Panels : tp::inspector::Inspector {
    using Inspector::Inspector;
};

Inspector::Inspector(tp_instance instance, tp_gl_function (*gl_loader)(const char*), float budget_ms)
    : panels_(std::make_unique<Panels>(instance, tp::inspector::Host{.gl_loader = gl_loader, .budget_ms = budget_ms})) {
}

Inspector::Inspector(tp_instance instance, void* (*gl_loader)(const char*), float budget_ms)
    : Inspector(instance, adapted(gl_loader), budget_ms) {}

Inspector::~Inspector() = default;

void Inspector::set_loudspeaker(std::function<void(const float*, size_t, int)> play) {
    const bool exists = static_cast<bool>(play);
    const auto output = [play = std::move(play)](std::span<const float> samples, int rate) {
        play(samples.data(), samples.size(), rate);
    };
    panels_->host().results.player = exists ? std::make_shared<tp::inspector::Player>(output) : nullptr;
}

void Inspector::draw() {
    panels_->draw();
}

}  // namespace tensorpass
