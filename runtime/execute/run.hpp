#pragma once

#include "runtime/execute/executable.hpp"
#include "runtime/execute/states.hpp"

namespace tp::execute {

/// One run after another of an instance. It keeps the executable and bindings that it began with, so it can pause while
/// the host changes them, and can begin again with them while a new plan is not ready.
class Run {
public:
    Run(Context& context, States& states) : context_(context), states_(states) {}
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() { cancel(); }

    /// What later runs use; not while one is paused.
    void load(std::shared_ptr<Executable> executable, const std::vector<Binding>& bindings, int64_t rows,
              bool keeps_state);
    bool loaded() const { return executable_ != nullptr; }
    void rebind(size_t port, const Binding& binding) { bindings_[port] = binding; }
    void unload();

    /// From the next run that begins.
    void set_seed(uint64_t seed);

    bool paused() const { return arenas_ != nullptr; }
    /// Of the paused run.
    Executable& executable() const { return *executable_; }
    bool uses(const Executable* executable) const { return executable_.get() == executable; }
    uint64_t finished_runs() const { return finished_; }
    float progress() const;

    /// Issues a whole run, or the rest of a paused one.
    void complete();

    struct Spent {
        double predicted_ns = 0;
        uint32_t slices = 0;
    };

    /// Goes on, or begins, for as long as the predicted cost stays within the budget, and for at least one slice.
    Spent advance(double budget_ns);

    /// Goes on, or begins, to the end of the next pass; after the last, it publishes.
    void advance_pass();
    size_t passes_done() const { return cursor_.pass; }

    void cancel();

    /// A whole run that waits. Gives each pass's GPU time in milliseconds.
    std::vector<double> complete_timed();

    /// An output of the last finished run, by its port; null if there is none in a buffer.
    const Held* result(size_t port) const;
    void forget_result(size_t port);

    /// An output as far as the paused run has written it.
    Held partial_result(size_t port) const;

private:
    void begin(gl::StateGuard& state, bool staged);
    void finish(gl::StateGuard& state);

    Context& context_;
    States& states_;
    std::shared_ptr<Executable> executable_;
    std::vector<Binding> bindings_;
    int64_t rows_ = 0;
    bool keeps_state_ = true;
    Arenas* arenas_ = nullptr;
    graph::Cursor cursor_;
    uint64_t finished_ = 0;
    uint64_t seed_ = 0;
    uint32_t begun_since_seed_ = 0;
    std::vector<Held> results_;
};

}  // namespace tp::execute
