#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpumem::testing {

// A folder that is removed with its contents.
class Scratch {
 public:
  Scratch();
  ~Scratch();

  std::string path(const std::string& name) const { return root_ / name; }
  std::string write(const std::string& name, const std::string& contents) const;  // gives the path
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path root_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs the built gpumem as a user would. `environment` holds NAME=VALUE settings.
Outcome gpumem(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});

// Runs a bash script in `folder`, with the built gpumem first on its PATH.
Outcome shell(const Scratch& folder, const std::string& script);

// A file of the checkout, such as "tests/data/x.csv".
std::string source_path(const std::string& relative);

}  // namespace gpumem::testing
