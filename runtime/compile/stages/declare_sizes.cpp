#include "runtime/compile/stages/declare_sizes.hpp"

#include <algorithm>

#include "runtime/ir/building/shape_values.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

using ir::Size;
using Kind = Source::Kind;

/// Kernels are chosen for these lengths, so that a plan with other capacities has the same shaders.
constexpr int64_t kTypicalBatch = 4;
constexpr int64_t kTypicalExtent = 256;

class Declarer {
public:
    Declarer(const Model& model, const Request& request, Room room) : model_(model), request_(request), room_(room) {}

    DeclaredSizes run() {
        for (size_t i = 0; i < request_.inputs.size(); ++i) sizes_.shapes.push_back(shape(i));
        for (size_t i = 0; i < request_.inputs.size(); ++i) sizes_.elements.push_back(elements(i));
        for (size_t i = 0; i < request_.output_textures.size(); ++i) sizes_.pictures.push_back(picture(i));
        if (request_.rows) {
            const int64_t batch = full_batch(request_);
            sizes_.sources.push_back({Kind::Rows});
            sizes_.rows = sizes_.symbols->add_extent("rows", length_of(request_, {Kind::Rows}), batch, batch);
        }
        if (room_ == Room::Exact) sizes_.symbols->keep_lengths();
        return std::move(sizes_);
    }

private:
    const Tensor& tensor(size_t input) const {
        return model_.tensors[request_.start.resumes ? request_.received[input].tensor : model_.main().inputs[input]];
    }

    int64_t earlier(const Source& source) const {
        const auto found = request_.earlier.find(source);
        return found == request_.earlier.end() ? 0 : found->second;
    }

    int64_t capacity(const Source& source, int64_t reserved = 0) {
        const int64_t length = std::abs(length_of(request_, source));
        return sizes_.capacities[source] = choose_capacity(length, reserved, earlier(source), room_);
    }

    Size extent(const Source& source, const std::string& name, int64_t reserved, int64_t typical) {
        sizes_.sources.push_back(source);
        return sizes_.symbols->add_extent(name, length_of(request_, source), capacity(source, reserved), typical);
    }

    Size free_extent(size_t input, size_t axis, const std::string& name) {
        const InputRequest& given = request_.inputs[input];
        const Source source{Kind::Extent, input, axis};
        const int64_t length = given.tensor.shape[axis];
        const int64_t reserved = axis < given.reserved.size() ? given.reserved[axis] : 0;
        // Most hosts never change a batch of 1, and its kernels are quicker if they need not allow for more.
        const bool stays_one = length == 1 && std::max(reserved, earlier(source)) <= 1 && !request_.start.resumes;
        if (stays_one) sizes_.capacities[source] = 1;
        if (stays_one || (request_.rows && input == 0 && axis == 0)) return length;
        return extent(source, name, reserved,
                      axis == 0 && given.tensor.shape.size() > 1 ? kTypicalBatch : kTypicalExtent);
    }

    ir::Sizes shape(size_t input) {
        const Tensor& declared = tensor(input);
        ir::Sizes shape = request_.inputs[input].tensor.shape;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            const bool is_declared = !request_.start.resumes && declared.shape && axis < declared.shape->size();
            const Dimension dimension = is_declared ? (*declared.shape)[axis] : Dimension{};
            if (request_.start.resumes ? !request_.received[input].free_axes[axis] : !dimension.is_free()) continue;
            if (!names_one_extent(dimension)) {
                shape[axis] = free_extent(input, axis, fmt::format("{}.shape[{}]", declared.name, axis));
                continue;
            }
            const auto [entry, added] = named_.try_emplace(dimension.symbol, &declared, Size());
            auto& [first, size] = entry->second;
            if (added) size = free_extent(input, axis, dimension.symbol);
            if (size.length() != shape[axis].length()) {
                fail(Fault::Shape,
                     "the dimension {} is {} in the input {}, but {} in the input {}; set shapes that agree, or import "
                     "with --shape to give the two dimensions different names",
                     quote(dimension.symbol), size, quote(first->name), shape[axis], quote(declared.name));
            }
            shape[axis] = size;
        }
        return shape;
    }

    ir::Sizes elements(size_t input) {
        const std::optional<Array>& values = request_.inputs[input].tensor.values;
        const Received received = request_.start.resumes ? request_.received[input] : Received{};
        if (!values || (values->type != ElementType::Int32 && values->type != ElementType::Int64) ||
            values->count() > ir::ShapeValues::kMostElements || !sizes_.shapes[input].is_fixed() ||
            received.kind == Received::Kind::Constant)
            return {};
        ir::Sizes elements = values->integers();
        for (size_t i = 0; i < elements.size(); ++i) {
            const int64_t value = elements[i];
            if (received.fixed_elements[i] || value > kMaxElements || value < -kMaxElements) continue;
            const Source source{Kind::Element, input, i};
            sizes_.sources.push_back(source);
            elements[i] =
                sizes_.symbols->add_value(fmt::format("{}[{}]", tensor(input).name, i), value, capacity(source));
        }
        return elements;
    }

    ir::Sizes picture(size_t output) {
        if (request_.output_textures[output].empty()) return {};
        const TextureSpec& spec = request_.output_textures[output][0];
        if (spec.convention.fit == Fit::Exact && std::ranges::all_of(sizes_.shapes, &ir::Sizes::is_fixed))
            return {spec.height, spec.width};
        return {extent({Kind::Picture, output, 0}, "picture height", 0, kTypicalExtent),
                extent({Kind::Picture, output, 1}, "picture width", 0, kTypicalExtent)};
    }

    const Model& model_;
    const Request& request_;
    Room room_;
    DeclaredSizes sizes_;
    /// For each of the model's symbols, the input that it was first seen in, and its size.
    std::map<std::string, std::pair<const Tensor*, Size>> named_;
};

}  // namespace

DeclaredSizes declare_sizes(const Model& model, const Request& request, Room room) {
    return Declarer(model, request, room).run();
}

}  // namespace tp::compile
