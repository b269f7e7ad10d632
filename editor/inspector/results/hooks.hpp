#pragma once

#include <chrono>
#include <functional>

#include "overlay.hpp"

// What a program may add to the views of results. The inspector works without any of it.
namespace tp::inspector {

/// Plays one sound at a time, and knows how far it has got.
class Player {
public:
    /// Replaces the sound that is playing with these samples, or with silence if there are none. It may throw.
    using Output = std::function<void(std::span<const float> samples, int rate)>;

    explicit Player(Output output) : output_(std::move(output)) {}

    /// Plays from `start`, in seconds, on behalf of `owner`. If the output fails, time still runs, and `problem` says
    /// why nothing is heard.
    void play(const void* owner, std::span<const float> samples, int rate, double start);
    void stop();

    bool playing() const { return position(owner_).has_value(); }
    /// Returns the time that this owner's sound has reached, or nothing if it is not playing.
    std::optional<double> position(const void* owner) const;

    std::string problem;

private:
    Output output_;
    const void* owner_ = nullptr;
    std::chrono::steady_clock::time_point started_;
    double start_ = 0;
    double end_ = 0;
};

struct ResultHooks {
    /// These three keep the views and labels, in place of the inspector's own copy of the model's metadata. `view`
    /// gives a view's text, or "" if it is to be guessed.
    std::function<std::string(const std::string& tensor)> view;
    std::function<void(const std::string& tensor, const std::optional<View>&)> keep_view;
    std::function<std::span<const std::string>(const std::string& output)> labels;
    /// Asks the user for a file of class names.
    std::function<void(const std::string& output)> open_labels;
    /// Returns the picture that an input was made from, or null.
    std::function<std::shared_ptr<const Backdrop>(const std::string& input)> backdrop;
    std::function<void(const std::string& name, const Result&, const Backdrop&)> save_overlay;
    std::shared_ptr<Player> player;
};

}  // namespace tp::inspector
