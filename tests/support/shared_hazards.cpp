#include "tests/support/shared_hazards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <utility>

#include "tests/support/gl_hooks.hpp"
#include "tests/support/shared_logging.hpp"

namespace tp::test {
namespace {

using Event = SharedLog::Event;
using Kind = SharedLog::Kind;

/// What OpenGL 4.3 guarantees.
constexpr uint32_t kMaxSharedBytes = 32768;

/// This is global because a GL function has no argument that could carry a pointer to it.
SharedMemoryChecker* installed = nullptr;

/// Replays one workgroup's log, a phase at a time. A phase is all that lies between two barriers.
class Replay {
public:
    Replay(const SharedLog::Header& header, const Event* events, const std::string& source)
        : header_(header), events_(events), source_(source) {}

    /// Describes the first mistake, or returns "" if there is none.
    std::string find_mistake() {
        if (header_.shared_bytes > kMaxSharedBytes)
            return fmt::format("{} bytes are declared, past the limit of {}", header_.shared_bytes, kMaxSharedBytes);
        if (header_.invocations > SharedLog::kMaxInvocations)
            return fmt::format("a workgroup of {} invocations is too large to check", header_.invocations);
        const uint32_t room = SharedLog::kEvents / header_.invocations;
        for (uint32_t i = 0; i < header_.invocations; ++i) {
            const SharedLog::Totals& totals = header_.totals[i];
            // llvmpipe abandons the invocations that wait at a barrier when others have ended.
            if (totals.finished == 0 || totals.barriers != header_.totals[0].barriers)
                return fmt::format("invocations pass different numbers of barriers, among them invocation {}", i);
            unread_.emplace_back(events_ + size_t{i} * room, std::min(totals.events, room));
        }
        elements_.resize(header_.shared_bytes / sizeof(float));
        for (phase_ = 1; mistake_.empty() && replay_phase();) ++phase_;
        return mistake_;
    }

    int64_t accesses = 0;

private:
    struct Access {
        /// This is 0 if there has been no such access.
        uint32_t phase = 0;
        uint32_t invocation = 0;
        uint32_t line = 0;
    };

    /// Invocations are replayed in order. So if another one has loaded an element in this phase, it is the first.
    struct Element {
        Access last_store;
        Access first_load;
    };

    /// Returns true if every invocation's log goes on to a barrier.
    bool replay_phase() {
        std::optional<Access> barrier;
        std::optional<Access> undefined;
        bool all_wait = true;
        for (uint32_t invocation = 0; invocation < unread_.size(); ++invocation) {
            std::span<const Event>& events = unread_[invocation];
            for (; !events.empty() && events.front().kind() != Kind::Barrier; events = events.subspan(1)) {
                const Access access{phase_, invocation, events.front().line()};
                const bool defined = replay_access(events.front(), access);
                if (!mistake_.empty()) return false;
                if (!defined && !undefined) undefined = access;
            }
            all_wait = all_wait && !events.empty();
            if (events.empty()) continue;
            const Access waits{phase_, invocation, events.front().line()};
            events = events.subspan(1);
            if (!barrier) barrier = waits;
            if (waits.line != barrier->line)
                mistake_ = fmt::format("{} waits at another barrier than {}", describe(waits), describe(*barrier));
        }
        // This waits for the end of the phase, because a later store would show it to be a race instead.
        if (undefined) mistake_ = describe(*undefined) + " loads an element that was never stored";
        return all_wait;
    }

    /// Returns true if the element has a value afterwards.
    bool replay_access(Event event, const Access& access) {
        ++accesses;
        if (event.kind() == Kind::OutOfRange) {
            mistake_ = describe(access) + " uses an index that is out of range";
            return false;
        }
        Element& element = elements_.at(event.element());
        const bool stores = event.kind() == Kind::Store;
        const auto check_against = [&](const Access& other, const char* verb) {
            if (other.phase != phase_ || other.invocation == access.invocation) return;
            mistake_ = fmt::format("{} {} an element that {} {}, with no barrier between them", describe(access),
                                   stores ? "stores" : "loads", describe(other), verb);
        };
        check_against(element.last_store, "stores");
        if (stores) {
            check_against(element.first_load, "loads");
            element.last_store = access;
        } else if (element.first_load.phase != phase_) {
            element.first_load = access;
        }
        return element.last_store.phase != 0;
    }

    std::string describe(const Access& access) const {
        std::istringstream lines(source_);
        std::string line;
        for (uint32_t i = 0; i < access.line; ++i) std::getline(lines, line);
        return fmt::format("invocation {} at `{}`", access.invocation, line.erase(0, line.find_first_not_of(' ')));
    }

