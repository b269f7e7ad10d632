#include <algorithm>
#include <cmath>
#include <numeric>

#include "../probes/kept_run.hpp"
#include "../probes/operands.hpp"
#include "workspace.hpp"

namespace tp::inspector {
namespace {

using SharedReading = std::shared_ptr<const Reading>;

/// Every tensor is kept only up to this many bytes, since there are then two runs of them in host memory.
constexpr int64_t kMostBytes = int64_t{1} << 30;
/// A tensor with no more elements than this is easier to read as numbers.
constexpr int64_t kFewElements = 64;
constexpr size_t kMostElements = 1000;

SharedReading reading_of(Extents shape, const std::shared_ptr<std::vector<float>>& reals) {
    return std::make_shared<Reading>(Values{TP_FLOAT32, std::move(shape), reals->data(), reals});
}

/// How far two elements are apart. It is infinite if only one is finite, or they are special in different ways.
double distance(double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
    return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : INFINITY;
}

/// One tensor in the kept run, A, and in the present one, B.
struct Pair {
    int tensor = 0;
    SharedReading a;
    SharedReading b;
    /// What `b` was converted from.
    SharedReading stored;
    double largest = 0;
    /// The root mean square of the differences, as a share of that of A.
    double relative = 0;

    bool comparable() const { return b && a->values.shape == b->values.shape; }

    void measure() {
        double errors = 0;
        double squares = 0;
        largest = 0;
        for (int64_t i = 0, count = comparable() ? a->values.count() : 0; i < count; ++i) {
            const double value = a->values.at(i);
            const double error = distance(value, b->values.at(i));
            largest = std::max(largest, error);
            errors += error * error;
            squares += std::isfinite(value) ? value * value : 0;
        }
        relative = errors > 0 ? std::sqrt(errors / squares) : 0;
    }
};

/// Shows a kept run beside the present one, which may have other inputs, another precision or another model.
class ComparePanel : public Panel {
public:
    explicit ComparePanel(Workspace& workspace)
        : Panel(workspace),
          pictures_{Picture(workspace.host.gl_loader), Picture(workspace.host.gl_loader),
                    Picture(workspace.host.gl_loader)} {}

    void update() override {
        if (!keeping_) return;
        Probe& probe = workspace_.probe;
        std::vector<std::pair<int, Probe::Answer>> answers;
        for (const int tensor : tensors(every_)) answers.emplace_back(tensor, probe.read(tensor));
        if (probe.busy()) return;
        keeping_ = false;
        KeptRun run{title(), cost()};
        for (const auto& [tensor, answer] : answers) {
            if (answer.reading) run.tensors[catalogue_.tensors[tensor].name] = real(tensor, answer.reading);
        }
        const std::string precision = std::exchange(next_precision_, {});
        if (run.tensors.empty()) return;
        *workspace_.host.kept = std::move(run);
        pairs_.clear();
        if (!precision.empty()) workspace_.host.set_precision(precision);
    }

    bool busy() const override { return keeping_; }

    void draw() override {
        if (!workspace_.require_plan()) return;
        draw_controls();
        ImGui::Separator();
        const KeptRun& kept = *workspace_.host.kept;
        if (keeping_) return ui::placeholder(workspace_.probe.activity());
        if (kept.tensors.empty()) {
            return ui::placeholder(
                "Keep this run as A. Then change an input, run again, or open another model or precision. That run "
                "appears beside it as B.");
        }
        if (ui::begin_properties("sides", 1)) {
            ui::property("A", kept.title + ": " + kept.cost);
            ui::property("B", title() + ": " + cost());
            ImGui::EndTable();
        }
        follow(kept);
        if (pairs_.empty()) return ui::placeholder("This model has no tensor with the name of one that was kept.");
        draw_pairs();
        draw_values(pairs_[shown_]);
    }

private:
    std::string title() const { return workspace_.host.title.empty() ? "This model" : workspace_.host.title; }

    std::string cost() const {
        const PlanFacts& plan = workspace_.probe.plan();
        int64_t weights = 0;
        for (const tp_tensor_view& tensor : catalogue_.tensors) weights += static_cast<int64_t>(tensor.bytes);
        return plural(std::ssize(plan.passes), "pass", "passes") + ", " +
               (plan.total_ms >= 0 ? time_text(plan.total_ms) + ", " : "") + size_text(weights) + " of weights";
    }

