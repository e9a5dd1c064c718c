#include "trace/loaded_module.hpp"

#include <fmt/format.h>

#include "trace/decode/decoder.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::trace {
namespace {

// nvcc writes valid PTX, so what cannot be read of it is the tracer's shortcoming and not the user's mistake.
template <class Read>
auto reading(const Module& module, Read read) try {
  return located(module.name(), read);
} catch (const InputError& error) {
  if (lowercase(module.name()).ends_with(".ptx")) throw;
  throw Unsupported(fmt::format("trace cannot read {}", error.what()));
}

}  // namespace

LoadedModule::LoadedModule(const Module& module, uint64_t memory_limit)
    : module_(module),
      syntax_(reading(module, [&] { return ptx::parse_module(module.ptx()); })),
      memory_(memory_limit) {}

const Program& LoadedModule::program(const std::string& kernel) {
  const std::string& symbol = module_.kernel(kernel).symbol;
  if (!programs_.contains(symbol)) programs_[symbol] = reading(module_, [&] { return decode(symbol); });
  return programs_.at(symbol);
}

void LoadedModule::describe(const SourceLine& line, LineTraffic& traffic) {
  for (const auto& [file, place] : line.chain) traffic.chain.push_back({file, place.line, source_.at(place)});
  static_cast<SourcePlace&>(traffic) = traffic.chain[0];
  if (traffic.chain.size() == 1) traffic.chain.clear();
}

Program LoadedModule::decode(const std::string& symbol) {
  const auto kernel = syntax_.functions.find(symbol);
  if (kernel == syntax_.functions.end() || !kernel->second.body)
    throw InputError("the PTX lacks the body of " + symbol);
  Program decoded;
  const Linkage linkage(syntax_, kernel->second, memory_, decoded);
  Decoder decoder(linkage, decoded, module_.name());
  for (size_t i = 0; i < decoded.routines.size(); ++i) decoder.decode_function(i);
  return decoded;
}

}  // namespace gpumem::trace
