#include "diagnosis.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "../support/text.hpp"
#include "size_search.hpp"

namespace tp::inspector {
namespace {

/// After this long, the search makes do with what it has found.
constexpr std::chrono::seconds kLongestSearch{30};
/// The search takes more than quadratic time in the number of free sizes, so it varies only the first so many.
constexpr size_t kMostSizes = 12;

std::vector<tp_array> arrays_of(const std::vector<Values>& inputs) {
    std::vector<tp_array> arrays;
    arrays.reserve(inputs.size());
    for (const Values& input : inputs) arrays.push_back(input.array());
    return arrays;
}

Catalogue::Refusal trace(const tp_model_view& model, const std::vector<Values>& inputs) {
    const std::vector<tp_array> arrays = arrays_of(inputs);
    tp_reference* raw = nullptr;
    int32_t op = -1;
    if (tp_reference_trace(&model, arrays.data(), static_cast<uint32_t>(arrays.size()), &raw, &op, nullptr) != TP_OK)
        return {};
    const std::unique_ptr<tp_reference, void (*)(tp_reference*)> reference(raw, tp_reference_destroy);
    Catalogue::Refusal refusal{op, std::vector<tp_array>(model.tensor_count)};
    for (uint32_t i = 0; i < model.tensor_count; ++i) tp_reference_get(raw, i, 0, &refusal.reached[i], nullptr);
    return refusal;
}

/// The free extents of the inputs. Those that have the same value, and the same name or else the same axis, are one.
struct Freedom {
    Freedom(const Catalogue& catalogue, const std::vector<Values>& inputs) {
        std::map<std::pair<std::string, int64_t>, size_t> known;
        for (size_t input = 0; input < inputs.size(); ++input) {
            const tp_tensor_view& tensor = catalogue.tensors[catalogue.main().inputs.data[input]];
            for (size_t axis = 0; axis < inputs[input].shape.size(); ++axis) {
                if (tensor.array.rank >= 0 && tensor.array.dims[axis] >= 0) continue;
                const char* symbol = tensor.symbols[axis];
                const bool shared =
                    *symbol != '\0' && symbol != std::string_view("?") && symbol != std::string_view("None");
                const int64_t value = inputs[input].shape[axis];
                const size_t size =
                    known.try_emplace({shared ? symbol : std::to_string(axis), value}, known.size()).first->second;
                if (size >= kMostSizes) continue;
                if (size == sizes.size())
                    sizes.push_back(
                        {is_meaningful(symbol) ? symbol : sprint("axis %zu of %s", axis, tensor.name), value});
                places.push_back({input, axis, size});
            }
        }
    }

    /// Gives the inputs these sizes. One that changes loses its values.
    std::vector<Values> resized(std::vector<Values> inputs, const Extents& values) const {
        for (const auto& [input, axis, size] : places) {
            if (std::exchange(inputs[input].shape[axis], values[size]) != values[size]) inputs[input].data = nullptr;
        }
        return inputs;
    }

    struct Place {
        size_t input;
        size_t axis;
        size_t size;
    };
    std::vector<FreeSize> sizes;
    std::vector<Place> places;
};

Diagnosis::Cure search(const tp_model_view& model, const std::vector<Values>& inputs, const Freedom& freedom,
                       const Extents& hints, Progress& progress) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestSearch;
    const FittingSizes found = find_sizes(freedom.sizes, hints, [&](const Extents& values) {
        if (progress.cancelled || std::chrono::steady_clock::now() > deadline) return false;
        const std::vector<tp_array> arrays = arrays_of(freedom.resized(inputs, values));
        tp_reference* reference = nullptr;
        const tp_status status =
            tp_reference_create(&model, arrays.data(), static_cast<uint32_t>(arrays.size()), &reference, nullptr);
        tp_reference_destroy(reference);
        return status == TP_OK;
    });
    Diagnosis::Cure cure{found.rule};
    for (const Extents& values : found.offers) {
        std::vector<Extents>& shapes = cure.offers.emplace_back();
        for (const Values& input : freedom.resized(inputs, values)) shapes.push_back(input.shape);
    }
    return cure;
}

/// The extents that an operator was given. One of them is often what another should have been.
Extents extents_at(const Catalogue& catalogue, int op) {
    constexpr uint32_t kMostInputs = 4;
    const tp_indices& inputs = catalogue.operators[op].inputs;
    Extents extents;
    for (const uint32_t input : items(inputs).first(std::min(inputs.count, kMostInputs))) {
        for (const int64_t extent : Values::of(catalogue.array(static_cast<int>(input))).shape)
            extents.push_back(extent);
    }
    return extents;
}

}  // namespace

std::vector<Values> Diagnosis::read_inputs() const {
    std::vector<Values> inputs;
    for (uint32_t i = 0; i < catalogue_.main().inputs.count; ++i) {
        tp_array array{};
        if (tp_inspect_input(live_, i, &array, nullptr) != TP_OK) return {};
        Values& input = inputs.emplace_back(Values::of(array));
        // Planning lets only integers and single numbers decide anything.
        if (is_real(input.type) && input.count() > 1) input.data = nullptr;
        if (input.data == nullptr) continue;
        const auto copy = std::make_shared<std::string>(static_cast<const char*>(input.data), input.bytes());
        input.data = copy->data();
        input.owner = copy;
    }
    return inputs;
}

bool Diagnosis::update(const std::string& failure) {
    failing_ = !failure.empty();
    if (!failing_) {
        catalogue_.refusal = {};
        return false;
    }
    std::vector<Values> inputs = read_inputs();
    const auto same_shape = [](const Values& a, const Values& b) { return a.shape == b.shape; };
    if (failure != failure_ || !std::equal(inputs.begin(), inputs.end(), inputs_.begin(), inputs_.end(), same_shape)) {
        failure_ = failure;
        inputs_ = std::move(inputs);
        catalogue_.refusal = refusal_ = {};
        cure_ = {};
        searching_.cancel();
        tracing_.start([model = catalogue_.view, given = inputs_](Progress&) { return trace(*model, given); });
    }
    if (searching_.ready()) {
        Cure cure = searching_.take();
        if (!searching_.cancelled()) cure_ = std::move(cure);
    }
    const bool traced = tracing_.ready();
    if (traced) refusal_ = tracing_.take();
    if (catalogue_.refusal.op != refusal_.op) catalogue_.refusal = refusal_;
    if (!traced || refusal_.op < 0) return false;
    searching_.start([model = catalogue_.view, given = inputs_, freedom = Freedom(catalogue_, inputs_),
                      hints = extents_at(catalogue_, refusal_.op)](Progress& progress) {
        return search(*model, given, freedom, hints, progress);
    });
    return true;
}

}  // namespace tp::inspector
