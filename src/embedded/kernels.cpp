#include "embedded/kernels.hpp"

#include <mutex>

namespace gpumem {

ModulePtr embedded_module(const std::string& name, const EmbeddedFiles& files) {
  static std::mutex mutex;
  static std::map<const char*, ModulePtr> made;
  const std::lock_guard lock(mutex);
  const std::string_view image = files.at(name + ".fatbin");
  ModulePtr& module = made[image.data()];
  if (!module)
    module = std::make_shared<Module>(name + ".cu", std::string(image), std::string(files.at(name + ".ptx")));
  return module;
}

}  // namespace gpumem
