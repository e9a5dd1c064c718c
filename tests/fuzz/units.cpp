#include "util/units.hpp"

#include "harness.hpp"

void gpumem::fuzz::exercise(const std::string& input) {
  allowing_refusal([&] { parse_integer(input, INT64_MIN, INT64_MAX); });
  allowing_refusal([&] {
    const std::vector<uint64_t> sides = parse_shape(input, "ROWSxCOLS");
    require(sides.at(0) <= kLargestSize / sides.at(1), "a shape is within the limit");
  });
  const uint64_t bytes = parse_bytes(input);
  require(bytes > 0 && bytes <= kLargestSize, "a size is within the limit");
  require(parse_bytes(format_bytes(bytes)) == bytes, "a size reads back");
}
