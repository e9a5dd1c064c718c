#include "util/files.hpp"

#include <sys/resource.h>

#include <csignal>

#include "support/errors.hpp"
#include "support/program.hpp"

namespace gpumem::testing {
namespace {

namespace fs = std::filesystem;

auto entries(const Scratch& scratch) { return std::distance(fs::directory_iterator(scratch.path("")), {}); }

TEST(Files, CheckingAPathLeavesNoTrace) {
  const Scratch scratch;
  check_writable(scratch.write("old.json", "old"));
  check_writable(scratch.path("new.json"));
  EXPECT_EQ(scratch.read("old.json"), "old");
  EXPECT_EQ(entries(scratch), 1);
  EXPECT_REJECTED(check_writable(scratch.path("absent/new.json")), "No such file or directory");
  EXPECT_REJECTED(check_writable(scratch.path("")), "Is a directory");
}

TEST(Files, AWriteThatFailsKeepsTheEarlierFile) {
  const Scratch scratch;
  const std::string path = scratch.write("results.json", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  EXPECT_REJECTED(write_output(path, std::string(1000, 'x')), "File too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(scratch.read("results.json"), "old");
  EXPECT_EQ(entries(scratch), 1);
}

TEST(Files, ReplacingKeepsLinksAndPermissions) {
  const Scratch scratch;
  fs::permissions(scratch.write("target", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("target", scratch.path("link"));
  write_output(scratch.path("link"), "new");
  EXPECT_EQ(scratch.read("target"), "new");
  EXPECT_EQ(fs::status(scratch.path("target")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, ALinkToNothingYetIsFollowedAndALoopIsRefused) {
  const Scratch scratch;
  fs::create_symlink("target", scratch.path("link"));
  write_output(scratch.path("link"), "new");
  EXPECT_EQ(scratch.read("target"), "new");
  fs::create_symlink("loop", scratch.path("loop"));
  EXPECT_REJECTED(check_writable(scratch.path("loop")), "Too many levels of symbolic links");
}

}  // namespace
}  // namespace gpumem::testing
