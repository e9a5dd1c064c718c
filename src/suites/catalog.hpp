#pragma once

#include <memory>
#include <vector>

#include "suites/suite.hpp"

namespace gpumem {

using SuitePtr = std::shared_ptr<const Suite>;

const std::vector<SuitePtr>& catalog();

// Throws InputError, suggesting the nearest name.
SuitePtr catalog_suite(const std::string& name);

Suite copy_suite();
Suite transpose_suite();
Suite coalescing_suite();
Suite banks_suite();
Suite adjacent_suite();
Suite pipeline_suite();
Suite gemm_suite();
Suite scratch_suite();
Suite hierarchy_suite();

// The driver's copy of a whole buffer, with a reference of its own: the ceiling of several suites.
Variant memcpy_variant(BufferId to, BufferId from, uint64_t bytes);

}  // namespace gpumem
