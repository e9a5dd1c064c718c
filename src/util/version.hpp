#pragma once

#include <string_view>

namespace gpumem {

std::string_view version();

}  // namespace gpumem
