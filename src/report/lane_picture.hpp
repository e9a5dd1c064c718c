#pragma once

#include <string>

#include "model/request.hpp"
#include "util/style.hpp"

namespace gpumem::report {

constexpr size_t kPictureColumns = 100;

// Lanes drawn on the banks or sectors that they touch, with a legend. Colour only repeats what the text says.
std::string draw_lanes(const model::Request& request, model::Arch arch, const Style& style);

}  // namespace gpumem::report
