#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpumem {

struct Dim3 {
  uint64_t x = 1, y = 1, z = 1;

  uint64_t volume() const { return x * y * z; }
  bool operator==(const Dim3&) const = default;
};

// A kernel's entry in the PTX.
struct Kernel {
  struct Parameter {
    std::string ptx_type;  // "u64", "f32"; "b8" for a struct
    uint32_t bytes = 0;
  };
  std::string symbol;
  std::string name;  // as source code writes it, without spaces: "padded<float>"
  std::vector<Parameter> parameters;

  std::optional<Dim3> largest_block;   // .maxntid, from __launch_bounds__: only its volume matters
  std::optional<Dim3> required_block;  // .reqntid
  std::optional<Dim3> cluster;         // .reqnctapercluster, from __cluster_dims__
  bool needs_cluster = false;          // .explicitcluster

  // A name that was cut short may be that of several instances.
  const std::string& unique_name() const { return name.ends_with("<...>") ? symbol : name; }
};

// PTX for sm_90 runs on every later card, for sm_100f on its own family, and for sm_90a on that one card.
bool runs_on(int target, std::string_view suffix, int sm);

// One compiled source file.
class Module {
 public:
  // `image` is what the driver loads: a fat binary, a cubin or PTX.
  Module(std::string name, std::string image, std::string ptx);

  const std::string& name() const { return name_; }
  const std::string& image() const { return image_; }
  const std::string& ptx() const { return ptx_; }
  const std::vector<Kernel>& kernels() const { return kernels_; }

  // Why a card of compute capability `sm` cannot load its PTX; empty if it can.
  std::string unfit_for(int sm) const;

  // The instances that the module has of the kernel template of this name.
  std::vector<const Kernel*> instances_of(std::string_view name) const;

  // By name or by symbol. A template's only instance needs no arguments. Throws InputError, listing the
  // kernels that exist.
  const Kernel& kernel(std::string_view name) const;

 private:
  std::string name_;
  std::string image_;
  std::string ptx_;
  std::vector<Kernel> kernels_;
};

// "_ZZ6stagedPfE4tile" is "staged(float*)::tile". Any other symbol stays as it is.
std::string demangled(const std::string& symbol);

// A kernel's symbol as source code could name it: "padded<unsigned int>", or "gemm<...>" if it is very long.
std::string kernel_name(const std::string& symbol);

// A variable's symbol as its source spells it, without scopes: "tile".
std::string variable_name(const std::string& symbol);

using ModulePtr = std::shared_ptr<const Module>;

}  // namespace gpumem
