#pragma once

#include <stdexcept>

// How `tensorpass` and `tensorpass-editor` end.
namespace tp::toolkit {

/// The command line itself is wrong.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A failure's message, for a user. It lives as long as the failure.
const char* message_of(const std::exception& failure);

/// Calls `body` with the arguments, and gives the exit status: 0, 2 for a UsageError, or 1 for any other failure, that
/// of standard output included. A failure is one message on standard error, after the program's name.
int run_program(const char* name, void (*body)(int, char**), int count, char** words);

}  // namespace tp::toolkit
