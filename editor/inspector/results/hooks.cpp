#include "hooks.hpp"

#include <algorithm>
#include <utility>

namespace tp::inspector {

void Player::play(const void* owner, std::span<const float> samples, int rate, double start) {
    const size_t first = std::min(static_cast<size_t>(start * rate), samples.size());
    // A model that has gone wrong must not deafen anyone.
    std::vector<float> rest(samples.begin() + static_cast<ptrdiff_t>(first), samples.end());
    for (float& sample : rest) sample = std::isfinite(sample) ? std::clamp(sample, -1.0F, 1.0F) : 0;
    try {
        problem.clear();
        output_(rest, rate);
    } catch (const std::exception& error) {
        problem = error.what();
    }
    owner_ = owner;
    started_ = std::chrono::steady_clock::now();
    start_ = start;
    end_ = static_cast<double>(samples.size()) / rate;
}

void Player::stop() {
    if (std::exchange(owner_, nullptr) != nullptr && problem.empty()) output_({}, 0);
}

std::optional<double> Player::position(const void* owner) const {
    const double now = start_ + std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
    return owner != nullptr && owner == owner_ && now < end_ ? std::optional(now) : std::nullopt;
}

}  // namespace tp::inspector
