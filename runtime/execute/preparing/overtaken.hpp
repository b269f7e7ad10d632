#pragma once

#include "runtime/execute/bindings/ports.hpp"
#include "runtime/execute/preparing/executable.hpp"

namespace tp::execute {

/// A request for a plan that the host has overtaken, by changing a size, a binding or a value before the plan was
/// ready. It is prepared to the end all the same: otherwise a host that changes something in every frame would never
/// get a plan at all.
struct Overtaken {
    /// The ports as they were. The host's objects in them may have been deleted since.
    Ports ports;
    /// The host asked for a run with these ports, and has had none with newer ones.
    bool awaited = false;
    /// This is set while the worker thread plans.
    std::shared_ptr<Preparation> preparation;
    /// This is set once there is a plan.
    std::shared_ptr<Executable> executable;
};

}  // namespace tp::execute
