#include "suites/catalog.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace gpumem {

const std::vector<SuitePtr>& catalog() {
  static const std::vector<SuitePtr> suites{
      std::make_shared<Suite>(copy_suite()),       std::make_shared<Suite>(transpose_suite()),
      std::make_shared<Suite>(coalescing_suite()), std::make_shared<Suite>(banks_suite()),
      std::make_shared<Suite>(adjacent_suite()),   std::make_shared<Suite>(pipeline_suite()),
      std::make_shared<Suite>(gemm_suite()),       std::make_shared<Suite>(scratch_suite()),
      std::make_shared<Suite>(hierarchy_suite()),
  };
  return suites;
}

SuitePtr catalog_suite(const std::string& name) {
  std::vector<std::string> names;
  for (const SuitePtr& suite : catalog()) {
    if (suite->name == name) return suite;
    names.push_back(suite->name);
  }
  throw InputError(unknown_name("suite", name, names));
}

}  // namespace gpumem
