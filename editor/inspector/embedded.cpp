#include "include/tensorpass_inspector.hpp"
#include "inspector.hpp"

namespace tensorpass {

struct Inspector::Panels : tp::inspector::Inspector {
    using Inspector::Inspector;
};

Inspector::Inspector(tp_instance instance, tp_gl_function (*gl_loader)(const char*), float budget_ms)
    : panels_(std::make_unique<Panels>(instance, tp::inspector::Host{.gl_loader = gl_loader, .budget_ms = budget_ms})) {
}

Inspector::~Inspector() = default;

void Inspector::draw() {
    panels_->draw();
}

}  // namespace tensorpass
