#include "core/launch.hpp"

#include <algorithm>

namespace gpumem {
namespace {

bool takes(const Launch& launch, BufferId buffer) {
  return std::ranges::any_of(launch.args, [&](const Argument& argument) {
    return std::ranges::count(argument.pointers, buffer, &Argument::Pointer::buffer) > 0;
  });
}

bool takes(const auto& call, BufferId buffer) { return call.to == buffer || call.from == buffer; }

}  // namespace

std::string Argument::bound(const Bindings& bindings) const {
  std::string filled = bytes;
  for (const Pointer& pointer : pointers) {
    std::memcpy(&filled.at(pointer.offset), &bindings.at(pointer.buffer.index).address, sizeof(Address));
  }
  return filled;
}

bool uses(const Work& work, BufferId buffer) {
  return std::visit([&](const auto& alternative) { return takes(alternative, buffer); }, work);
}

}  // namespace gpumem
