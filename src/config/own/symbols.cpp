#include "config/own/symbols.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::own {
namespace {

// Outer scopes and a template's arguments may be left out. A full name or a symbol comes before any such
// match.
std::vector<std::string> symbols_named(const std::string& name, const Compiled& module) {
  const std::string wanted = (name.starts_with("::") ? "" : "::") + without_spaces(name);
  std::vector<std::string> symbols;
  for (const auto& [symbol, bytes] : module.variable_bytes) {
    const std::string full_name = "::" + without_spaces(demangled(symbol));
    if (symbol == name || full_name == wanted) return {symbol};
    if (full_name.ends_with(wanted) || full_name.substr(0, full_name.find('<')).ends_with(wanted))
      symbols.push_back(symbol);
  }
  return symbols;
}

}  // namespace

std::map<std::string, BufferId> Symbols::buffers_in(const Compiled& module, const Draft& draft) {
  std::map<std::string, BufferId> buffers;
  for (size_t i = 0; i < description_.buffers.size(); ++i) {
    if (description_.buffers[i].place != Place::symbol) continue;
    for (const auto& [symbol, bytes] : module.variable_bytes) variables_.insert(demangled(symbol));
    const Formula& name = description_.buffers[i].symbol;
    std::vector<std::string> symbols = symbols_named(name.text, module);
    if (symbols.empty()) continue;
    if (symbols.size() > 1) {
      std::ranges::transform(symbols, symbols.begin(), demangled);
      draft.point.fail(name.where,
                       fmt::format("several variables have this name; choose from: {}", join(symbols, ", ")));
    }
    const Buffer& buffer = draft.experiment.buffers[i];
    if (const uint64_t bytes = module.variable_bytes.at(symbols[0]); buffer.bytes() > bytes) {
      draft.point.fail(
          name.where,
          fmt::format(R"(the variable has {} bytes, and the buffer {}; make its "count" at most {})", bytes,
                      buffer.bytes(), bytes / size_of(buffer.type)));
    }
    if (!buffers.try_emplace(symbols[0], BufferId{i}).second)
      draft.point.fail(name.where, "another buffer is this variable already; remove one of them");
    found_.insert(i);
  }
  return buffers;
}

void Symbols::check_all_found() const {
  for (size_t i = 0; i < description_.buffers.size(); ++i) {
    const Formula& symbol = description_.buffers[i].symbol;
    if (description_.buffers[i].place != Place::symbol || found_.contains(i)) continue;
    throw InputError(
        fmt::format("{}: {}\nA symbol is a __constant__ or __device__ variable of the source.", symbol.where,
                    unknown_name("symbol", symbol.text, {variables_.begin(), variables_.end()})));
  }
}

}  // namespace gpumem::own
