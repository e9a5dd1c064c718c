#pragma once

// NVIDIA's libraries are opened on first use, so that gpumem starts quickly and without any of them.

#include <string>

namespace gpumem::gpu {

class SharedLibrary {
 public:
  // Throws Unsupported with the loader's reason.
  explicit SharedLibrary(std::string file);

  // Throws Unsupported if the library is too old to have it.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  std::string file_;
  void* handle_;
};

}  // namespace gpumem::gpu

#define GPUMEM_QUOTE(name) #name

// The function that a header declares as `name`, looked up once. Passing through this macro turns a name that
// the header redefines (cuMemAlloc) into the symbol that goes with its declaration (cuMemAlloc_v2).
#define GPUMEM_FUNCTION(library, name)                                                 \
  ([] {                                                                                \
    static auto* const found = (library).function<decltype(name)>(GPUMEM_QUOTE(name)); \
    return found;                                                                      \
  }())
