#include "util/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "util/unicode.hpp"

namespace gpumem {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter != b[j - 1]);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string_view trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::string without_spaces(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return kSpaces.contains(c); });
  return packed;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string wrap(std::string_view text, size_t width, std::string_view indent) {
  std::string wrapped;
  std::string line;
  const auto end_line = [&] {
    if (!line.empty()) wrapped += fmt::format("{}{}\n", indent, line);
    line.clear();
  };
  for (const std::string& word : split(text, ' ')) {
    if (indent.size() + width_of(line) + 1 + width_of(word) > width) end_line();
    line += (line.empty() ? "" : " ") + word;
  }
  end_line();
  return wrapped;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  for (size_t at = 0; (at = safe.find('\xc2', at)) != std::string::npos; ++at) {
    if ((safe[at + 1] & 0xe0) == 0x80) safe.replace(at, 2, " ");  // U+0080 to U+009F
  }
  return safe;
}

std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& known) {
  constexpr size_t kLongestShown = 80;
  const std::string shown = printable(name.substr(0, kLongestShown));
  const std::string message = fmt::format("unknown {} '{}'", kind, shown);
  if (known.empty()) return message + "; there are none";

  const auto distance = [&](const std::string& other) {
    return edit_distance(lowercase(shown), lowercase(other));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  const bool close =
      distance(nearest) <= std::max<size_t>(2, nearest.size() / 3) && distance(nearest) < nearest.size();
  return fmt::format("{}{} Choose from: {}", message,
                     close ? fmt::format("; did you mean '{}'?", nearest) : ".", join(known, ", "));
}

}  // namespace gpumem
