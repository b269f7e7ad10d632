#include "plugin/headless/headless_context.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace tp {
namespace {

std::string current_renderer() {
    constexpr unsigned kRenderer = 0x1F01;
    const char* name = reinterpret_cast<const char* (*)(unsigned)>(headless::find_function("glGetString"))(kRenderer);
    return name != nullptr ? name : "";
}

bool is_wanted(const std::string& wanted, int number, const std::string& name) {
    if (wanted.size() == 1 && std::isdigit(static_cast<unsigned char>(wanted[0])) != 0)
        return wanted[0] - '0' == number;
    const auto alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    return wanted.empty() || std::search(name.begin(), name.end(), wanted.begin(), wanted.end(), alike) != name.end();
}

headless::Native create_best(void* device, bool es, bool hears_resets) {
    const headless::Native native = headless::create(device, es, hears_resets);
    return native.context == nullptr && hears_resets ? headless::create(device, es, false) : native;
}

}  // namespace

HeadlessContext::HeadlessContext(const HeadlessOptions& options) {
#ifndef _WIN32
    if (options.quiet) setenv("EGL_LOG_LEVEL", "fatal", 0);
#endif
    const std::vector<void*> devices = headless::devices();
    using Api = HeadlessOptions::Api;
    const std::string api = options.api == Api::Desktop ? "OpenGL 4.3"
                            : options.api == Api::Es    ? "OpenGL ES 3.1"
                                                        : "OpenGL 4.3 or OpenGL ES 3.1";
    std::string others;
    int number = 0;
    for (size_t i = 0; i < devices.size(); ++i) {
        native_ = create_best(devices[i], options.api == Api::Es, options.hears_resets);
        if (native_.context == nullptr && options.api == Api::Either)
            native_ = create_best(devices[i], true, options.hears_resets);
        if (native_.context == nullptr) continue;
        const std::string name = headless::make_current(native_) ? current_renderer() : "";
        // The last is the platform's default, which is usually one of the others again.
        const bool is_new = !name.empty() && (i + 1 < devices.size() || others.find(name) == std::string::npos);
        if (is_new && is_wanted(options.device, number, name)) return;
        if (is_new) others += (others.empty() ? "" : "; ") + std::to_string(number++) + " is " + name;
        release();
        headless::destroy(native_);
    }
    if (!others.empty())
        throw std::runtime_error("No device with " + api + " matches '" + options.device + "'. Device " + others + ".");
    throw std::runtime_error(api + " is not available: " +
                             (devices.empty() ? "no driver was found. " : "no driver offers such a context. ") +
                             headless::remedy(options.api == Api::Es));
}

HeadlessContext HeadlessContext::sharing(const HeadlessContext& other) {
    const headless::Native native = headless::create_sharing(other.native_);
    if (native.context == nullptr)
        throw std::runtime_error("The driver refused a second, shared OpenGL context. Update the graphics driver.");
    return HeadlessContext(native);
}

HeadlessContext::~HeadlessContext() {
    release();
    headless::destroy(native_);
}

void HeadlessContext::make_current() const {
    if (!headless::make_current(native_))
        throw std::runtime_error("The OpenGL context cannot be made current. Release it on its last thread first.");
}

void HeadlessContext::release() const {
    headless::release(native_);
}

bool HeadlessContext::bind_sharing(bool current) const noexcept {
    thread_local headless::Native given;
    if (given.context != nullptr) {
        headless::release(given);
        headless::destroy(std::exchange(given, {}));
    }
    if (!current) return true;
    given = headless::create_sharing(native_);
    if (given.context != nullptr && !headless::make_current(given)) headless::destroy(std::exchange(given, {}));
    return given.context != nullptr;
}

void (*HeadlessContext::loader(const char* name))() {
    return headless::find_function(name);
}

}  // namespace tp
