#include "runtime/model/file.hpp"

#include "tests/support/scratch.hpp"

using namespace tp;
using namespace tp::test;
namespace fs = std::filesystem;

namespace {

const Bytes kNew = Bytes::copy_of("new", 3);

}  // namespace

TEST_CASE("a staged file changes nothing until it is committed") {
    const Scratch scratch;
    const fs::path path = scratch.write("file", "old");
    { const StagedFile abandoned(path, kNew.span()); }
    StagedFile staged(path, kNew.span());
    CHECK(scratch.read("file") == "old");
    staged.commit();
    CHECK(scratch.read("file") == "new");
    CHECK(scratch.list() == std::vector<std::string>{"file"});
}

TEST_CASE("writing follows a link and keeps permissions") {
    const Scratch scratch;
    const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(scratch.write("file", "old"), owner_only);
    fs::create_symlink("file", scratch / "link");
    write_file(scratch / "link", kNew.span());
    CHECK(fs::is_symlink(scratch / "link"));
    CHECK(scratch.read("file") == "new");
    CHECK(fs::status(scratch / "file").permissions() == owner_only);
}

TEST_CASE("what cannot be read or written is refused, and leaves nothing behind") {
    const Scratch scratch;
    check_refused(Fault::File, "absent", [&] { write_file(scratch / "absent/file", kNew.span()); });
    check_refused(Fault::File, "folder", [&] { write_file(scratch.path(), kNew.span()); });
    check_refused(Fault::File, "folder", [&] { read_file(scratch.path()); });
    CHECK(scratch.list().empty());
    check_refused(Fault::File, "limit of 2", [&] { read_file(scratch.write("file", "abc"), 2); });
}
