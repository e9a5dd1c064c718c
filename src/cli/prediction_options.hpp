#pragma once

// The options that `explain` and `layout` share.

#include "cli/command.hpp"
#include "core/dtype.hpp"
#include "core/files.hpp"
#include "model/request.hpp"

namespace gpumem::cli {

struct PredictionOptions {
  std::optional<std::string> dtype_name, arch_name, json_path;

  // `own`, then these.
  std::vector<Option> after(std::vector<Option> own) {
    own.insert(
        own.end(),
        {{"--dtype", "TYPE", "What an index counts: u8 to i64, f16, bf16, f32, f64", &dtype_name},
         {"--arch", "NAME", "nvidia (default), evergreen, gcn, cdna3, cdna4, rdna3, rdna4", &arch_name},
         {"--json", "PATH", "Also write JSON; - writes nothing else to stdout", &json_path}});
    return own;
  }

  std::optional<DType> dtype() const {
    return dtype_name ? std::optional(parse_dtype(*dtype_name)) : std::nullopt;
  }
  model::Arch arch() const { return model::parse_arch(arch_name.value_or("nvidia")); }

  void print(const std::string& text, const std::string& json) const {
    if (json_path) write_output(*json_path, json);
    if (json_path != "-") write_output("-", text);
  }
};

}  // namespace gpumem::cli
