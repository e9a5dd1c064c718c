#pragma once

#include <span>

#include "config/own/point.hpp"
#include "experiment/argument.hpp"

namespace gpumem::own {

// Holds the map to the rules of cuTensorMapEncodeTiled, for which the driver gives only "invalid value".
// Throws InputError.
TensorMap tensor_map_at(const Point& point, const TensorMapSpec& spec, std::span<const Buffer> buffers);

}  // namespace gpumem::own
