#pragma once

#include <functional>
#include <map>

#include "trace/coverage.hpp"
#include "trace/launch_run.hpp"
#include "trace/loaded_module.hpp"
#include "trace/machine/tensor_descriptor.hpp"

namespace gpumem::trace {

// One execution of some work: its steps in turn, until one of them goes wrong.
class WorkRun {
 public:
  using Load = std::function<LoadedModule&(const ModulePtr&)>;

  WorkRun(const Options& options, LazyMemory& memory, Load load, const Work& work, const Bindings& bindings,
          const Needs& needs);

  // Throws Unsupported when a warp reaches an instruction that is not covered.
  Execution run();

  uint64_t instructions() const { return instructions_; }

 private:
  // What the steps so far have done to a module's variable.
  struct VariableState {
    Segment segment;
    bool is_set = false;  // it no longer holds its initial value
    bool is_complete = true;
  };

  Bindings place_buffers();
  Descriptors descriptors();
  Traffic run_step(const gpumem::Step& step);
  Traffic run_launch(const gpumem::Step& step, const Launch& launch);
  bool judge(LaunchRun& run);
  void set_up_memory(const Program& program, const Launch& launch);
  std::vector<Segment> segments_of(const gpumem::Step& step) const;
  LaunchRun::Request request_for(const gpumem::Step& step) const;
  void add_traffic(Traffic traffic, size_t step, bool is_one_of_several);

  const Options& options_;
  LazyMemory& memory_;
  Load load_;
  const Work& work_;
  const Needs& needs_;
  const std::vector<const Launch*> launches_ = work_.launches();
  std::map<std::byte*, VariableState> variables_;
  std::deque<TensorDescriptor> maps_;  // those that are passed by their address
  const Bindings& given_;
  const Bindings bindings_ = place_buffers();  // with each written variable in place of its buffer
  Coverage coverage_{bindings_, needs_.buffers};
  Sample sample_;
  Execution execution_;
  uint64_t instructions_ = 0;
};

}  // namespace gpumem::trace
