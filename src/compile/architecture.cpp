#include "compile/architecture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <tuple>

#include "experiment/module.hpp"
#include "util/error.hpp"

namespace gpumem {
namespace {

Architecture native(int card) { return {card, card >= 90 ? "a" : ""}; }

// "sm_90a", "compute_80", "native" or "arch=compute_90a,code=sm_90a", whose first part decides the PTX.
Architecture named_by(const std::string& option, const std::string& value, int card) {
  if (value == "native" || value == "all" || value == "all-major") return native(card);
  const size_t digits = value.find('_');
  int sm = 0;
  char suffix = 0;
  if (digits == std::string::npos || std::sscanf(value.c_str() + digits, "_%3d%c", &sm, &suffix) < 1)
    throw InputError(fmt::format("flags: {} needs an architecture such as sm_90a, not '{}'", option, value));
  return {sm, suffix == 'a' || suffix == 'f' ? std::string(1, suffix) : ""};
}

}  // namespace

Architecture take_architecture(std::vector<std::string>& flags, int card) {
  static const std::set<std::string> kOptions{"-arch", "--gpu-architecture", "-gencode", "--generate-code",
                                              "-code", "--gpu-code"};
  std::vector<Architecture> named;
  std::vector<std::string> others;
  for (size_t i = 0; i < flags.size(); ++i) {
    const size_t end = flags[i].find_first_of("= ");
    const std::string option = flags[i].substr(0, end);
    if (!kOptions.contains(option)) {
      others.push_back(flags[i]);
      continue;
    }
    const std::string value = end != std::string::npos ? flags[i].substr(end + 1)
                              : ++i < flags.size()     ? flags[i]
                                                       : "";
    if (option != "-code" && option != "--gpu-code") named.push_back(named_by(option, value, card));
  }
  flags = std::move(others);
  if (named.empty()) return native(card);
  return std::ranges::max(named, {}, [&](const Architecture& each) {
    return std::tuple(runs_on(each.sm, each.suffix, card), each.sm, each.suffix == "a", each.suffix);
  });
}

void add_flags(std::vector<std::string>& flags, const std::vector<std::string>& more) {
  std::vector<std::string> others = more;
  take_architecture(others, 0);
  if (others != more) take_architecture(flags, 0);
  flags.append_range(more);
}

}  // namespace gpumem
