#pragma once

// A subcommand as plain data. Only application.cpp sees CLI11, which is slow to compile.

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "util/error.hpp"
#include "util/style.hpp"

namespace gpumem::cli {

struct Option {
  std::string name;         // "--suite"; without dashes, a positional argument
  std::string placeholder;  // "NAME"
  std::string help;

  // A flag, a value, or a repeatable value. It must live as long as the command's `run`.
  std::variant<bool*, std::optional<std::string>*, std::vector<std::string>*> target;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Option> options;
  std::function<ExitStatus()> run;
};

// Colour where stdout is a terminal and NO_COLOR is not set.
Style stdout_style();

}  // namespace gpumem::cli
