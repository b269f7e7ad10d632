#include "runtime/compile/request.hpp"

#include <algorithm>

namespace tp::compile {

int64_t full_batch(const Request& request) {
    return request.inputs.empty() || request.inputs[0].tensor.shape.empty() ? 1 : request.inputs[0].tensor.shape[0];
}

int64_t length_of(const Request& request, const Source& source) {
    if (source.kind == Source::Kind::Rows) return std::min(request.rows.value(), full_batch(request));
    if (source.kind == Source::Kind::Picture) {
        const TextureSpec& spec = request.output_textures[source.port][0];
        return source.index == 0 ? spec.height : spec.width;
    }
    const ops::InputSpec& input = request.inputs[source.port].tensor;
    if (source.kind == Source::Kind::Extent) return input.shape[source.index];
    const auto index = static_cast<int64_t>(source.index);
    return input.values && index < input.values->count() ? input.values->integer(index) : 0;
}

}  // namespace tp::compile
