#include "gpu/shared_library.hpp"

#include <dlfcn.h>

#include "util/error.hpp"

namespace gpumem::gpu {

SharedLibrary::SharedLibrary(std::string file)
    : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw Unsupported(dlerror());
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Unsupported(file_ + " is too old: it lacks " + name);
  return address;
}

}  // namespace gpumem::gpu
