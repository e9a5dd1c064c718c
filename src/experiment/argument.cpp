#include "experiment/argument.hpp"

#include "util/overloaded.hpp"

namespace gpumem {

BufferId Argument::Hole::buffer() const {
  return std::visit(Overloaded{[](const Slice& slice) { return slice.buffer; },
                               [](const Texture& texture) { return texture.buffer; },
                               [](const TensorMap& map) { return map.tensor.buffer; }},
                    content);
}

std::string Argument::bound(const Bindings& bindings, const Descriptors& descriptors) const {
  const Overloaded bytes_for{
      [&](const Slice& slice) { return bytes_of(slice.in(bindings).address); },
      [&](const Texture& texture) {
        return bytes_of(descriptors.texture(bindings.at(texture.buffer.index), texture.channels));
      },
      [&](const TensorMap& map) { return descriptors.tensor_map(map, map.tensor.in(bindings).address); }};
  std::string filled = bytes;
  for (const Hole& hole : holes) {
    const std::string content = std::visit(bytes_for, hole.content);
    filled.replace(hole.offset, content.size(), content);
  }
  return filled;
}

}  // namespace gpumem
