#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gpumem {

// These three throw InputError with the path and the system's reason.

// Refuses a file of more than `limit` bytes without reading it all.
std::string read_file(const std::filesystem::path& path, uint64_t limit);

// Whether write_output() could succeed, leaving what is there untouched.
void check_writable(const std::string& path);

// Replaces the file in one step, so that a reader or a crash never meets half of it. "-" is stdout.
void write_output(const std::string& path, std::string_view contents);

// To stderr. Where that is full or closed the text is lost, and the work goes on.
void write_diagnostic(std::string_view text);

}  // namespace gpumem
