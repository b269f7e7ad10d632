#pragma once

#include <sys/types.h>

#include <optional>

#include "tests/support/programs.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {

inline std::string editor_program() {
    return program_under_test("TENSORPASS_TEST_EDITOR", TENSORPASS_EDITOR);
}

/// A child process. The destructor ends it if it is still running.
class Process {
public:
    Process(const std::string& command, const Scratch& folder);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Waits for the process to end, and returns its exit status.
    int wait();

private:
    pid_t id_;
};

/// Runs the real editor on an X server of its own, and drives it with real events. It finds widgets through the
/// editor's --landmarks file. The given folder is both the editor's working folder and its configuration folder.
class Desktop {
public:
    explicit Desktop(const Scratch& folder);

    void start(const std::string& arguments = "");
    /// Waits for the editor to end, and gives its exit status.
    int exit_status();

    /// Each of these waits for the landmark, acts, and waits for the editor to become idle. Positions are fractions of
    /// the landmark's rectangle.
    void click(const std::string& name, double x = 0.5, double y = 0.5, bool settle = true);
    std::string text(const std::string& name);
    bool shows(const std::string& name);

    void key(const std::string& keys, bool settle = true);
    void type(const std::string& text);
    /// Chooses a file in the open file browser.
    void choose_file(const std::string& name);
    /// Drags a file of the folder onto the window, as a file manager would.
    void drop(const std::string& name);

private:
    struct Landmark {
        std::string text;
        int left = 0;
        int top = 0;
        int right = 0;
        int bottom = 0;
    };

    std::optional<Landmark> find(const std::string& name) const;
    Landmark await(const std::string& name) const;
    void send(const std::string& arguments, bool settle = true);

    const Scratch& folder_;
    Process server_;
    std::string display_;
    std::optional<Process> editor_;
};

}  // namespace tp::test
