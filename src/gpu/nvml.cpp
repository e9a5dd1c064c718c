#include "gpu/nvml.hpp"

#include <array>

#include "gpu/shared_library.hpp"
#include "util/error.hpp"

namespace gpumem::gpu {
namespace {

// Some toolkits come without nvml.h. These declarations are never defined: they only give the types.
using Card = void*;
constexpr int kSmClock = 1;
constexpr uint64_t kPowerCap = 0x4, kHardwareSlowdown = 0x8, kThermalOrPowerBrake = 0x20 | 0x40 | 0x80;
extern "C" {
int nvmlInit_v2();
int nvmlSystemGetDriverVersion(char* text, unsigned length);
int nvmlDeviceGetHandleByUUID(const char* uuid, Card* card);
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Card instance, Card* card);
int nvmlDeviceGetClockInfo(Card card, int clock, unsigned* mhz);
int nvmlDeviceGetCurrentClocksThrottleReasons(Card card, uint64_t* reasons);
}

const SharedLibrary& nvml() {
  static const SharedLibrary library = [] {
    SharedLibrary opened("libnvidia-ml.so.1");
    opened.function<decltype(nvmlInit_v2)>("nvmlInit_v2")();  // if it fails, so does every later call
    return opened;
  }();
  return library;
}

#define NVML_SUCCEEDS(name, ...) (GPUMEM_FUNCTION(nvml(), name)(__VA_ARGS__) == 0)

}  // namespace

std::string driver_version() try {
  std::array<char, 80> text{};
  return NVML_SUCCEEDS(nvmlSystemGetDriverVersion, text.data(), text.size()) ? text.data() : "";
} catch (const Unsupported&) {
  return "";
}

Clocks read_clocks(const std::string& uuid) try {
  Clocks clocks;
  Card card = nullptr;
  if (!NVML_SUCCEEDS(nvmlDeviceGetHandleByUUID, uuid.c_str(), &card)) return clocks;
  // An instance has no clocks of its own.
  if (uuid.starts_with("MIG") && !NVML_SUCCEEDS(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, card, &card))
    return clocks;
  if (uint64_t reasons = 0; NVML_SUCCEEDS(nvmlDeviceGetCurrentClocksThrottleReasons, card, &reasons)) {
    clocks.throttled = (reasons & (kPowerCap | kHardwareSlowdown | kThermalOrPowerBrake)) != 0;
  }
  if (unsigned mhz = 0; NVML_SUCCEEDS(nvmlDeviceGetClockInfo, card, kSmClock, &mhz)) clocks.sm_mhz = mhz;
  return clocks;
} catch (const Unsupported&) {
  return {};
}

}  // namespace gpumem::gpu
