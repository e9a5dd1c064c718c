#include "compile/unit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "compile/architecture.hpp"
#include "embedded/kernels.hpp"
#include "experiment/dtype.hpp"
#include "ptx/memory_use.hpp"
#include "util/error.hpp"
#include "util/expression.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

// See kernels/signature.cuh.
constexpr size_t kBytesPerField = 5;
constexpr unsigned kEndOfParameter = 255;

bool consists_of(const std::string& text, std::string_view besides_alphanumerics) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || besides_alphanumerics.contains(static_cast<char>(c));
  });
}

bool is_symbol(const std::string& kernel) { return kernel.starts_with("_Z"); }

// A qualified name finds the user's own gemm first, and not also the one that `using namespace cute` brings
// in.
std::string qualified(const std::string& kernel) {
  return is_identifier(kernel.substr(0, 1)) ? "::" + kernel : kernel;
}

// The text between `before` and the next of `ends`; empty where there is no `before`.
std::string_view text_after(std::string_view text, const std::string& before, std::string_view ends) {
  const size_t at = text.find(before);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + before.size());
  return text.substr(0, text.find_first_of(ends));
}

CompiledKernel::Parameter from_ptx(const Kernel::Parameter& declared) {
  if (declared.ptx_type == "b8") return {declared.bytes, true};
  const bool is_float = declared.ptx_type.starts_with('f');
  const DType type = parse_dtype((is_float ? "f" : "u") + declared.ptx_type.substr(1));
  return {declared.bytes, false,
          std::vector<Field>{{is_float ? Field::Kind::number : Field::Kind::untyped, 0, type}}};
}

void refine(std::vector<CompiledKernel::Parameter>& parameters, std::string_view ptx, size_t kernel) {
  const std::string_view line = text_after(ptx, fmt::format("gpumem_fields_{}[", kernel), ";");
  std::vector<unsigned> bytes;
  for (const std::string& number : split(text_after(line, "{", "}"), ','))
    bytes.push_back(std::atoi(number.c_str()));
  bytes.resize(bytes.size() + kBytesPerField);  // PTX leaves out trailing zeros

  std::vector<Field> fields;
  for (size_t at = 0; at + kBytesPerField <= bytes.size() && bytes[at + 1] != 0; at += kBytesPerField) {
    if (bytes[at + 1] == kEndOfParameter) {
      parameters.at(bytes[at]).fields = std::exchange(fields, {});
      continue;
    }
    const bool typed = bytes[at + 2] <= static_cast<unsigned>(DType::e5m2);
    fields.push_back({static_cast<Field::Kind>(bytes[at + 1] - 1), bytes[at + 3] + 256 * bytes[at + 4],
                      typed ? std::optional(static_cast<DType>(bytes[at + 2])) : std::nullopt});
  }
}

// "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
std::string_view properties_of(const std::string& function, std::string_view log) {
  return text_after(log, "Function properties for " + function + "\n", "\n");
}

void read_assembler_report(CompiledKernel& kernel, std::string_view log) {
  // ptxas compiles a called function anew for each kernel, and reports it after that kernel.
  log = text_after(log, "Compiling entry function '" + kernel.symbol + "'", "");
  log = log.substr(0, log.find("Compiling entry function"));
  kernel.registers = std::atoi(std::string(text_after(log, ": Used ", " ")).c_str());
  kernel.stackless = properties_of(kernel.symbol, log).contains(" 0 bytes stack frame");
  kernel.spills = std::ranges::any_of(split(log, '\n'), [](const std::string& line) {
    return line.contains("bytes spill stores") && !line.contains(" 0 bytes spill stores");
  });
}

// The driver may well run PTX that the reader does not know, so that is no error here.
void read_memory_use(Compiled& compiled, const Module& module) try {
  const ptx::Module syntax = ptx::parse_module(module.ptx());
  for (const ptx::Variable& variable : syntax.variables) {
    const bool is_users =
        !variable.external && !variable.name.starts_with("gpumem_") && !variable.name.starts_with('$');
    if (is_users && (variable.space == ptx::Space::global || variable.space == ptx::Space::constant))
      compiled.variable_bytes[std::string(variable.name)] = variable.bytes;
  }
  for (auto& [name, kernel] : compiled.kernels) {
    const auto function = syntax.functions.find(kernel.symbol);
    if (function != syntax.functions.end() && function->second.body)
      kernel.memory_use = ptx::memory_use_of(syntax, function->second);
  }
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): MemoryUse::is_known stays false
}

}  // namespace

