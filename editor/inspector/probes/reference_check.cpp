#include "reference_check.hpp"

#include <cmath>
#include <tensorpass.hpp>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

/// The limit on the total size of the tensors. They are all in memory at once: one copy on the GPU, and two on the
/// host.
constexpr int64_t kMaxBytes = int64_t{2} << 30;

Check::Row compare(int tensor, const Values& actual, const std::optional<Values>& expected) {
    Check::Row row{tensor};
    for (int64_t i = actual.count(); is_real(actual.type) && i-- > 0;) {
        if (!std::isnan(actual.at(i))) continue;
        ++row.nans;
        row.nan_index = i;
    }
    if (!expected) return row;
    row.difference.emplace(actual, *expected);
    if (const int64_t at = row.difference->index; at >= 0) {
        row.detail = actual.position_text(at) + " is " + actual.text(at) + ", expected " + expected->text(at);
    } else if (actual.shape != expected->shape) {
        row.detail = "the shape is " + shape_text(actual.shape) + ", expected " + shape_text(expected->shape);
    }
    return row;
}

struct Comparison {
    ModelView model;
    std::vector<int> tensors;
    std::map<int, Values> all;
    std::map<int, Values> optimised;
    std::map<int, Values> references;

    std::vector<Check::Row> operator()(Progress& progress) const {
        std::shared_ptr<tp_reference> evaluator;
        if (references.empty()) {
            std::vector<tp_array> inputs;
            for (const uint32_t input : items(model->graphs->inputs)) inputs.push_back(all.at(input).array());
            evaluator = make_reference(*model, inputs);
        }
        const auto expected = [&](int tensor) -> std::optional<Values> {
            if (!evaluator) return references.contains(tensor) ? std::optional(references.at(tensor)) : std::nullopt;
            tp_array array{};
            tensorpass::call(tp_reference_get, evaluator.get(), tensor, 1, &array);
            return Values::of(array);
        };
        std::vector<Check::Row> rows;
        for (const int tensor : tensors) {
            if (progress.cancelled) return {};
            rows.push_back(compare(tensor, all.at(tensor), expected(tensor)));
            progress.share = static_cast<float>(rows.size()) / static_cast<float>(tensors.size());
        }
        for (const auto& [tensor, values] : optimised) {
            rows.push_back(compare(tensor, values, expected(tensor)));
            rows.back().optimised = true;
        }
        return rows;
    }
};

}  // namespace

void Check::start(std::map<int, Values> references) {
    references_ = std::move(references);
    rows.clear();
    failure.clear();
    waiting_ = true;
}

void Check::cancel() {
    waiting_ = false;
    all_.reset();
    optimised_.reset();
    comparison_.cancel();
}

void Check::start_runs() {
    const auto inputs = items(catalogue_.main().inputs);
    tensors_.assign(inputs.begin(), inputs.end());
    int64_t bytes = 0;
    for (const tp_operator_view& op : catalogue_.operators.first(catalogue_.main().operator_count)) {
        for (const uint32_t output : items(op.outputs)) {
            if (!probe_.may_have_values(static_cast<int>(output))) continue;
            tensors_.push_back(static_cast<int>(output));
            bytes += catalogue_.bytes(tensors_.back());
        }
    }
    if (bytes > kMaxBytes) {
        throw std::runtime_error("the tensors come to " + size_text(bytes) + ", past the limit of " +
                                 size_text(kMaxBytes) + " for a check; give the model smaller inputs");
    }
    const auto outputs = items(catalogue_.main().outputs);
    const std::set<int> distinct(outputs.begin(), outputs.end());
    all_.emplace(probe_.live(), catalogue_).start(tensors_);
    optimised_.emplace(probe_.live(), catalogue_).start({distinct.begin(), distinct.end()});
}

void Check::start_comparison() {
    comparison_.start(
        Comparison{catalogue_.view, tensors_, std::move(all_->fetched), std::move(optimised_->fetched), references_});
    all_.reset();
    optimised_.reset();
}

bool Check::update(float budget_ms) {
    try {
        if (waiting_ && !probe_.failure().empty()) throw std::runtime_error(probe_.failure());
        if (waiting_ && catalogue_.revision > 0) {
            waiting_ = false;
            start_runs();
        }
        if (all_) {
            // Both runs must start in the same frame, so that they see the same inputs.
            if (all_->preparing() && !(optimised_->follow() && all_->follow())) return false;
            optimised_->update(budget_ms / 2);
            all_->update(budget_ms / 2);
            if (!all_->busy() && !optimised_->busy()) start_comparison();
        }
        if (!comparison_.ready()) return false;
        rows = comparison_.take();
        return !rows.empty();
    } catch (const std::exception& error) {
        failure = failure_text(error);
        cancel();
        return false;
    }
}

const char* Check::activity() const {
    if (comparison_.active()) return comparison_.cancelled() ? "Stopping…" : "Comparing…";
    return !all_ || all_->preparing() ? "Compiling shaders…" : "Running on the GPU…";
}

float Check::progress() const {
    return comparison_.active() ? comparison_.share() : all_ ? all_->progress() : 0;
}

}  // namespace tp::inspector
