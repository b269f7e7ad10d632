#include "runtime/compile/compile.hpp"

#include <algorithm>

#include "runtime/compile/stages.hpp"
#include "runtime/ir/printer.hpp"

namespace tp::compile {

bool Work::has_free_extents() const {
    return request.start.resumes || std::ranges::any_of(model.main().inputs, [&](TensorIndex input) {
               return !fixed_shape(model.tensors[input]);
           });
}

ir::ValueId Work::terminal_value(size_t terminal) const {
    const size_t inputs = program.inputs.size();
    return terminal < inputs ? program.inputs[terminal] : program.outputs[terminal - inputs];
}

Plan compile(const Model& model, const Request& request) {
    Work work{model, request, {request}};
    lower(work);
    work.plan.primitives = ir::to_text(work.program);
    sum_levels(work);
    legalise(work);
    fold(work);
    fuse(work);
    write_passes(work);
    const auto is_counted = [](const Port& port) { return port.counted_axis >= 0; };
    if (request.partial_batches && !work.plan.stop && std::ranges::none_of(work.plan.outputs, is_counted))
        limit_rows(work);
    const kernels::Limits& limits = request.device.limits;
    graph::bake(work.plan.graph,
                {.alignment = std::max<int64_t>(limits.offset_alignment, 64), .alias = request.options.alias});
    return std::move(work.plan);
}

}  // namespace tp::compile