    const SharedLog::Header& header_;
    const Event* events_;
    const std::string& source_;
    std::vector<std::span<const Event>> unread_;
    std::vector<Element> elements_;
    uint32_t phase_ = 0;
    std::string mistake_;
};

}  // namespace

SharedMemoryChecker::SharedMemoryChecker(Report report) : report_(std::move(report)), gl_(hooks::driver) {
    installed = this;
    hooks::driver.ShaderSource = [](GLuint shader, GLsizei count, const GLchar* const* texts, const GLint* sizes) {
        installed->set_source(shader, hooks::joined_source(count, texts, sizes));
    };
    hooks::driver.DispatchCompute = [](GLuint x, GLuint y, GLuint z) {
        installed->dispatch([&] { installed->gl_.DispatchCompute(x, y, z); });
    };
    hooks::driver.DispatchComputeIndirect = [](GLintptr offset) {
        installed->dispatch([&] { installed->gl_.DispatchComputeIndirect(offset); });
    };
}

SharedMemoryChecker::~SharedMemoryChecker() {
    hooks::driver.ShaderSource = gl_.ShaderSource;
    hooks::driver.DispatchCompute = gl_.DispatchCompute;
    hooks::driver.DispatchComputeIndirect = gl_.DispatchComputeIndirect;
    gl_.DeleteBuffers(1, &log_);
}

void SharedMemoryChecker::set_source(GLuint shader, const std::string& glsl) {
    const std::optional<std::string> rewritten = with_shared_logging(glsl);
    const char* text = rewritten ? rewritten->c_str() : glsl.c_str();
    gl_.ShaderSource(shader, 1, &text, nullptr);
    const std::lock_guard lock(mutex_);
    if (rewritten) sources_[shared_source_id(glsl)] = *rewritten;
    std::ranges::copy(lines_outside_macros(glsl), std::back_inserter(unreported_lines_));
}

void SharedMemoryChecker::dispatch(const std::function<void()>& issue) {
    if (!hooks::on_watched_thread()) return issue();
    const std::lock_guard lock(mutex_);
    for (const std::string& line : std::exchange(unreported_lines_, {}))
        report_(fmt::format("shared memory: `{}` bypasses the macros of shared.glsl", line));

    GLint program = 0;
    gl_.GetIntegerv(GL_CURRENT_PROGRAM, &program);
    if (gl_.GetProgramResourceIndex(program, GL_SHADER_STORAGE_BLOCK, SharedLog::kBlockName) == GL_INVALID_INDEX)
        return issue();

    const auto binding = [&](GLenum name) {
        GLint64 value = 0;
        gl_.GetInteger64i_v(name, SharedLog::kBinding, &value);
        return value;
    };
    const auto buffer = static_cast<GLuint>(binding(GL_SHADER_STORAGE_BUFFER_BINDING));
    const GLint64 start = binding(GL_SHADER_STORAGE_BUFFER_START);
    const GLint64 size = binding(GL_SHADER_STORAGE_BUFFER_SIZE);
    GLint generic = 0;
    gl_.GetIntegerv(GL_SHADER_STORAGE_BUFFER_BINDING, &generic);

    dispatch_with_log(issue);

    if (size == 0) gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, SharedLog::kBinding, buffer);
    if (size != 0) gl_.BindBufferRange(GL_SHADER_STORAGE_BUFFER, SharedLog::kBinding, buffer, start, size);
    gl_.BindBuffer(GL_SHADER_STORAGE_BUFFER, generic);
}

void SharedMemoryChecker::dispatch_with_log(const std::function<void()>& issue) {
    constexpr GLenum kTarget = GL_SHADER_STORAGE_BUFFER;
    static constexpr decltype(SharedLog::headers) kCleared{};
    const bool first = log_ == 0;
    if (first) gl_.GenBuffers(1, &log_);
    gl_.BindBufferBase(kTarget, SharedLog::kBinding, log_);
    if (first) gl_.BufferData(kTarget, sizeof(SharedLog), nullptr, GL_DYNAMIC_READ);
    gl_.BufferSubData(kTarget, 0, sizeof kCleared, kCleared);
    issue();
    gl_.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);

    const auto* log = static_cast<const SharedLog*>(gl_.MapBufferRange(kTarget, 0, sizeof(SharedLog), GL_MAP_READ_BIT));
    if (log == nullptr) return report_("shared memory: the log cannot be mapped");
    for (const int part : {0, 1}) {
        const SharedLog::Header& header = log->headers[part];
        if (header.invocations == 0) continue;
        Replay replay(header, log->events[part], sources_[header.source_id]);
        const std::string mistake = replay.find_mistake();
        accesses_ += replay.accesses;
        if (mistake.empty()) continue;
        report_(fmt::format("shared memory of the {} workgroup: {}", part == 0 ? "first" : "last", mistake));
        break;
    }
    gl_.UnmapBuffer(kTarget);
}

}  // namespace tp::test
