#include "suites/catalog.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem {

// Declares and calls NAME_suite(), which src/suites/NAME.cpp defines.
#define SUITE(name)                                 \
  [] {                                              \
    extern Suite name##_suite();                    \
    return std::make_shared<Suite>(name##_suite()); \
  }()

const std::vector<SuitePtr>& catalog() {
  static const std::vector<SuitePtr> suites{
      SUITE(copy),     SUITE(transpose), SUITE(coalescing), SUITE(banks),     SUITE(adjacent),
      SUITE(pipeline), SUITE(gemm),      SUITE(scratch),    SUITE(hierarchy),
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
