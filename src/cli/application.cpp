#include "cli/application.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <new>
#include <sstream>

#include "cli/commands.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/version.hpp"

namespace gpumem::cli {
namespace {

// CLI11 would take "--dry-run" for the path in "--json --dry-run".
std::string as_value(const Option& option, const std::string& word) {
  if (!option.name.starts_with('-') || !(word.starts_with("--") || word == "-h")) return word;
  throw InputError(fmt::format("{} needs its {} before {}", option.name, option.placeholder, word));
}

void declare(CLI::App& app, const Option& option, bool* flag) {
  app.add_flag(option.name, *flag, option.help);
}

void declare(CLI::App& app, const Option& option, std::optional<std::string>* value) {
  const auto store = [value, &option](const std::string& text) { *value = as_value(option, text); };
  app.add_option_function<std::string>(option.name, store, option.help)->type_name(option.placeholder);
}

// Takes the words as they came: CLI11's own conversion would unpack "[a,b]".
void declare(CLI::App& app, const Option& option, std::vector<std::string>* values) {
  const auto store = [values, &option](const CLI::results_t& words) {
    for (const std::string& word : words) values->push_back(as_value(option, word));
    return true;
  };
  CLI::Option* declared = app.add_option(option.name, store, option.help)->type_name(option.placeholder);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!option.name.starts_with('-')) declared->expected(1, -1)->allow_extra_args();
}

void declare(CLI::App& app, const Command& command) {
  CLI::App& sub = *app.add_subcommand(command.name, command.summary);
  sub.footer("Examples:\n  " + join(command.examples, "\n  "));
  sub.allow_extras();
  for (const Option& option : command.options) {
    std::visit([&](auto* target) { declare(sub, option, target); }, option.target);
  }
}

[[noreturn]] void reject_extra(const Command& command, const std::string& word) {
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) names.push_back(option.name);
  }
  if (word.starts_with("--")) throw InputError(unknown_name("option", word.substr(0, word.find('=')), names));
  throw InputError(fmt::format("unexpected argument '{}'; see 'gpumem {} --help'", word, command.name));
}

ExitStatus dispatch(int argc, const char* const* argv) {
  CLI::App app("Which memory access pattern is faster on this GPU, and why.", "gpumem");
  app.set_version_flag("--version", fmt::format("gpumem {}", version()));
  app.require_subcommand(0, 1)->allow_extras();
  app.footer("Examples:\n  gpumem run --suite transpose\n  gpumem run --help");
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) declare(app, command);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    std::ostringstream text;
    app.exit(help_or_version, text);
    write_output("-", text.str());
    return ExitStatus::ok;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what());
  }

  const std::vector<std::string> extras = app.remaining(true);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.push_back(command.name);
    if (!app.got_subcommand(command.name)) continue;
    for (const std::string& word : extras) {
      if (word != "--") reject_extra(command, word);
    }
    return command.run();
  }
  if (!extras.empty()) throw InputError(unknown_name("command", extras.front(), names));
  write_diagnostic(app.help());
  return ExitStatus::bad_input;
}

ExitStatus complain(const std::exception& error, ExitStatus status) {
  std::string_view rest = error.what();
  std::string message = "gpumem: ";
  for (size_t end = 0; end != std::string_view::npos; rest.remove_prefix(end + 1)) {
    end = rest.find('\n');
    message += printable(rest.substr(0, end)) + "\n";
  }
  write_diagnostic(message);
  return status;
}

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override {
    return "out of host memory; give a smaller input, or allow more (ulimit -v)";
  }
};

// A closed pipe, a file size limit and a lack of memory become errors that unwind and say their cause.
void survive_limits() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler([] { throw OutOfMemory(); });
}

}  // namespace

Style stdout_style() {
  const char* no_colour = std::getenv("NO_COLOR");
  return {.colour = isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0')};
}

ExitStatus run_application(int argc, const char* const* argv) {
  survive_limits();
  try {
    return dispatch(argc, argv);
  } catch (const InputError& error) {
    return complain(error, ExitStatus::bad_input);
  } catch (const NoGpuError& error) {
    return complain(error, ExitStatus::no_gpu);
  } catch (const std::exception& error) {
    return complain(error, ExitStatus::failed);
  }
}

}  // namespace gpumem::cli
