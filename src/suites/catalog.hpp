#pragma once

#include <memory>
#include <vector>

#include "suites/suite.hpp"

namespace gpumem {

using SuitePtr = std::shared_ptr<const Suite>;

const std::vector<SuitePtr>& catalog();

// Throws InputError, suggesting the nearest name.
SuitePtr catalog_suite(const std::string& name);

// The driver's copy of a whole buffer, with a reference of its own: the ceiling of several suites.
Variant memcpy_variant(BufferId to, BufferId from, uint64_t bytes, const Target& target);

}  // namespace gpumem
