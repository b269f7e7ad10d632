#include "size_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

namespace tp::inspector {
namespace {

/// Strides and patch sizes, for a first guess.
constexpr std::array kUsualSteps{2, 4, 8, 16, 32, 64, 128, 256, 3, 5, 7, 14, 28, 10, 12, 24, 48, 160};
/// Sizes that a model may need, although it declares them free.
constexpr std::array kUsualSizes{1,   2,   4,   8,   16,  28,  32,  48,  64,  96,  112, 128, 160, 192,  224, 227,
                                 256, 288, 299, 320, 384, 416, 448, 480, 512, 518, 576, 640, 768, 1024, 2048};
constexpr int64_t kFarthestNudge = 32;
/// The steps that a rule may have. The size at fault may also have any other up to kFinestSteps.
constexpr int64_t kLongestStep = 256;
constexpr int64_t kFinestSteps = 64;
/// A rule has no upper end if it holds at this many times the sizes that were sampled.
constexpr int64_t kFarthestFactor = 4;
/// A rule must hold after each of these numbers of steps. Rounding makes runs of neighbouring sizes fit, so the first
/// few alone would prove little.
constexpr std::array kSampledSteps{1, 2, 3, 5, 8, 13, 22, 35, 0};

/// The sizes `offset + k * step`, from `least` to `most`. Either of those is 0 if it was not met.
struct Rule {
    int64_t step = 1;
    int64_t offset = 0;
    int64_t least = 0;
    int64_t most = 0;

    int64_t up(int64_t size) const { return std::max(size + ((offset - size) % step + step) % step, least); }
    int64_t down(int64_t size) const {
        const int64_t below = up(size) == size ? size : up(size) - step;
        return below >= std::max<int64_t>(least, 1) ? below : up(size);
    }
    std::string text() const {
        const std::string low = std::to_string(least);
        const std::string high = std::to_string(most);
        const std::string range = least > 0 && most > 0 ? low + " to " + high
                                  : least > 0           ? "at least " + low
                                  : most > 0            ? "at most " + high
                                                        : "";
        if (step == 1) return least > 0 ? range : "";
        return (offset > 0 ? std::to_string(offset) + " more than " : "") + "multiples of " + std::to_string(step) +
               (range.empty() ? "" : " (" + range + ")");
    }
};

std::string listed(const std::vector<std::string>& words, const char* last) {
    std::string text;
    for (size_t i = 0; i < words.size(); ++i) text += (i == 0 ? "" : i + 1 < words.size() ? ", " : last) + words[i];
    return text;
}

class Search {
public:
    Search(const std::vector<FreeSize>& sizes, const std::function<bool(const Extents&)>& fits)
        : sizes_(sizes), try_(fits) {
        for (const FreeSize& size : sizes) given_.push_back(size.value);
        known_[given_] = false;
    }

    FittingSizes run(const Extents& hints) {
        if (!find_anchor(hints)) return {};
        for (size_t i = 0; i < given_.size(); ++i) accept(with(anchor_, i, given_[i]));

        Extents below = anchor_;
        Extents above = anchor_;
        std::vector<std::pair<std::string, std::vector<std::string>>> clauses;
        for (size_t i = 0; i < given_.size(); ++i) {
            const bool changed = anchor_[i] != given_[i];
            const std::optional<Rule> rule = changed || given_[i] > 1 ? find_rule(i) : std::nullopt;
            if (rule) below[i] = rule->down(given_[i]);
            if (rule) above[i] = rule->up(given_[i]);
            const std::string text = rule ? rule->text() : changed ? std::to_string(anchor_[i]) : "";
            if (text.empty()) continue;
            if (clauses.empty() || clauses.back().first != text) clauses.emplace_back().first = text;
            clauses.back().second.push_back(sizes_[i].name);
        }
        std::vector<std::string> parts;
        parts.reserve(clauses.size());
        for (const auto& [text, names] : clauses) parts.push_back(text + " for " + listed(names, " and "));
        FittingSizes found{parts.empty() ? "" : "The model takes " + listed(parts, ", and ") + "."};
        if (fits(below)) found.offers.push_back(below);
        if (above != below && fits(above)) found.offers.push_back(above);
        if (found.offers.empty()) found.offers.push_back(anchor_);
        return found;
    }

private:
    static Extents with(Extents values, size_t index, int64_t value) {
        values[index] = value;
        return values;
    }

    bool fits(const Extents& values) {
        const auto [entry, is_new] = known_.try_emplace(values);
        if (is_new) entry->second = try_(values);
        return entry->second;
    }

