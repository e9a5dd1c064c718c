#pragma once

// The options that `explain` and `layout` share.

#include "cli/command.hpp"
#include "experiment/dtype.hpp"
#include "model/request.hpp"
#include "util/files.hpp"

namespace gpumem::cli {

struct PredictionOptions {
  std::optional<std::string> dtype_name, arch_name, json_path, device;
  bool measure = false;

  // `own`, then these.
  std::vector<Option> after(std::vector<Option> own) {
    own.insert(
        own.end(),
        {{"--dtype", "TYPE", "What an index counts: u8 to i64, f16, bf16, f32, f64", &dtype_name},
         {"--arch", "NAME", "nvidia (default), evergreen, gcn, cdna3, cdna4, rdna3, rdna4", &arch_name},
         {"--measure", "", "Also run it on the card, and show measured beside predicted", &measure},
         {"--device", "N", "The card for --measure (0)", &device},
         {"--json", "PATH", "Also write JSON; - writes nothing else to stdout", &json_path}});
    return own;
  }

  std::optional<DType> dtype() const {
    return dtype_name ? std::optional(parse_dtype(*dtype_name)) : std::nullopt;
  }
  model::Arch arch() const {
    const model::Arch chosen = model::parse_arch(arch_name.value_or("nvidia"));
    if (measure && chosen != model::Arch::nvidia) throw InputError("--measure runs on NVIDIA cards only");
    return chosen;
  }

  void print(const std::string& text, const std::string& json) const {
    if (json_path) write_output(*json_path, json);
    if (json_path != "-") write_output("-", text);
  }
};

}  // namespace gpumem::cli
