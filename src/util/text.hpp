#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpumem {

std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);
std::string without_spaces(std::string_view text);

// The trimmed pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

std::string replaced(std::string text, const std::string& from, const std::string& to);

// "1 row", "2 rows"
std::string counted(size_t count, std::string_view noun);

// Breaks at spaces into lines of at most `width` columns, each ended by a newline.
std::string wrap(std::string_view text, size_t width, std::string_view indent = "");

// Users' text with its control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

// "unknown suite 'cpy'; did you mean 'copy'? Choose from: copy, transpose"
std::string unknown_name(std::string_view kind, std::string_view name, const std::vector<std::string>& known);

}  // namespace gpumem
