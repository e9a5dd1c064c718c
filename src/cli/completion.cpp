// Bash completion, made of the commands themselves. The script starts no process, so Tab is instant.

#include <fmt/format.h>

#include <set>

#include "cli/commands.hpp"
#include "suites/catalog.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem::cli {
namespace {

using Words = std::set<std::string>;

// Where nothing matches, bash offers file names.
constexpr std::string_view kScript = R"(# Made by 'gpumem completion'.
_gpumem() {{
  local typed=$2 before=$3 words='' word
  case ${{COMP_WORDS[1]}}:$before:$typed in
{}  esac
  ((COMP_CWORD == 1)) && words='{}'
  COMPREPLY=()
  for word in $words; do
    [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
  done
  [[ ${{COMPREPLY[0]-}} != *= ]] || compopt -o nospace
}}
complete -o default -F _gpumem gpumem
)";

// The catalog's names, or what the placeholder spells out: "N|all" gives "all".
Words values_of(const Option& option) {
  Words words;
  for (const SuitePtr& suite : catalog()) {
    if (option.name == "--suite" || option.name == "suite") words.insert(suite->name);
    for (const VariantInfo& variant : suite->variants) {
      if (option.name == "--variant") words.insert(variant.name);
    }
    for (const Parameter& parameter : suite->parameters) {
      if (option.name == "--set" || option.name == "--where") words.insert(parameter.name + "=");
    }
  }
  for (const std::string& choice : split(option.placeholder, '|')) {
    if (choice == lowercase(choice)) words.insert(choice);
  }
  return words;
}

std::string spaced(const Words& words) { return join({words.begin(), words.end()}, " "); }

// After an option come its values; otherwise options, if a dash is typed; otherwise positional arguments.
std::string cases_of(const Command& command) {
  const auto line = [&](const std::string& pattern, const Words& words) {
    return fmt::format("    {}:{}) words='{}' ;;\n", command.name, pattern, spaced(words));
  };
  std::string cases;
  Words options{"--help"}, positionals;
  for (const Option& option : command.options) {
    if (!option.name.starts_with('-')) {
      positionals.merge(values_of(option));
      continue;
    }
    options.insert(option.name);
    if (!std::holds_alternative<bool*>(option.target)) cases += line(option.name + ":*", values_of(option));
  }
  return cases + line("*:-*", options) + line("*", positionals);
}

ExitStatus print_script() {
  std::string cases;
  Words first_words{"--help", "--version"};
  for (const Command& command : all_commands()) {
    first_words.insert(command.name);
    cases += cases_of(command);
  }
  write_output("-", fmt::format(kScript, cases, spaced(first_words)));
  return ExitStatus::ok;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the completion script for bash",
          .examples = {"source <(gpumem completion)"},
          .run = print_script};
}

}  // namespace gpumem::cli