    /// Returns the outputs and the inputs, and perhaps the results of the main graph's operators.
    std::vector<int> tensors(bool every) const {
        const tp_graph_view& main = catalogue_.main();
        std::vector<int> all(main.outputs.data, main.outputs.data + main.outputs.count);
        all.insert(all.end(), main.inputs.data, main.inputs.data + main.inputs.count);
        for (int op = 0; every && op < static_cast<int>(main.operator_count); ++op) {
            for (const int output : items(catalogue_.operators[op].outputs)) {
                if (!is_hidden(catalogue_, op) && workspace_.probe.may_have_values(output)) all.push_back(output);
            }
        }
        std::set<int> seen;
        std::erase_if(all, [&](int tensor) {
            return catalogue_.tensors[tensor].kind == TP_KIND_INITIALIZER || !seen.insert(tensor).second;
        });
        return all;
    }

    int64_t bytes_of_every_tensor() const {
        int64_t bytes = 0;
        for (const int tensor : tensors(true))
            bytes += std::clamp<int64_t>(catalogue_.bytes(tensor), 0, kMostBytes + 1);
        return bytes;
    }

    SharedReading real(int tensor, const SharedReading& stored) const {
        if (!catalogue_.tensors[tensor].has_levels) return stored;
        const auto reals = std::make_shared<std::vector<float>>(stored->values.count());
        const tp_array levels = stored->values.array();
        const tp_status status = tp_inspect_real_values(catalogue_.view.get(), tensor, &levels, reals->data(), nullptr);
        return status == TP_OK ? reading_of(stored->values.shape, reals) : stored;
    }

    void draw_controls() {
        const Host& host = workspace_.host;
        const bool too_large = every_ && bytes_of_every_tensor() > kMostBytes;
        const bool can_keep = !keeping_ && !too_large;
        if (ui::primary_button("Keep as A", "Copy this run's inputs and outputs", can_keep)) keeping_ = true;
        if (host.set_precision && !host.precisions.empty()) {
            std::vector<std::string> choices{"Keep, and open as…"};
            choices.insert(choices.end(), host.precisions.begin(), host.precisions.end());
            ui::flow(ui::em(12));
            if (int chosen = 0; ui::combo("other precision", chosen, choices, ui::em(12)) && can_keep) {
                next_precision_ = choices[chosen];
                keeping_ = true;
            }
        }
        ui::flow(ui::button_width("Every tensor"));
        if (ui::toggle("Every tensor", every_, "Keep the intermediates too, to see where a difference begins") &&
            !keeping_)
            every_ = !every_;
        if (too_large) {
            ui::paragraph("The tensors come to more than " + size_text(kMostBytes) +
                              ". Give the model smaller inputs, or keep only its inputs and outputs.",
                          ui::kBad);
        }
    }

    /// Brings B's side of each pair up to date.
    void follow(const KeptRun& kept) {
        if (std::exchange(revision_, catalogue_.revision) != catalogue_.revision) pairs_.clear();
        for (const int tensor : pairs_.empty() ? tensors(true) : std::vector<int>()) {
            const auto found = kept.tensors.find(std::string_view(catalogue_.tensors[tensor].name));
            if (found != kept.tensors.end()) pairs_.push_back({tensor, found->second});
        }
        if (shown_ >= std::ssize(pairs_)) shown_ = 0;
        for (Pair& pair : pairs_) {
            const SharedReading stored = workspace_.probe.read(pair.tensor).reading;
            if (std::exchange(pair.stored, stored) == stored) continue;
            pair.b = stored ? real(pair.tensor, stored) : nullptr;
            pair.measure();
        }
    }

