#include "util/version.hpp"

namespace gpumem {

std::string_view version() { return GPUMEM_VERSION; }

}  // namespace gpumem
