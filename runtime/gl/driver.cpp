#include "runtime/gl/driver.hpp"

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {

ContextLost::ContextLost()
    : Error("the OpenGL context was lost; destroy this Tensorpass context, and make another in a new OpenGL context") {}

Driver::Driver(Loader loader, bool minimal) : api_(std::make_unique<Api>(loader, minimal)) {}

Driver::~Driver() = default;

const DriverInfo& Driver::info() const {
    return *api_;
}

void Driver::require_context() const {
    api_->require_context();
}

bool Driver::reports_resets() const {
    return api_->reports_resets();
}

bool Driver::is_lost() const {
    return api_->lost;
}

void Driver::mark_lost() const {
    api_->lost = true;
}

}  // namespace tp::gl
