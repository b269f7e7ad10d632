#pragma once

#include <sys/types.h>

#include <optional>

#include "tests/support/scratch.hpp"

namespace tp::test {

/// A program that is ended, if it still runs, with this object.
class Process {
public:
    Process(const std::string& command, const Scratch& folder);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Its exit status.
    int wait();

private:
    pid_t id_;
};

/// The real editor, on an X server of its own, driven by real events. It finds widgets by the editor's --landmarks.
/// The folder is its working and configuration folder.
class Desktop {
public:
    explicit Desktop(const Scratch& folder);

    void start(const std::string& arguments = "");
    /// Waits for the editor to end, and gives its exit status.
    int exit_status();

    /// Each waits for the landmark, and for the editor to fall idle afterwards. The place is a share of its rectangle.
    void click(const std::string& name, double x = 0.5, double y = 0.5);
    std::string text(const std::string& name);
    bool shows(const std::string& name);

    void key(const std::string& keys, bool settle = true);
    void type(const std::string& text);
    /// Answers the file browser.
    void choose_file(const std::string& name);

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
