#include "gpu/descriptors.hpp"

#include <fmt/format.h>

#include <bit>
#include <vector>

#include "util/error.hpp"

namespace gpumem::gpu {
namespace {

// CUDA has no type of its own for the other narrow ones, which are only moved.
CUtensorMapDataType element_type(DType type) {
  switch (type) {
    case DType::u32: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case DType::i32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case DType::u64: return CU_TENSOR_MAP_DATA_TYPE_UINT64;
    case DType::i64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case DType::f16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case DType::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case DType::f32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case DType::f64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default: return size_of(type) == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  }
}

CUtensorMap encoded(const TensorMap& map, Address tensor) {
  std::vector<cuuint64_t> extents, strides;
  std::vector<cuuint32_t> box;
  for (const TensorMap::Axis& axis : map.axes) {
    extents.push_back(axis.extent);
    strides.push_back(axis.stride);
    box.push_back(axis.box);
  }
  const std::vector<cuuint32_t> every_element(map.axes.size(), 1);

  // Both enumerations count from none up through the powers of two.
  const auto swizzle = static_cast<CUtensorMapSwizzle>(std::bit_width(map.swizzle / 32));
  const auto promotion = static_cast<CUtensorMapL2promotion>(std::bit_width(map.l2_promotion / 64));
  CUtensorMap result{};
  const CUresult outcome = CU_FUNCTION(cuTensorMapEncodeTiled)(
      &result, element_type(map.type), map.axes.size(), reinterpret_cast<void*>(tensor), extents.data(),
      strides.data() + 1, box.data(), every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
      map.fills_with_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                         : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (outcome != CUDA_SUCCESS) throw Unsupported("the driver refuses its tensor map: " + describe(outcome));
  return result;
}

}  // namespace

Descriptors DescriptorCache::descriptors() {
  return {std::bind_front(&DescriptorCache::texture, this),
          std::bind_front(&DescriptorCache::tensor_map, this)};
}

CUtexObject DescriptorCache::texture(Region region, uint32_t channels) {
  CUtexObject& texture = textures_[{region.address, region.bytes, channels}];
  if (texture != 0) return texture;

  constexpr CUarray_format kFormat = CU_AD_FORMAT_UNSIGNED_INT32;
  size_t most = 0;
  CU_CALL(cuDeviceGetTexture1DLinearMaxWidth, &most, kFormat, channels, card_);
  if (const uint64_t texels = region.bytes / sizeof(uint32_t) / channels; texels > most)
    throw Unsupported(fmt::format("needs a texture of {} elements, and this card allows {}", texels, most));

  CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_LINEAR};
  resource.res.linear = {region.address, kFormat, channels, region.bytes};
  const CUDA_TEXTURE_DESC sampling{.flags = CU_TRSF_READ_AS_INTEGER};
  CU_CALL(cuTexObjectCreate, &texture, &resource, &sampling, nullptr);
  return texture;
}

std::string DescriptorCache::tensor_map(const TensorMap& map, Address tensor) {
  std::string bytes = Argument::bytes_of(encoded(map, tensor));
  if (!map.by_address) return bytes;
  CUdeviceptr& address = maps_in_memory_[bytes];
  if (address == 0) {
    CU_CALL(cuMemAlloc, &address, bytes.size());
    CU_CALL(cuMemcpyHtoD, address, bytes.data(), bytes.size());
    CU_CALL(cuStreamSynchronize, nullptr);  // the copy may return before it is done
  }
  return Argument::bytes_of(address);
}

}  // namespace gpumem::gpu
