#include "trace/source_text.hpp"

#include <utility>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "embedded/kernels.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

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
    return std::filesystem::is_regular_file(path, ignored) ? read_file(path, 16 * kMiB) : "";
  } catch (const InputError&) {
    return "";
  }
}

std::string SourceText::at(ptx::SourcePosition position) {
  const auto [file, is_new] = files_.try_emplace(position.path);
  std::vector<std::string>& lines = file->second;
  if (is_new) lines = split(contents_of(position.path), '\n');
  return position.line > 0 && std::cmp_less_equal(position.line, lines.size())
             ? printable(lines[position.line - 1])
             : "";
}

}  // namespace gpumem::trace
