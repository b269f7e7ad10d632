#pragma once

#include <glad/gl.h>

#include <functional>
#include <map>
#include <string>
#include <thread>

#include "plugin/headless/headless_context.hpp"

// A GL loader that lets a test watch or replace commands. Only one part of a program may use it at a time.
namespace tp::test::hooks {

// These are global because a GL function has no argument that could carry a pointer to them.
inline GladGLContext driver;
inline std::map<std::string, GLADapiproc, std::less<>> trampolines;
inline std::thread::id watched_thread;
inline const char* current_command = "";

inline bool on_watched_thread() {
    return std::this_thread::get_id() == watched_thread;
}

template <auto member, typename = decltype(member)>
struct Hook;

template <auto member, typename Result, typename... Args>
struct Hook<member, Result (*GladGLContext::*)(Args...)> {
    static inline const char* name;
    static inline bool every_thread;
    static inline std::function<void(Args...)> observer;
    static inline std::function<Result(Args...)> replacement;

    static Result call(Args... args) {
        const bool watched = on_watched_thread();
        if (watched) current_command = name;
        if (observer && (watched || every_thread)) observer(args...);
        return replacement && (watched || every_thread) ? replacement(args...) : (driver.*member)(args...);
    }

    static Hook install(const char* gl_name, bool all_threads) {
        name = gl_name;
        if (trampolines.emplace(name, reinterpret_cast<GLADapiproc>(call)).second) {
            observer = nullptr;
            replacement = nullptr;
        }
        every_thread = all_threads;
        return {};
    }
};

/// Forgets all hooks, and watches this thread, whose context must be current.
inline void start() {
    gladLoadGLContext(&driver, HeadlessContext::loader);
    trampolines.clear();
    watched_thread = std::this_thread::get_id();
}

inline GLADapiproc load(const char* name) {
    const auto found = trampolines.find(name);
    return found != trampolines.end() ? found->second : HeadlessContext::loader(name);
}

/// Joins the strings that are given to glShaderSource.
inline std::string joined_source(GLsizei count, const GLchar* const* texts, const GLint* sizes) {
    std::string glsl;
    for (GLsizei i = 0; i < count; ++i)
        glsl += sizes != nullptr && sizes[i] >= 0 ? std::string_view(texts[i], sizes[i]) : texts[i];
    return glsl;
}

// Assign a function to TP_BEFORE to call it before a command, or to TP_INSTEAD to replace the command. Those apply to
// the watched thread, and the _ANY forms to every thread.
#define TP_BEFORE(function) Hook<&GladGLContext::function>::install("gl" #function, false).observer
#define TP_INSTEAD(function) Hook<&GladGLContext::function>::install("gl" #function, false).replacement
#define TP_BEFORE_ANY(function) Hook<&GladGLContext::function>::install("gl" #function, true).observer
#define TP_INSTEAD_ANY(function) Hook<&GladGLContext::function>::install("gl" #function, true).replacement

}  // namespace tp::test::hooks
