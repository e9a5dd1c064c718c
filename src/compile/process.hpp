#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpumem {

// Runs a program from PATH in `folder`, with no shell, and gives its exit status. What it prints goes to
// `log`, in that folder. Throws std::system_error if it cannot be started.
int run_program(std::vector<std::string> words, const std::filesystem::path& folder, const std::string& log);

}  // namespace gpumem
