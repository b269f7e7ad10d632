#include "plugin/src/boundary.hpp"

// Runs, and the state that they carry.
using namespace tp;
using namespace tp::plugin;
using execute::Instance;
using execute::Ports;

namespace {

/// A second context compiles into the cache, and the executable takes the programs only when they are all there.
size_t programs_ready(execute::Context& context, const execute::Executable& planned) {
    if (planned.ready() || context.mode() != execute::PrepareMode::SharedContext) return planned.programs_ready();
    return std::ranges::count_if(planned.plan().graph.programs,
                                 [&](const std::string& source) { return context.programs().find(source) != nullptr; });
}

void write_status(execute::Context& context, Instance& self, tp_instance_status* status) {
    const bool outdated = self.outdated();
    const execute::Executable* planned = self.planner().latest();
    write_struct(
        status, "status",
        {.outdated = outdated,
         .running = self.run().paused(),
         .progress = self.run().progress(),
         .predicted_ms = static_cast<float>(self.spent().predicted_ns * 1e-6),
         .slices = self.spent().slices,
         .runs = self.run().finished_runs(),
         .programs_ready = static_cast<uint32_t>(planned != nullptr ? programs_ready(context, *planned) : 0),
         .programs_needed = static_cast<uint32_t>(planned != nullptr ? planned->plan().graph.programs.size() : 0)});
}

}  // namespace

tp_status tp_instance_prepare(tp_instance instance, tp_error* error) {
    return with_instance(instance, error, [](Instance& self) { self.prepare(); });
}

tp_status tp_instance_enqueue(tp_instance instance, tp_error* error) {
    return with_instance(instance, error, [](Instance& self) { return self.enqueue(); });
}

tp_status tp_instance_advance(tp_instance instance, float budget_ms, tp_instance_status* status, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (!(budget_ms >= 0)) fail(Fault::InvalidArgument, "the budget is {} ms, but must be 0 or more", budget_ms);
        if (status != nullptr) checked_size(status, "status");
        const bool ready = self.advance(budget_ms);
        if (status != nullptr) write_status(instance.context->runtime, self, status);
        return ready;
    });
}

tp_status tp_instance_cancel(tp_instance instance, tp_error* error) {
    return with_instance(instance, error, [](Instance& self) { self.cancel(); });
}

tp_status tp_instance_set_seed(tp_instance instance, uint64_t seed, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) { self.set_seed(seed); });
}

tp_status tp_instance_get_status(tp_instance instance, tp_instance_status* status, tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { write_status(instance.context->runtime, self, status); });
}

tp_status tp_instance_reset_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows,
                                  tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.states().reset(input != nullptr ? std::optional(port_named(self, input, Ports::kInputs)) : std::nullopt,
                            first_row, rows);
    });
}

tp_status tp_instance_write_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows,
                                  const void* data, size_t bytes, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.states().write(port_named(self, input, Ports::kInputs), first_row, rows, bytes_of(data, bytes));
    });
}

tp_status tp_instance_read_state(tp_instance instance, const char* input, uint32_t first_row, uint32_t rows, void* data,
                                 size_t bytes, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.states().read(port_named(self, input, Ports::kInputs), first_row, rows, bytes_of(data, bytes));
    });
}

tp_status tp_instance_copy_state(tp_instance instance, const char* input, uint32_t from_row, uint32_t to_row,
                                 tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.states().copy(input != nullptr ? std::optional(port_named(self, input, Ports::kInputs)) : std::nullopt,
                           from_row, to_row);
    });
}

tp_status tp_instance_set_rows(tp_instance instance, uint32_t rows, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.set_rows(rows == TP_ALL_ROWS ? std::nullopt : std::optional<int64_t>(rows));
    });
}