    /// Makes these values the anchor, if they fit.
    bool accept(const Extents& values) {
        if (!fits(values)) return false;
        anchor_ = values;
        return true;
    }

    /// Tries a change to every size but those of 0 and 1, which are usually a batch or an empty cache.
    template <typename Change>
    bool change_all(Change change) {
        Extents values = given_;
        for (int64_t& value : values) value = value > 1 ? std::max<int64_t>(change(value), 1) : value;
        return accept(values);
    }

    /// Tries a change to each size alone, from the last.
    template <typename Change>
    bool change_one(Change change) {
        for (size_t i = given_.size(); i-- > 0;) {
            if (change(given_[i]) > 0 && accept(with(given_, i, change(given_[i])))) return true;
        }
        return false;
    }

    bool try_value(int64_t value) {
        const auto change = [&](int64_t) { return value; };
        return change_one(change) || change_all(change);
    }

    /// Looks for any values that fit, and tries the likeliest first.
    bool find_anchor(const Extents& hints) {
        for (const int64_t offset : {0, 1}) {
            for (const int64_t step : kUsualSteps) {
                if (change_all([&](int64_t value) { return Rule{step, offset}.up(value); })) return true;
            }
        }
        Extents values = hints;
        values.insert(values.end(), given_.begin(), given_.end());
        // A mask is as long as the cache and the new tokens together.
        for (size_t i = 0; i < given_.size(); ++i) {
            for (size_t j = 0; j < i; ++j) values.push_back(given_[i] + given_[j]);
        }
        for (const int64_t value : values) {
            if (value > 1 && try_value(value)) return true;
        }
        for (int64_t nudge = 1; nudge <= kFarthestNudge; ++nudge) {
            for (const int64_t change : {nudge, -nudge}) {
                if (change_one([&](int64_t value) { return value + change; })) return true;
            }
        }
        values.assign(kUsualSizes.begin(), kUsualSizes.end());
        const int64_t largest = *std::max_element(given_.begin(), given_.end());
        std::stable_sort(values.begin(), values.end(),
                         [&](int64_t a, int64_t b) { return std::abs(a - largest) < std::abs(b - largest); });
        return std::any_of(values.begin(), values.end(), [&](int64_t value) { return try_value(value); });
    }

    /// Finds the shortest step at which one size keeps fitting, while the others stay at the anchor.
    std::optional<Rule> find_rule(size_t index) {
        const auto takes = [&](int64_t value) { return fits(with(anchor_, index, value)); };
        const bool changed = anchor_[index] != given_[index];
        for (int64_t step = 1; step <= kLongestStep; ++step) {
            const bool usual = step == 1 || std::count(kUsualSteps.begin(), kUsualSteps.end(), step) > 0;
            if (!usual && !(changed && step <= kFinestSteps)) continue;
            // Finds the last size that fits, on the way from one that does to one that does not.
            const auto edge = [&](int64_t good, int64_t bad) {
                while (std::abs(bad - good) > step) {
                    const int64_t middle = good + (bad - good) / step / 2 * step;
                    (takes(middle) ? good : bad) = middle;
                }
                return good;
            };
            for (const int64_t offset : {int64_t{0}, anchor_[index] % step}) {
                Rule rule{step, offset};
                const int64_t start = rule.up(anchor_[index]);
                if (!std::all_of(kSampledSteps.begin(), kSampledSteps.end(),
                                 [&](int steps) { return takes(start + steps * step); }))
                    continue;
                const int64_t nearest = rule.up(given_[index]);
                if (nearest > start && !takes(nearest)) return std::nullopt;
                const int64_t sampled = start + *std::max_element(kSampledSteps.begin(), kSampledSteps.end()) * step;
                if (const int64_t distant = rule.up(sampled * kFarthestFactor); !takes(distant))
                    rule.most = edge(sampled, distant);
                if (!takes(nearest)) rule.least = edge(start, nearest);
                return rule;
            }
        }
        return std::nullopt;
    }

    const std::vector<FreeSize>& sizes_;
    const std::function<bool(const Extents&)>& try_;
    std::map<Extents, bool> known_;
    Extents given_;
    /// Values that are known to fit.
    Extents anchor_;
};

}  // namespace

FittingSizes find_sizes(const std::vector<FreeSize>& sizes, const Extents& hints,
                        const std::function<bool(const Extents&)>& fits) {
    return sizes.empty() ? FittingSizes() : Search(sizes, fits).run(hints);
}

}  // namespace tp::inspector
