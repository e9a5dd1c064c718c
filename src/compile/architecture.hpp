#pragma once

// Chooses the one architecture that a source is compiled for.

#include <string>
#include <vector>

namespace gpumem {

struct Architecture {
  int sm = 0;
  std::string suffix;  // "a" for features of that very card, "f" for those of its family

  std::string flag() const { return "-arch=sm_" + std::to_string(sm) + suffix; }

  // Otherwise the driver must compile the PTX.
  bool has_machine_code_for(int card) const { return sm <= card && sm / 10 == card / 10; }
};

// Takes -arch, -gencode and their like out of `flags`. Of the architectures that they name, this gives the
// newest that the card can run. Without any it gives the card's own, with all its features. Throws
// InputError.
Architecture take_architecture(std::vector<std::string>& flags, int card);

// If `more` name any architecture, those of `flags` no longer count.
void add_flags(std::vector<std::string>& flags, const std::vector<std::string>& more);

}  // namespace gpumem
