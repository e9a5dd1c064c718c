#include "experiment/module.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem {
namespace {

// ".param .u64 k_param_0" or ".param .align 4 .b8 k_param_1[12]"
Kernel::Parameter read_parameter(std::string_view declaration) {
  Kernel::Parameter parameter;
  for (const std::string& word : split(printable(declaration), ' ')) {
    if (word.size() > 2 && word[0] == '.' && word.find_first_not_of("0123456789", 2) == std::string::npos) {
      parameter = {word.substr(1), static_cast<uint32_t>(parse_integer(word.substr(2), 8, 128) / 8)};
    }
  }
  if (const size_t open = declaration.find('['); open != std::string_view::npos) {
    parameter.bytes *=
        parse_integer(declaration.substr(open + 1, declaration.find(']') - open - 1), 1, 1 << 16);
  }
  return parameter;
}

// ".maxntid 256, 1, 1", of which later extents may be left out.
std::optional<Dim3> read_extents(std::string_view directives, std::string_view name) {
  const size_t at = directives.find(name);
  if (at == std::string_view::npos) return std::nullopt;
  Dim3 extents;
  const std::string numbers(directives.substr(at + name.size(), 64));
  std::sscanf(numbers.c_str(), "%9lu ,%9lu ,%9lu", &extents.x, &extents.y, &extents.z);
  return extents;
}

std::vector<Kernel> read_kernels(std::string_view ptx) {
  constexpr std::string_view kEntry = ".entry";
  std::vector<Kernel> kernels;
  for (size_t at = ptx.find(kEntry); at != std::string_view::npos; at = ptx.find(kEntry, at + 1)) {
    const size_t line = ptx.rfind('\n', at) + 1;
    const size_t body = ptx.find_first_of("{;", at);
    const bool in_comment_or_path =
        ptx.substr(line, at - line).find_first_of("/\"") != std::string_view::npos;
    if (in_comment_or_path || body == std::string_view::npos || ptx[body] == ';') continue;

    const std::string_view head = trim(ptx.substr(at + kEntry.size(), body - at - kEntry.size()));
    Kernel kernel{.symbol = std::string(head.substr(0, head.find_first_of("( \t\r\n")))};
    kernel.name = without_spaces(kernel_name(kernel.symbol));
    if (const size_t open = head.find('('); open != std::string_view::npos) {
      for (const std::string& declaration : split(head.substr(open + 1, head.find(')') - open - 1), ',')) {
        if (!declaration.empty()) kernel.parameters.push_back(read_parameter(declaration));
      }
    }
    kernel.largest_block = read_extents(head, ".maxntid");
    kernel.required_block = read_extents(head, ".reqntid");
    kernel.cluster = read_extents(head, ".reqnctapercluster");
    kernel.needs_cluster = head.contains(".explicitcluster");
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

// The demangler declines a symbol of more than 1024 characters, and CUTLASS makes those. The name comes first
// in it: "_ZN7cutlass4gemmI..." is "cutlass::gemm<...>".
std::string abridged_name(std::string_view symbol) {
  std::string_view rest = symbol.substr(2);
  const bool is_nested = rest.starts_with('N');
  std::vector<std::string> parts;
  do {
    rest.remove_prefix(std::min(rest.find_first_not_of("NL"), rest.size()));
    size_t length = 0;
    const auto [text, error] = std::from_chars(rest.begin(), rest.end(), length);
    if (error != std::errc{} || std::cmp_greater(length, rest.end() - text)) break;
    const std::string_view part(text, length);
    parts.emplace_back(part.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : part);
    rest = {text + length, rest.end()};
  } while (is_nested);
  return parts.empty() ? std::string(symbol) : join(parts, "::") + (rest.starts_with('I') ? "<...>" : "");
}

}  // namespace

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return text ? text.get() : symbol;
}

// "_Z6paddedIfEvPT_" is "void padded<float>(float*)", and so "padded<float>".
std::string kernel_name(const std::string& symbol) {
  const std::string declaration = demangled(symbol);
  if (declaration.starts_with("_Z")) return abridged_name(symbol);
  std::string_view name = declaration;
  if (name.starts_with("void ")) name.remove_prefix(5);
  for (int depth = 0; name.ends_with(')') || (depth > 0 && !name.empty());) {
    depth += static_cast<int>(name.back() == ')') - static_cast<int>(name.back() == '(');
    name.remove_suffix(1);
  }
  return std::string(name);
}

std::string variable_name(const std::string& symbol) {
  const std::string name = demangled(symbol);
  return name.substr(name.rfind(':') + 1);
}

Module::Module(std::string name, std::string image, std::string ptx)
    : name_(std::move(name)), image_(std::move(image)), ptx_(std::move(ptx)), kernels_(read_kernels(ptx_)) {}

bool runs_on(int target, std::string_view suffix, int sm) {
  return target <= sm && (suffix != "a" || target == sm) && (suffix != "f" || target / 10 == sm / 10);
}

std::string Module::unfit_for(int sm) const {
  const size_t at = ptx_.find("\n.target");
  int target = 0;
  char letter = 0;
  if (at == std::string::npos ||
      std::sscanf(ptx_.substr(at, 64).c_str(), " .target sm_%3d%c", &target, &letter) < 1)
    return "";
  const std::string suffix(letter == 'a' || letter == 'f' ? 1 : 0, letter);
  return runs_on(target, suffix, sm)
             ? ""
             : fmt::format("its PTX is for sm_{}{}, which sm_{} cannot run", target, suffix, sm);
}

std::vector<const Kernel*> Module::instances_of(std::string_view name) const {
  constexpr std::string_view kUnnamed = "(anonymousnamespace)::";
  const std::string opening = without_spaces(name) + "<";
  std::vector<const Kernel*> instances;
  for (const Kernel& kernel : kernels_) {
    if (kernel.name.substr(kernel.name.starts_with(kUnnamed) ? kUnnamed.size() : 0).starts_with(opening))
      instances.push_back(&kernel);
  }
  return instances;
}

const Kernel& Module::kernel(std::string_view name) const {
  const std::string wanted = without_spaces(name);
  std::vector<std::string> names;
  for (const Kernel& kernel : kernels_) {
    if (kernel.unique_name() == wanted || kernel.symbol == wanted) return kernel;
    names.push_back(kernel.unique_name());
  }
  if (const auto instances = instances_of(name); instances.size() == 1) return *instances[0];
  throw InputError(name_ + ": " + unknown_name("kernel", name, names));
}

}  // namespace gpumem
