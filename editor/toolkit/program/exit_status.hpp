#pragma once

#include <stdexcept>

// Converts failures into the error messages and exit statuses of `tensorpass` and `tensorpass-editor`.
namespace tp::toolkit {

/// Thrown when the program's arguments are wrong.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Returns the message to show the user. The text lives as long as the exception.
const char* message_of(const std::exception& failure);

/// Calls `body` with the arguments, and returns the exit status: 0 for success, 2 for a UsageError, and 1 for any other
/// failure, including a failure to write standard output. A failure prints the program's name and one message on
/// standard error.
int run_program(const char* name, void (*body)(int, char**), int count, char** words);

}  // namespace tp::toolkit
