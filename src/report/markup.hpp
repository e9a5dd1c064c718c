#pragma once

#include <string>
#include <string_view>

namespace gpumem::report {

// Users' text, so that HTML and XML show it as it is, in an element or in an attribute.
std::string escape_markup(std::string_view text);

// CSS variables for light and dark. --c0 to --c7 tell series apart.
constexpr int kSeriesColours = 8;
constexpr std::string_view kPalette = R"(
:root { color-scheme: light dark; --paper: #fff; --panel: #f6f8fa; --ink: #1f2328; --dim: #59636e; --rule: #d8dee4;
  --good: #1a7f37; --bad: #cf222e; --warn: #9a6700; --quiet: #8c959f; --c0: #0969da; --c1: #d1570d; --c2: #12876f;
  --c3: #a13fc7; --c4: #a88200; --c5: #d6336c; --c6: #0e9fc4; --c7: #6e7781 }
@media (prefers-color-scheme: dark) { :root { --paper: #0d1117; --panel: #161b22; --ink: #e6edf3; --dim: #9aa4af;
  --rule: #30363d; --good: #3fb950; --bad: #ff7b72; --warn: #d29922; --quiet: #6e7681; --c0: #58a6ff; --c1: #ffa657;
  --c2: #3ecfa8; --c3: #d2a8ff; --c4: #e3c548; --c5: #ff80ab; --c6: #7fe3ff; --c7: #adb6c0 } }
)";

}  // namespace gpumem::report
