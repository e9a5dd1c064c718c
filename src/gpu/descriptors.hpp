#pragma once

#include <map>
#include <string>
#include <tuple>

#include "experiment/argument.hpp"
#include "gpu/driver.hpp"

namespace gpumem::gpu {

// Makes texture objects and tensor maps. It keeps them as long as the context lives, since a graph may hold
// any.
class DescriptorCache {
 public:
  explicit DescriptorCache(CUdevice card) : card_(card) {}

  // Its functions throw Unsupported for what the card refuses.
  Descriptors descriptors();

 private:
  CUtexObject texture(Region region, uint32_t channels);
  std::string tensor_map(const TensorMap& map, Address tensor);

  CUdevice card_;
  std::map<std::tuple<Address, uint64_t, uint32_t>, CUtexObject> textures_;
  std::map<std::string, CUdeviceptr> maps_in_memory_;  // by their bytes
};

}  // namespace gpumem::gpu
