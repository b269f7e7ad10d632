#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>

namespace tp::inspector {

/// Shared between a task and the UI: the task reports how far it is, and the UI may cancel it.
struct Progress {
    std::atomic<bool> cancelled = false;
    std::atomic<float> share = 0;
};

/// Runs work on a thread of its own. Destroying or restarting a task cancels the work, and waits for it to stop.
template <typename Result>
class Task {
public:
    Task() = default;
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task() { cancel(); }

    /// Starts `work`, which takes a Progress& and returns the result.
    template <typename Work>
    void start(Work work) {
        cancel();
        progress_ = std::make_shared<Progress>();
        result_ = std::async(std::launch::async,
                             [work = std::move(work), progress = progress_]() mutable { return work(*progress); });
    }

    void cancel() { progress_->cancelled = true; }
    bool cancelled() const { return progress_->cancelled; }
    float share() const { return progress_->share; }

    /// Whether start() has been called and the result has not yet been taken.
    bool active() const { return result_.valid(); }
    bool ready() const { return active() && result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    /// Returns the result, or rethrows the exception that the work threw.
    Result take() { return result_.get(); }

private:
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
    std::future<Result> result_;
};

}  // namespace tp::inspector
