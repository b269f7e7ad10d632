#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <memory>

namespace tp::inspector {

/// What work on another thread and the UI tell each other.
struct Progress {
    std::atomic<bool> cancelled = false;
    std::atomic<float> share = 0;
};

/// Work on a thread of its own. Destroying or restarting it cancels the work, and waits for it to notice.
template <typename Result>
class Task {
public:
    Task() = default;
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task() { cancel(); }

    /// `work` takes a Progress&.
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

    /// From start() until take().
    bool active() const { return result_.valid(); }
    bool ready() const { return active() && result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    /// Throws what the work threw.
    Result take() { return result_.get(); }

private:
    std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
    std::future<Result> result_;
};

}  // namespace tp::inspector
