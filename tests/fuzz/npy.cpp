#include "config/own/npy.hpp"

#include "harness.hpp"

void gpumem::fuzz::exercise(const std::string& input) {
  const own::NpyHeader header = own::read_npy_header(input);
  require(header.bytes <= input.size(), "the header lies within the file");
  for (const DType type : {DType::u8, DType::bf16, DType::f32})
    allowing_refusal([&] { header.check(type, 6); });
}
