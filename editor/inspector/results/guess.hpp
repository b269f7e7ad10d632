#pragma once

#include "ports.hpp"
#include "view.hpp"

namespace tp::inspector {

struct Guess {
    View view;
    /// What the guess rests on. Values change from run to run, so one that is being watched should give way only to a
    /// guess with as much evidence.
    enum class Evidence { None, Form, Values } evidence = Evidence::None;
};

/// Guesses what an output means from its name, shape, labels and values, and from the other ports.
Guess guess_view(const Port& output, const Ports& ports);

/// An input is seen as a plain tensor, unless it is a sound or a spectrogram.
Guess guess_input_view(const Port& input, const Ports& ports);

/// Returns the best first settings for a kind of view that the user has chosen.
View suggest_view(View::Kind kind, const Port& port, const Ports& ports);

}  // namespace tp::inspector
