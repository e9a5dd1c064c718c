#pragma once

// The measuring process says what it is about to do, so that its supervisor knows how long to wait, and whom
// to blame for a fault or a hang.

#include <functional>

#include "experiment/experiment.hpp"

namespace gpumem {

struct Activity {
  enum class Kind {
    bookkeeping,  // fills, comparisons and the like
    launch,       // one launch, or one sample of short ones
    start,        // of the driver, a module or a library, which may load hundreds of megabytes
    host,         // compiling or tracing, which waits for no card
  };
  Kind kind = Kind::bookkeeping;
  const Variant* variant = nullptr;
};

using Watcher = std::function<void(const Activity&)>;

// If `work` throws, the activity stays as it is and takes the blame.
template <class Work>
auto watched(const Watcher& watch, const Activity& activity, const Work& work) {
  watch(activity);
  auto result = work();
  watch({});
  return result;
}

}  // namespace gpumem
