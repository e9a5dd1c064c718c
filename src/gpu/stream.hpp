#pragma once

#include <map>
#include <optional>

#include "core/device.hpp"
#include "core/executor.hpp"
#include "gpu/cublas.hpp"
#include "gpu/driver.hpp"

namespace gpumem::gpu {

// A card's context and its one stream: turns work, which is plain data, into driver calls.
class Stream {
 public:
  // Throws NoGpuError if the card will not take a context.
  explicit Stream(const Device& device);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  CUstream handle() const { return stream_.get(); }

  // Throws Unsupported for work past the card's limits.
  Resources load(const Work& work);

  void enqueue(const Work& work, const Bindings& bindings);
  void wait() const;

  // Names a variant's own launches, and no fill or comparison, for profilers: an NVTX range.
  void set_label(std::string label) { label_ = std::move(label); }
  void run_labelled(const std::function<void()>& enqueue_work) const;

 private:
  CUfunction function(const Launch& launch);
  Resources load_kernel(const Launch& launch);
  Cublas& cublas();

  Device device_;
  std::string label_;
  CUdevice card_ = 0;
  Owned<CUstream> stream_;
  std::map<ModulePtr, CUmodule> modules_;
  std::map<std::pair<ModulePtr, std::string>, CUfunction> functions_;
  std::optional<Cublas> cublas_;
};

}  // namespace gpumem::gpu