    void draw_pair(int index) {
        const Pair& pair = pairs_[index];
        const char* name = catalogue_.tensors[pair.tensor].name;
        if (ui::selectable(index, index == shown_)) {
            shown_ = index;
            workspace_.select_tensor(pair.tensor);
        }
        ui::text(name);
        ImGui::TableNextColumn();
        ui::text(catalogue_.kind(pair.tensor), ui::kDim);
        ImGui::TableNextColumn();
        if (!pair.b) return;
        const std::string largest = !pair.comparable()  ? "other shape"
                                    : pair.largest == 0 ? "equal"
                                                        : sprint("%.3g", pair.largest);
        ui::text_right(largest, largest == "equal" ? ui::kGood : ui::kWarning);
        if (ui::landmarks) ui::mark(std::string("difference ") + name, largest);
        ImGui::TableNextColumn();
        if (pair.relative == 0 || !std::isfinite(pair.relative)) return;
        ui::text_right(sprint("%.3g%%", 100 * pair.relative));
        if (ImGui::IsItemHovered()) ui::tooltip("The root mean square of the differences, as a share of that of A");
    }

    void draw_pairs() {
        int reveal = -1;
        if (workspace_.selection_is_new(seen_)) {
            const auto selected = [&](const Pair& pair) { return pair.tensor == selection_.tensor; };
            const auto found = std::find_if(pairs_.begin(), pairs_.end(), selected);
            if (found != pairs_.end()) shown_ = reveal = static_cast<int>(found - pairs_.begin());
        }
        const float row = ui::em() + 2 * ImGui::GetStyle().CellPadding.y;
        const float height =
            std::min(row * (static_cast<float>(pairs_.size()) + 1.5F), ImGui::GetContentRegionAvail().y * 0.35F);
        if (!ui::begin_table("pairs", {{"Tensor"}, {"Kind", 5.4F}, {"Largest difference", 8}, {"Relative", 5}},
                             {0, std::max(height, 1.0F)}))
            return;
        ui::table_rows(pairs_.size(), reveal, [&](int index) { draw_pair(index); });
        ImGui::EndTable();
    }

    /// Prepares the differences and the default view of a pair, if it is new.
    void take(const Pair& pair) {
        const std::pair sides(pair.a, pair.b);
        if (std::exchange(taken_, sides) == sides) return;
        elements_.clear();
        difference_.reset();
        if (slice_.shape != pair.a->values.shape) {
            slice_ = Slice::of(pair.a->values.shape, catalogue_.tensors[pair.tensor].layout);
            // A list of rows, such as a detector's, makes a poor picture.
            const auto [narrow, wide] = std::minmax({slice_.extent(slice_.rows), slice_.extent(slice_.columns)});
            as_numbers_ = pair.a->values.count() <= kFewElements || narrow == 1 || wide > 16 * narrow;
        }
        if (!pair.comparable()) return;
        const auto errors = std::make_shared<std::vector<float>>(pair.a->values.count());
        for (int64_t i = 0; i < std::ssize(*errors); ++i)
            (*errors)[i] = static_cast<float>(distance(pair.a->values.at(i), pair.b->values.at(i)));
        difference_ = reading_of(pair.a->values.shape, errors);
    }

    void draw_values(const Pair& pair) {
        if (!pair.b) return ui::placeholder(workspace_.probe.read(pair.tensor).reason);
        take(pair);
        if (ui::toggle("Pictures", !as_numbers_)) as_numbers_ = false;
        ImGui::SameLine();
        if (ui::toggle("Numbers", as_numbers_)) as_numbers_ = true;
        ImGui::SameLine();
        as_numbers_ ? draw_numbers(pair) : draw_pictures(pair);
    }

