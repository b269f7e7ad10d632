#pragma once

#include "runtime/execute/preparing/overtaken.hpp"

namespace tp::execute {

/// Keeps an instance supplied with an executable for its ports as they now are: from its cache, or by preparing one.
/// After a reload it tries the new model, and goes back to the last good one if that fails.
class Planner {
public:
    Planner(Context& context, std::shared_ptr<ModelSource> source, Ports& ports);
    Planner(const Planner&) = delete;
    Planner& operator=(const Planner&) = delete;
    ~Planner() { abandon(); }

    /// The newest model; an executable may be of an earlier one.
    const Model& model() const { return *model_; }

    void configure(const compile::Options& options, const kernels::Tuning& tuning);
    /// Makes runs compute only the first `rows` of the batch.
    void set_rows(int64_t rows);
    void set_memory_limit(int64_t bytes);
    /// Makes the next call try to prepare again after a failure.
    void forget_failure() { failure_ = nullptr; }

    /// Gives an executable that has a plan, but perhaps no programs yet. Without `block`, it gives null until there is
    /// one. It throws if the plan cannot be made.
    Executable* planned(bool block);
    /// The same for an executable that can run.
    std::shared_ptr<Executable> ready(bool block);

    /// Gives the executable if it can run now, and otherwise null. It starts no work.
    const Executable* ready_now();

    /// The sizes of a run with the present ports. They hold while the last executable that was given is the current
    /// one.
    const compile::RunSizes& sizes() const { return sizes_; }
    /// The same for an overtaken request. Gives nothing if its plan does not serve its ports.
    std::optional<compile::RunSizes> sizes_of(const Overtaken& overtaken) const;
    /// The executable that is ready or being prepared, or null. This starts no work.
    const Executable* latest() const {
        return current_ ? current_.get() : overtaken_ ? overtaken_->executable.get() : nullptr;
    }
    /// Drops the plans that are not in use, and the current one if it has far more room than the lengths need.
    void trim();

    /// Hands over an overtaken request that has become ready, and that the host is still owed a run of.
    std::unique_ptr<Overtaken> take_overtaken() { return std::move(late_); }
    /// The host asked for a run, and there was no executable for it.
    void await();
    /// The host changed a binding, and may be about to delete the object that was bound before.
    void rebound();

    /// Does one step of building, if there is any to do now. A failure is logged, and kept for planned() to throw.
    Progress update();

private:
    void notice_changes();
    /// Lets go of all that was for the ports as they were. What was being prepared goes on as an overtaken request.
    void invalidate();
    /// Stops all preparing.
    void abandon();
    void drop_overtaken();
    /// The instance is up to date, so the host may delete what it has unbound: no overtaken request gets its run.
    void forget_earlier_runs();
    /// Does what collect() does for the overtaken request, if its planning has finished.
    void collect_overtaken();
    Progress update_overtaken();
    std::shared_ptr<Executable> add_to_cache(std::shared_ptr<Preparation> preparation);
    /// Brings `request_` up to date, and returns it.
    const compile::Request& request(const Model& model);
    void describe(const Ports& ports, compile::Request& request, std::vector<Array>& spare) const;
    const std::shared_ptr<const Model>& wanted_model() const { return falling_back_ ? fallback_ : model_; }
    /// Makes a cached executable the current one, if one serves the ports.
    bool recall();
    void start(bool block);
    /// Takes over the result of the preparation that has finished planning.
    void collect();
    bool build_step(bool block);
    void failed(const std::exception_ptr& failure);

    Context& context_;
    std::shared_ptr<ModelSource> source_;
    Ports& ports_;
    compile::Options options_;
    kernels::Tuning tuning_;
    std::optional<int64_t> rows_;
    int64_t memory_limit_ = 0;

    compile::Request request_;
    std::vector<Array> spare_arrays_;
    compile::RunSizes sizes_;

    uint64_t version_;
    std::shared_ptr<const Model> model_;
    /// While a reloaded model has not got ready, this is the last model that did.
    std::shared_ptr<const Model> fallback_;

    /// For the ports at `revision_`, at most one of these three is set.
    uint64_t revision_;
    std::shared_ptr<Preparation> preparing_;
    std::shared_ptr<Executable> current_;
    std::exception_ptr failure_;
    bool falling_back_ = false;
    /// The host has asked for a run with the ports at `revision_`.
    bool awaited_ = false;

    /// What the present request becomes if it is overtaken. It is set from the start of preparing to the first run.
    std::unique_ptr<Overtaken> asked_;
    /// One overtaken request is prepared at a time, and the present request waits for it.
    std::unique_ptr<Overtaken> overtaken_;
    /// The last one that got ready, until it is run.
    std::unique_ptr<Overtaken> late_;

    /// The executables that were used last, the most recent first.
    std::list<std::shared_ptr<Executable>> cache_;
};

}  // namespace tp::execute
