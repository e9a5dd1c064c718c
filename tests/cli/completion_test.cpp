#include <gmock/gmock.h>

#include "cli/commands.hpp"
#include "support/program.hpp"
#include "util/text.hpp"

namespace gpumem::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

// What Tab offers at the end of "gpumem LINE".
std::vector<std::string> offers(const std::string& line) {
  const Outcome outcome = shell(Scratch(), "source <(gpumem completion); COMP_WORDS=(gpumem " + line + R"()
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      _gpumem gpumem "${COMP_WORDS[@]: -1}" "${COMP_WORDS[@]: -2:1}"
      echo "${COMPREPLY[@]}")");
  return split(outcome.out, ' ');
}

TEST(Completion, OffersEveryCommandAndItsOptions) {
  const std::vector<std::string> commands = offers("''");
  for (const cli::Command& command : cli::all_commands()) {
    EXPECT_THAT(commands, Contains(command.name));
    std::vector<std::string> options{"--help"};
    for (const cli::Option& option : command.options) {
      if (option.name.starts_with('-')) options.push_back(option.name);
    }
    EXPECT_THAT(offers(command.name + " --"), ::testing::UnorderedElementsAreArray(options));
  }
}

TEST(Completion, OffersValuesAndLeavesPathsToBash) {
  EXPECT_THAT(offers("run --suite tr"), ElementsAre("transpose"));
  EXPECT_THAT(offers("list copy ba"), ElementsAre("banks"));
  EXPECT_THAT(offers("trace --dry-run --variant tun"), ElementsAre("tuned"));
  EXPECT_THAT(offers("run --set sha"), ElementsAre("shape="));
  EXPECT_THAT(offers("run --cache ''"), ElementsAre("cold", "warm"));
  EXPECT_THAT(offers("run --config co"), ElementsAre(""));
}

}  // namespace
}  // namespace gpumem::testing
