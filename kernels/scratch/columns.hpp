#pragma once

#include <cstdint>

namespace scratch {

// Levels whose loads are in flight together. Windows are short, so their batches are too.
constexpr int kBatch = 8;
constexpr int kWindowBatch = 4;

// Inputs and outputs are [level][column], so neighbouring threads touch neighbouring words.
struct Columns {
  uint64_t count;
  int levels;
};

}  // namespace scratch
