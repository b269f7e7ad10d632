#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace tp::execute {

/// A thread that does jobs in order. It starts with the first job, and finishes all that were posted before it ends.
class Worker {
public:
    /// If the thread ever starts, it runs `last_job` before it ends.
    explicit Worker(std::function<void()> last_job = [] {}) : last_job_(std::move(last_job)) {}
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    /// Any thread may post. The job must not throw.
    void post(std::function<void()> job);

private:
    void run();

    std::function<void()> last_job_;
    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<std::function<void()>> jobs_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace tp::execute
