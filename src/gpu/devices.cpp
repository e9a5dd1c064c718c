#include <fmt/format.h>

#include <array>

#include "gpu/driver.hpp"
#include "gpu/gpu.hpp"
#include "gpu/nvml.hpp"

namespace gpumem::gpu {
namespace {

std::string cuda_version(int number) { return fmt::format("{}.{}", number / 1000, number % 1000 / 10); }

// As nvidia-smi writes it, and NVML wants it. A MIG instance is named like "NVIDIA A100 MIG 1g.5gb".
std::string uuid_of(CUdevice card, std::string_view name) {
  CUuuid uuid{};
  CU_CALL(cuDeviceGetUuid_v2, &uuid, card);
  std::string text = name.contains(" MIG ") ? "MIG" : "GPU";
  for (size_t i = 0; i < sizeof uuid.bytes; ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

Device describe_card(int index) {
  CUdevice card = 0;
  CU_CALL(cuDeviceGet, &card, index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    CU_CALL(cuDeviceGetAttribute, &value, which, card);
    return value;
  };
  std::array<char, 256> name{};
  CU_CALL(cuDeviceGetName, name.data(), name.size(), card);
  std::array<char, 32> pci_address{};
  CU_CALL(cuDeviceGetPCIBusId, pci_address.data(), pci_address.size(), card);
  size_t memory_bytes = 0;
  CU_CALL(cuDeviceTotalMem, &memory_bytes, card);
  int driver_cuda = 0;
  CU_CALL(cuDriverGetVersion, &driver_cuda);

  return {.index = index,
          .name = name.data(),
          .uuid = uuid_of(card, name.data()),
          .pci_address = pci_address.data(),
          .sm = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .memory_bytes = memory_bytes,
          .l2_bytes = static_cast<uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
          .shared_bytes_per_block =
              static_cast<uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
          .max_sm_clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
          .memory_clock_mhz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000,
          .memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .integrated = attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
          .driver = driver_version(),
          .driver_cuda = cuda_version(driver_cuda),
          .toolkit = cuda_version(CUDA_VERSION)};
}

}  // namespace

std::vector<Device> devices() {
  start_driver();
  int count = 0;
  CU_CALL(cuDeviceGetCount, &count);
  std::vector<Device> found(count);
  for (int index = 0; index < count; ++index) found[index] = describe_card(index);
  return found;
}

}  // namespace gpumem::gpu
