#include "runtime/execute/preparing/worker.hpp"

namespace tp::execute {

Worker::~Worker() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_one();
    if (thread_.joinable()) thread_.join();
}

void Worker::post(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    if (!stopping_ && !thread_.joinable()) thread_ = std::thread(&Worker::run, this);
    jobs_.push_back(std::move(job));
    wake_.notify_one();
}

void Worker::run() {
    for (;;) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
        if (jobs_.empty()) return last_job_();
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        job();
    }
}

}  // namespace tp::execute