bool is_ptx(const Source& source) { return lowercase(source.path).ends_with(".ptx"); }

void check_source(const Source& source) {
  const auto fits_one_line = [](const std::string& text) {
    return printable(text) == text && !text.ends_with('\\');
  };
  if (!fits_one_line(source.path) || source.path.contains('"')) {
    throw InputError("C++ cannot include a path with a double quote or a line break; rename " + source.path);
  }
  if (is_ptx(source) && !(source.defines.empty() && source.flags.empty() && source.include_dirs.empty())) {
    throw InputError("defines, flags and include_dirs have no effect on a .ptx source; remove them");
  }
  for (const auto& [name, value] : source.defines) {
    if (!is_identifier(name)) throw InputError(fmt::format("defines: '{}' is not a name in C++", name));
    if (!fits_one_line(value))
      throw InputError(fmt::format("defines: the value of {} must be one line", name));
  }
  std::vector<std::string> flags = source.flags;
  take_architecture(flags, 0);
  for (const std::string& flag : flags) {
    if (flag.starts_with("-I"))
      throw InputError(fmt::format("flags: give the folder of '{}' in include_dirs", flag));
    if (!consists_of(flag, "-_=,.+:")) {
      throw InputError(
          fmt::format("flags: '{}' may hold only letters, digits and -_=,.+: ; give one word an entry, and "
                      "use defines and include_dirs",
                      flag));
    }
  }
  for (const std::string& kernel : source.kernels) {
    if (!consists_of(kernel, "_:<>,()*+-/%|&^~!=?$ "))
      throw InputError(fmt::format("'{}' is not the name of a kernel", kernel));
  }
}

std::string unit_text(const Source& source) {
  const bool with_kernels = !source.kernels.empty();
  // The description comes first, out of reach of the user's macros.
  std::string text =
      fmt::format("#if __cplusplus >= 201703L\n{}#endif\n",
                  with_kernels ? text_after(embedded_kernels().at("signature.cuh"), "#pragma once", "") : "");
  for (const auto& [name, value] : source.defines) text += fmt::format("#define {} {}\n", name, value);
  text += fmt::format("#include \"{}\"\n", source.path);
  for (size_t i = 0; i < source.kernels.size(); ++i) {
    if (is_symbol(source.kernels[i])) continue;
    text += fmt::format(
        "#line {2} \"kernel\"\n"
        "__device__ void* gpumem_kernel_{0} = (void*)+&{1};\n"
        "#if __cplusplus >= 201703L\n"
        "using gpumem_type_{0} = decltype(+&{1});\n"
        "constexpr gpumem_signature::Table gpumem_table_{0} = "
        "gpumem_signature::Of<gpumem_type_{0}>::table();\n"
        "__device__ gpumem_signature::Table gpumem_fields_{0} = gpumem_table_{0};\n"
        "#endif\n",
        i, qualified(source.kernels[i]), i + 1);
  }
  return text;
}

Compiled read_unit(const Source& source, const ModulePtr& module, const NvccOutput& output) {
  Compiled compiled{.module = module, .included_files = output.included_files};
  const std::string& ptx = module->ptx();
  for (size_t i = 0; i < source.kernels.size(); ++i) {
    const std::string& name = source.kernels[i];
    const std::string_view symbol =
        is_ptx(source) ? "" : text_after(ptx, fmt::format("gpumem_kernel_{} = ", i), ";");
    const Kernel& entry = module->kernel(symbol.empty() ? name : symbol);
    CompiledKernel& kernel = compiled.kernels[name] = {.symbol = entry.symbol};
    read_assembler_report(kernel, output.log);
    kernel.parameters = each_of(entry.parameters, from_ptx);
    if (!symbol.empty()) refine(kernel.parameters, ptx, i);
  }
  read_memory_use(compiled, *module);
  for (auto& [name, kernel] : compiled.kernels) {
    for (ModuleVariable& variable : kernel.memory_use.variables)
      variable.has_initialiser |= std::ranges::contains(output.initialised_variables, variable.symbol);
  }
  return compiled;
}

}  // namespace gpumem
