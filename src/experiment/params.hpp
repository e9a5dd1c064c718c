#pragma once

#include <map>
#include <string>

namespace gpumem {

// One point of a sweep. Each value has one spelling and no spaces, so equal points have equal keys.
using Params = std::map<std::string, std::string>;

// "dtype=f32 shape=8192x8192"
inline std::string format_params(const Params& params) {
  std::string text;
  for (const auto& [name, value] : params)
    text.append(text.empty() ? "" : " ").append(name).append(value.empty() ? "" : "=").append(value);
  return text;
}

}  // namespace gpumem
