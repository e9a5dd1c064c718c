#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "util/files.hpp"
#include "util/units.hpp"

namespace gpumem::testing {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "gpumem test XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  root_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string Scratch::write(const std::string& name, const std::string& contents) const {
  std::filesystem::create_directories((root_ / name).parent_path());
  write_output(path(name), contents);
  return path(name);
}

std::string Scratch::read(const std::string& name) const { return read_file(path(name), kGiB); }

static Outcome outcome_of(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  const Scratch scratch;
  posix_spawn_file_actions_t redirections;
  posix_spawn_file_actions_init(&redirections);
  posix_spawn_file_actions_addopen(&redirections, 1, scratch.path("out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&redirections, 2, scratch.path("err").c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &redirections, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirections);
  int status = 0;
  if (error != 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("cannot run " + words[0]);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), scratch.read("out"),
          scratch.read("err")};
}

Outcome gpumem(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
  std::vector<std::string> words{"env"};
  words.append_range(environment);
  words.emplace_back(GPUMEM_PROGRAM);
  words.append_range(arguments);
  return outcome_of(words);
}

Outcome shell(const Scratch& folder, const std::string& script) {
  return outcome_of(
      {"bash", "-c", R"(PATH=${0%/*}:$PATH; cd "$1" || exit; )" + script, GPUMEM_PROGRAM, folder.path("")});
}

std::string source_path(const std::string& relative) { return GPUMEM_SOURCE_DIR "/" + relative; }

}  // namespace gpumem::testing
