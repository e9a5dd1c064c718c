#pragma once

// All that gpumem knows of encodings. Each function hands its work to a library.

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace gpumem {

// A file's bytes as UTF-8, without a byte order mark. Spreadsheets and PowerShell write UTF-16. Throws
// InputError.
std::string decoded(std::string bytes);

// JSON on one line. A byte that is no UTF-8 becomes U+FFFD.
std::string json_line(const nlohmann::ordered_json& json);

// Repaired as JSON is.
std::string valid_utf8(const std::string& text);

// In a terminal's columns, of which an East Asian character takes two.
size_t width_of(std::string_view text);

}  // namespace gpumem
