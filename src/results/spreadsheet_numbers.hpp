#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpumem {

// A finite number as programs write it.
std::optional<double> plain_number(std::string_view text);

// Reads one file's numbers as spreadsheets write them: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234,5.
// What 1,234 means only the file's other numbers can tell.
class NumberReader {
 public:
  explicit NumberReader(char decimal_mark) : assumed_(decimal_mark) {}

  std::optional<double> read(std::string_view text, size_t line);

  // After the last number. If this is not the mark that was assumed, they must all be read again.
  // Throws InputError for a number that remains ambiguous.
  char decimal_mark() const;

 private:
  struct Doubt {
    std::string text;
    size_t line;
  };

  char assumed_;
  bool seen_assumed_ = false;
  bool seen_other_ = false;
  std::optional<Doubt> taken_as_fraction_, taken_as_thousands_;
};

}  // namespace gpumem