    void draw_pictures(const Pair& pair) {
        if (slice_.channels >= 0 && !slice_.in_colour()) {
            int channel = static_cast<int>(slice_.index[slice_.channels]);
            ImGui::SetNextItemWidth(ui::em(12));
            ImGui::SliderInt("##channel", &channel, 0, static_cast<int>(slice_.extent(slice_.channels)) - 1,
                             "Channel %d", ImGuiSliderFlags_AlwaysClamp);
            slice_.index[slice_.channels] = channel;
        } else {
            ImGui::NewLine();
        }
        const std::array readings{pair.a, pair.b, difference_};
        const ImVec2 room = ImGui::GetContentRegionAvail();
        const float width = (room.x - 2 * ImGui::GetStyle().ItemSpacing.x) / 3;
        for (size_t side = 0; side < readings.size() && readings[side]; ++side) {
            const Reading& reading = *readings[side];
            Slice slice = pair.comparable() || side == 0
                              ? slice_
                              : Slice::of(reading.values.shape, catalogue_.tensors[pair.tensor].layout);
            // A and B share their range, so that one colour means one value.
            slice.low = side == 2 ? 0 : std::min(pair.a->statistics.low, pair.b->statistics.low);
            slice.high =
                side == 2 ? reading.statistics.high : std::max(pair.a->statistics.high, pair.b->statistics.high);
            const std::string caption = side == 2 ? sprint("Difference, 0 to %.2g", slice.high)
                                                  : (side == 0 ? "A  " : "B  ") + shape_text(reading.values.shape);
            if (side > 0) ImGui::SameLine();
            ImGui::BeginGroup();
            ui::text(ui::fitted(caption, width), ui::kDim);
            const ImVec2 cells(static_cast<float>(slice.width()), static_cast<float>(slice.height()));
            const float scale = std::min(width / cells.x, (room.y - ui::em(2)) / cells.y);
            if (reading.values.count() > 0 && scale > 0) {
                ImGui::Dummy({width, cells.y * scale});
                const ImVec2 min = ImGui::GetItemRectMin();
                pictures_[side].draw(*ImGui::GetWindowDrawList(), readings[side], slice, min, min + cells * scale);
                ui::mark("side " + std::to_string(side), caption);
            }
            ImGui::EndGroup();
        }
    }

    /// Lists the first elements, or those at which a tensor is largest.
    void choose_elements(const Pair& pair) {
        const std::array<SharedReading, 4> keys{nullptr, difference_, pair.a, pair.b};
        const SharedReading& key = pair.comparable() ? keys[order_] : keys[0];
        const size_t count = std::max(pair.a->values.count(), pair.b->values.count());
        elements_.resize(key ? count : std::min(count, kMostElements));
        std::iota(elements_.begin(), elements_.end(), 0);
        if (!key) return;
        const auto rank = [&](int64_t i) {
            const double value = key->values.at(i);
            return std::pair(std::isnan(value) ? -INFINITY : -value, i);
        };
        const size_t listed = std::min(count, kMostElements);
        std::partial_sort(elements_.begin(), elements_.begin() + listed, elements_.end(),
                          [&](int64_t a, int64_t b) { return rank(a) < rank(b); });
        elements_.resize(listed);
    }

    void draw_numbers(const Pair& pair) {
        const Values& a = pair.a->values;
        const Values& b = pair.b->values;
        if (!pair.comparable()) {
            ui::text("A is " + shape_text(a.shape) + ", and B is " + shape_text(b.shape) + ".", ui::kDim);
        } else if (ui::combo("element order", order_,
                             {"In order", "Largest difference", "Largest in A", "Largest in B"}, ui::em(11))) {
            elements_.clear();
        }
        if (elements_.empty()) choose_elements(pair);
        if (!ui::begin_table("elements", {{"Element"}, {"A", 7.5F}, {"B", 7.5F}, {"B - A", 6}})) return;
        ui::table_rows(elements_.size(), -1, [&](int row) {
            const int64_t i = elements_[row];
            const std::array<std::string, 4> cells{pair.comparable() ? a.position_text(i) : std::to_string(i),
                                                   i < a.count() ? a.text(i) : "", i < b.count() ? b.text(i) : "",
                                                   pair.comparable() ? sprint("%.3g", b.at(i) - a.at(i)) : ""};
            ui::text(cells[0], ui::kDim);
            if (ui::landmarks) ui::mark("element " + std::to_string(row), cells[0] + " " + cells[1] + " " + cells[2]);
            for (size_t column = 1; column < cells.size(); ++column) {
                ImGui::TableNextColumn();
                ui::text_right(cells[column]);
            }
        });
        ImGui::EndTable();
    }

    bool keeping_ = false;
    bool every_ = false;
    /// The precision to open the model in once this run has been kept.
    std::string next_precision_;
    std::vector<Pair> pairs_;
    int revision_ = -1;
    int shown_ = 0;
    int seen_ = 0;

    /// The readings that the members below are for.
    std::pair<SharedReading, SharedReading> taken_;
    SharedReading difference_;
    Slice slice_;
    bool as_numbers_ = true;
    int order_ = 0;
    std::vector<int64_t> elements_;
    std::array<Picture, 3> pictures_;
};

}  // namespace

std::unique_ptr<Panel> make_compare_panel(Workspace& workspace) {
    return std::make_unique<ComparePanel>(workspace);
}

}  // namespace tp::inspector
