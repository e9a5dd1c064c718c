#pragma once

// The same job on several cards. As with one, this process never initialises CUDA.

#include <functional>
#include <vector>

#include "engine/supervisor.hpp"

namespace gpumem {

// Both call a function in a child, which an interrupt ends. The first throws NoGpuError if the driver hangs.
std::vector<Device> list_cards(const std::function<std::vector<Device>()>& list, int timeout_seconds);
std::string text_from_child(const std::function<std::string()>& write);

struct Assignment {
  Job job;
  Listener listener;
};

// One result for each, in order. A card that cannot start is cut short with no rows, and costs the others
// nothing; if none can, this throws what supervise() threw for the first.
std::vector<Measurements> supervise_all(const std::vector<Assignment>& assignments, bool together);

}  // namespace gpumem
