#pragma once

// Which bytes of each buffer are right, as the steps of some work go by. A launch that runs only a sample of
// its blocks leaves its outputs incomplete, and whatever is computed from those is not to be trusted either.

#include <functional>
#include <span>
#include <vector>

#include "executor/executor.hpp"

namespace gpumem::trace {

class Coverage {
 public:
  // `buffers` may be empty, and then any of `bindings` may be written.
  Coverage(const Bindings& bindings, std::span<const Buffer> buffers);

  bool reads_incomplete_data(const gpumem::Step& step) const;

  // For a step that ran whole on complete data.
  void add_exact(const gpumem::Step& step);

  // For any other. `written_in` says what it wrote, of which nothing is final if it read incomplete data.
  void add_inexact(const gpumem::Step& step, bool is_stale,
                   const std::function<Sample::Written(Region)>& written_in);

  std::vector<Sample::Written> written() const;

 private:
  struct State {
    Region region;
    bool is_writable = true;
    bool is_complete = true;
    Sample::Written written;
  };

  std::vector<State> buffers_;
};

}  // namespace gpumem::trace
