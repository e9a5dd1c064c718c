#include "compare/cells.hpp"

#include <fmt/format.h>

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::compare {

std::string name_in(std::string_view cell) {
  const std::string_view unguarded = cell.substr(std::min(cell.find_first_not_of('\''), cell.size()));
  return printable(trim(unguarded.size() < cell.size() && looks_like_formula(unguarded) ? unguarded : cell));
}

std::string sorted_params(std::string_view cell) {
  std::string text = name_in(cell);
  const auto name_at = [&](size_t start) {
    return lowercase(std::string_view(text).substr(start, text.find('=', start) - start));
  };
  bool tidy = true;  // as gpumem writes them
  for (size_t start = 0, space = 0; tidy && (space = text.find(' ', start)) != std::string::npos;
       start = space + 1)
    tidy = space > start && name_at(start) < name_at(space + 1);
  if (tidy) return text;

  std::vector<std::string> pairs = split(text, ' ');
  std::erase(pairs, "");
  std::ranges::sort(pairs, {},
                    [](const std::string& pair) { return lowercase(pair.substr(0, pair.find('='))); });
  return join(pairs, " ");
}

// Spreadsheets write booleans in their user's language.
bool truth_of(const Cells& cells, Column column, bool otherwise) {
  if (cells[column].empty()) return otherwise;
  const std::string word = lowercase(cells[column]);
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"true", "1", "yes", "wahr", "vrai", "verdadero", "vero", "waar"})) return true;
  if (is_among({"false", "0", "no", "falsch", "faux", "falso", "onwaar"})) return false;
  throw InputError(fmt::format("{} is '{}', which is neither true nor false", kColumns[column.index], word));
}

Status status_in(std::string_view cell) {
  if (cell.empty() || cell == "ok") return Status::ok;
  std::vector<std::string> names;
  for (const Status status :
       {Status::ok, Status::wrong, Status::failed, Status::unchecked, Status::skipped}) {
    if (names.emplace_back(name_of(status)) == lowercase(cell)) return status;
  }
  throw InputError(unknown_name("status", cell, names));
}

}  // namespace gpumem::compare
