#include "trace/source_text.hpp"

#include <array>
#include <cctype>
#include <utility>

#include "embedded/kernels.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr size_t kMostLines = 12;  // of a statement, on either side of the one that is asked for

std::string_view code_of(std::string_view line, bool is_python) {
  return trim(line.substr(0, line.find(is_python ? "#" : "//")));
}

// Whether the statement on that line continues on the next, as far as the look of the two can tell.
bool goes_on(const std::vector<std::string>& lines, size_t i, bool is_python) {
  const std::string_view code = code_of(lines[i], is_python), next = code_of(lines[i + 1], is_python);
  if (code.empty() || next.empty() || code.starts_with('#') || next.starts_with('#')) return false;
  if (is_python)
    return code.find_last_of("([,\\+-*/&|") == code.size() - 1 || next.find_first_of(")]+*/&|") == 0;
  const bool is_heading =
      code.ends_with("else") ||
      (code.ends_with(')') && std::ranges::count(code, '(') <= std::ranges::count(code, ')') &&
       std::ranges::any_of(std::array{"if", "for", "while", "else", "} else"},
                           [&](const char* word) { return code.starts_with(word); }));
  const bool is_label = code.ends_with(':') && std::isalpha(static_cast<unsigned char>(code[0])) != 0 &&
                        code.find_first_of("(?") == std::string_view::npos;
  return !is_heading && !is_label && !code.ends_with("*/") && code.find_last_of(";{}\\") != code.size() - 1;
}

// A user's file may have the name of a suite's.
bool is_in_catalog(const Module& module) {
  const std::string ptx_name = std::filesystem::path(module.name()).replace_extension("ptx").string();
  const auto ptx = embedded_kernels().find(ptx_name);
  return ptx != embedded_kernels().end() && ptx->second == module.ptx();
}

}  // namespace

std::string SourceText::contents_of(std::string_view path) const {
  if (path.empty()) return module_.ptx();
  if (is_in_catalog(module_)) {
    for (const auto& [name, contents] : embedded_kernels()) {
      if (path.ends_with("kernels/" + std::string(name))) return std::string(contents);
    }
  }
  try {
    std::error_code ignored;
    const std::filesystem::path file = std::filesystem::path(module_.name()).parent_path() / path;
    return std::filesystem::is_regular_file(file, ignored) ? read_file(file, 16 * kMiB) : "";
  } catch (const InputError&) {
    return "";
  }
}

std::string SourceText::at(ptx::Place place) {
  const auto [file, is_new] = files_.try_emplace(place.path);
  std::vector<std::string>& lines = file->second;
  if (is_new) lines = split(contents_of(place.path), '\n');
  if (place.line <= 0 || std::cmp_greater(place.line, lines.size())) return "";
  const bool is_python = place.path.ends_with(".py");
  const size_t at = place.line - 1;
  size_t first = at, last = at;
  while (first > 0 && at - first < kMostLines && goes_on(lines, first - 1, is_python)) --first;
  while (last + 1 < lines.size() && last - at < kMostLines && goes_on(lines, last, is_python)) ++last;
  std::string text;
  for (size_t i = first; i < last; ++i) text.append(code_of(lines[i], is_python)).append(" ");
  return printable(text.append(first < last ? trim(lines[last]) : lines[last]));
}

}  // namespace gpumem::trace
