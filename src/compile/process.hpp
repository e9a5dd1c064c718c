#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpumem {

// Runs a program from PATH in `folder`, with no shell, and gives its exit status. What it prints goes to
// `log`, in that folder, and so do its temporary files. Throws std::system_error if it cannot be started.
int run_program(std::vector<std::string> words, const std::filesystem::path& folder, const std::string& log);

// `otherwise` if it is not set.
std::string environment_variable(const char* name, const char* otherwise = "");

// The file that run_program() would start; empty if there is none.
std::filesystem::path find_program(const std::string& name);

// Waits until no other process or thread holds one of this path. It ends with its process, however that ends.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& path);
  ~FileLock();
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace gpumem
