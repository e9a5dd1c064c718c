#pragma once

#include <stdexcept>
#include <string>

namespace gpumem {

enum class ExitStatus { ok = 0, failed = 1, bad_input = 2, no_gpu = 3 };

// Something that the user typed or saved is wrong. The message names the cause and the remedy.
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

// There is no card, or no driver that can serve it.
struct NoGpuError : std::runtime_error {
  using runtime_error::runtime_error;
};

// This executor cannot run this variant. Its row is skipped and the rest goes on.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

// Calls `read`, and puts `where` (an option, a file, a JSON path) in front of any InputError.
template <class Read>
auto located(const std::string& where, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(where + ": " + error.what());
  }
}

}  // namespace gpumem
