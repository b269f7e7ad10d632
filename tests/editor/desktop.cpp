#include "tests/editor/desktop.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <thread>

namespace tp::test {
namespace {

/// Waits until the condition holds. The time limit is only there to end a test that has hung.
template <typename Condition>
bool eventually(Condition condition) {
    for (int tries = 0; tries < 6000; ++tries) {
        if (condition()) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

std::string contents(const Scratch& folder, const char* name) {
    try {
        return folder.read(name);
    } catch (const Error&) {
        return "";  // The file is not there yet, or was replaced during the read.
    }
}

}  // namespace

Process::Process(const std::string& command, const Scratch& folder) {
    const std::string line = fmt::format("cd '{}' && exec {}", folder.path().string(), command);
    const std::array<const char*, 4> words{"sh", "-c", line.c_str(), nullptr};
    REQUIRE(posix_spawnp(&id_, "sh", nullptr, nullptr, const_cast<char* const*>(words.data()), environ) == 0);
}

Process::~Process() {
    if (id_ == 0) return;
    kill(id_, SIGTERM);
    waitpid(id_, nullptr, 0);
}

int Process::wait() {
    int status = 0;
    REQUIRE(eventually([&] { return waitpid(id_, &status, WNOHANG) == id_; }));
    id_ = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

Desktop::Desktop(const Scratch& folder)
    : folder_(folder),
      server_("Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1440x900x24 >display 2>/dev/null", folder) {
    REQUIRE_MESSAGE(eventually([&] { return contents(folder, "display").ends_with('\n'); }), "Xvfb did not start");
    display_ = fmt::format("env -u WAYLAND_DISPLAY DISPLAY=:{}", std::stoi(folder.read("display")));
}

void Desktop::start(const std::string& arguments) {
    std::filesystem::remove(folder_ / "landmarks");
    editor_.emplace(
        fmt::format("{} XDG_CONFIG_HOME=\"$PWD\" '{}' --landmarks landmarks {}", display_, editor_program(), arguments),
        folder_);
    await("idle");
}

int Desktop::exit_status() {
    return editor_->wait();
}

std::optional<Desktop::Landmark> Desktop::find(const std::string& name) const {
    const std::string all = "\n" + contents(folder_, "landmarks");
    // Take the last match, since what is drawn last lies on top.
    const size_t at = all.rfind("\n" + name + "\t");
    if (at == std::string::npos) return std::nullopt;
    std::istringstream fields(all.substr(at + name.size() + 2));
    Landmark landmark;
    std::getline(fields, landmark.text, '\t') >> landmark.left >> landmark.top >> landmark.right >> landmark.bottom;
    return landmark;
}

Desktop::Landmark Desktop::await(const std::string& name) const {
    std::optional<Landmark> found;
    const bool appeared = eventually([&] { return (found = find(name)).has_value(); });
    REQUIRE_MESSAGE(appeared, "the window does not show ", name, ", but:\n", contents(folder_, "landmarks"));
    return *found;
}

void Desktop::send(const std::string& arguments, bool settle) {
    const std::string frame = await("frame").text;
    REQUIRE(Process(display_ + " xdotool " + arguments, folder_).wait() == 0);
    if (settle) REQUIRE(eventually([&] { return await("frame").text != frame && find("idle"); }));
}

void Desktop::click(const std::string& name, double x, double y, bool settle) {
    const Landmark at = await(name);
    send(fmt::format("search --onlyvisible --name Tensorpass mousemove --window %1 {:.0f} {:.0f} click 1",
                     at.left + x * (at.right - at.left), at.top + y * (at.bottom - at.top)),
         settle);
}

std::string Desktop::text(const std::string& name) {
    return await(name).text;
}

bool Desktop::shows(const std::string& name) {
    await("idle");
    return find(name).has_value();
}

void Desktop::key(const std::string& keys, bool settle) {
    send("key --delay 0 " + keys, settle);
}

void Desktop::type(const std::string& text) {
    send("type --delay 0 '" + text + "'");
}

void Desktop::choose_file(const std::string& name) {
    await("file name");
    type(name);
    REQUIRE(eventually([&] { return text("file name") == name; }));
    key("Return");
}

void Desktop::drop(const std::string& name) {
    const std::string frame = await("frame").text;
    const std::string command = fmt::format("{} '{}' '{}'", display_, TENSORPASS_DROP, to_utf8(folder_ / name));
    REQUIRE(Process(command, folder_).wait() == 0);
    REQUIRE(eventually([&] { return await("frame").text != frame && find("idle"); }));
}

}  // namespace tp::test
