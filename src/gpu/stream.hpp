#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "experiment/device.hpp"
#include "executor/executor.hpp"
#include "gpu/cublas.hpp"
#include "embedded/kernels.hpp"
#include "gpu/driver.hpp"

namespace gpumem::gpu {

inline Launch empty_launch() { return {embedded_module("verify"), "nothing"}; }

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
  Figures load(const Work& work);

  // The bytes of each argument. This makes the texture objects among them, which enqueue() then finds ready:
  // making one is no work that a graph could capture. Throws Unsupported for a buffer too long for a texture.
  std::vector<std::string> bind(const Launch& launch, const Bindings& bindings);

  void enqueue(const Work& work, const Bindings& bindings);
  void wait() const;

  // A variable of a module that loaded work may write, and a copy of it from before any launch.
  struct Variable {
    Region now, as_loaded;
  };
  std::vector<Variable> variables_of(const Work& work) const;
  void restore_variables(const Work& work) const;

  // Names a variant's own launches, and no fill or comparison, for profilers: an NVTX range.
  void set_label(std::string label) { label_ = std::move(label); }
  void run_labelled(const std::function<void()>& enqueue_work) const;

 private:
  CUfunction function(const Launch& launch);
  Figures load_kernel(const Launch& launch);
  void keep_variables(const Launch& launch);
  CUtexObject texture(Region region, uint32_t channels);
  Cublas& cublas();

  Device device_;
  std::string label_;
  CUdevice card_ = 0;
  Owned<CUstream> stream_;
  std::map<ModulePtr, CUmodule> modules_;
  std::map<std::pair<ModulePtr, std::string>, CUfunction> functions_;
  std::map<std::tuple<Address, uint64_t, uint32_t>, CUtexObject> textures_;  // graphs may hold any of them
  std::map<std::pair<ModulePtr, std::string>, Variable> variables_;
  std::optional<Cublas> cublas_;
};

}  // namespace gpumem::gpu
