#pragma once

#include <functional>
#include <span>

#include "tests/faults/faulty_driver.hpp"
#include "tests/support/host.hpp"

// Short games that between them make every kind of GL object that the plugin has, and check their results.
namespace tp::test {

/// Does one step of a game, however many attempts that takes.
using Attempt = std::function<void(const std::function<void()>& step)>;

struct Game {
    const char* name;
    /// Makes a context, plays, and destroys it.
    void (*play)(FaultyDriver& driver, tp_prepare_mode mode, const Attempt& attempt);
};

std::span<const Game> games();

}  // namespace tp::test
