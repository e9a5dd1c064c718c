#pragma once

#include <optional>

#include "embedded/kernels.hpp"
#include "executor/executor.hpp"
#include "experiment/device.hpp"
#include "gpu/cublas.hpp"
#include "gpu/descriptors.hpp"
#include "gpu/driver.hpp"
#include "gpu/modules.hpp"

namespace gpumem::gpu {

inline Launch empty_launch() { return {embedded_module("verify"), "nothing"}; }

// A kernel of kernels/verify.cu, with enough blocks for that region.
Launch helper_launch(const char* kernel, Region over, std::vector<Argument> args, const Device& device);

// A card's context and its one stream: turns work, which is plain data, into driver calls.
class Stream {
 public:
  // Throws NoGpuError if the card will not take a context.
  explicit Stream(const Device& device);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  CUstream handle() const { return stream_.get(); }

  // Throws Unsupported for a step past the card's limits.
  Figures load(const Step& step);

  // Makes the descriptors and the copies of variables that the work needs on these buffers. Making those is
  // nothing that a graph could capture, so this comes first.
  void prepare(const Work& work, const Bindings& bindings);

  void enqueue(const Step& step, const Bindings& bindings);

  // The three parts of some work. The first and the last also copy its placed buffers in and out.
  void enqueue_before(const Work& work, const Bindings& bindings);
  void enqueue_timed(const Work& work, const Bindings& bindings);
  void enqueue_after(const Work& work, const Bindings& bindings);

  void copy(Address to, Region from) const;
  void wait() const;

  std::vector<const Modules::Variable*> variables_written_by(const Work& work) {
    return modules_.written_by(work);
  }
  void restore_variables(const Work& work);

  // Names a variant's own launches, and no fill or comparison, for profilers: an NVTX range.
  void set_label(std::string label) { label_ = std::move(label); }
  void run_labelled(const std::function<void()>& enqueue_work) const;

 private:
  Bindings with_placements(const Work& work, Bindings bindings);
  void enqueue_all(const std::vector<Step>& steps, const Bindings& bindings);
  void fill(const Fill& step, Region region);
  std::vector<std::string> bind(const Launch& launch, const Bindings& bindings);
  Cublas& cublas();

  Device device_;
  std::string label_;
  CUdevice card_;
  Owned<CUstream> stream_;
  Modules modules_{handle()};
  DescriptorCache descriptors_{card_};
  std::optional<Cublas> cublas_;
};

}  // namespace gpumem::gpu
