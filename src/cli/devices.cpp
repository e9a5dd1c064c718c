#include <fmt/format.h>

#include "cli/commands.hpp"
#include "engine/cards.hpp"
#include "gpu/gpu.hpp"
#include "util/files.hpp"
#include "util/units.hpp"

namespace gpumem::cli {
namespace {

ExitStatus devices() {
  const Style style = stdout_style();
  std::string text;
  for (const Device& device : list_cards(gpu::devices, Settings().timeout_seconds)) {
    text +=
        fmt::format("{}  {}  PCI {}\n", style(Ink::bold, fmt::format("{}: {}", device.index, device.name)),
                    device.uuid, device.pci_address);
    text += fmt::format("   sm_{}, {} SMs at up to {} MHz, {} of shared memory a block, {} of L2\n",
                        device.sm, device.multiprocessors, device.max_sm_clock_mhz,
                        describe_bytes(device.shared_bytes_per_block), describe_bytes(device.l2_bytes));
    const std::optional<double> pins = device.pin_gb_per_s();
    text += fmt::format("   {} of memory, {}\n", describe_bytes(device.memory_bytes),
                        pins ? fmt::format("{} bits at {} MHz: {:.0f} GB/s at the pins",
                                           device.memory_bus_bits, device.memory_clock_mhz, *pins)
                             : "whose pin rate the driver does not tell");
    text += fmt::format("   driver {} for CUDA {}; gpumem was built with CUDA {}\n", device.driver,
                        device.driver_cuda, device.toolkit);
  }
  write_output("-", text);
  return ExitStatus::ok;
}

}  // namespace

Command devices_command() {
  return {.name = "devices", .summary = "Show the cards", .examples = {"gpumem devices"}, .run = devices};
}

}  // namespace gpumem::cli
