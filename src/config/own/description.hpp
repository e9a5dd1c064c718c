#pragma once

// A benchmark of a user's own kernels, as its config describes it. Its numbers are still formulas over the
// parameters. From here it goes: description -> draft at each point -> compiler -> experiments.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "experiment/buffer.hpp"

namespace gpumem::own {

// A number, a name or an expression.
struct Formula {
  std::string text;
  std::string where;  // for messages: "my.json: benchmarks[0].grid[1]"
};

struct DataFile {
  std::string path;
  std::string where;
};

struct BufferSpec {
  std::string name;
  std::string where;
  Formula dtype, count;
  Role role;
  Place place = Place::device;
  Formula symbol;
  std::variant<std::monostate, Formula, DataFile> init;  // random values, a number or a range, or a file
  std::optional<DataFile> expected;
};

struct TensorMapSpec {
  std::string where;
  Formula tensor;
  std::vector<Formula> shape, box, strides;
  std::optional<Formula> swizzle, l2_promotion;
  bool fills_with_nan = false;
};

// A scalar, a buffer or a tensor map.
struct ValueSpec {
  std::variant<Formula, TensorMapSpec> content;
  std::optional<DType> stated_type;  // {"f32": 2}
};

struct ArgumentSpec {
  std::string where;
  std::vector<ValueSpec> values;  // a struct's in order, through nested structs and arrays
};

struct LaunchSpec {
  std::string where;
  std::string source;
  std::vector<std::string> include_dirs, flags;
  std::map<std::string, Formula> defines;
  Formula kernel;
  std::vector<Formula> grid;
  std::vector<Formula> block;  // without one, the kernel's .reqntid
  std::vector<Formula> cluster;
  std::optional<Formula> shared_bytes;
  bool cooperative = false;
  std::string where_of_args;
  std::vector<ArgumentSpec> args;
};

struct FillSpec {
  Formula to, value;
  std::optional<Formula> count;
};

struct CopySpec {
  Formula from, to;
  std::optional<Formula> count;
};

using StepSpec = std::variant<LaunchSpec, FillSpec, CopySpec>;

struct VariantSpec {
  std::string name;
  std::vector<StepSpec> before, timed, after;
  std::optional<Formula> bytes, flops;
  std::optional<uint64_t> max_excess;
  bool probe = false;
  bool allows_races = false;
};

struct Description {
  std::string name;
  std::string question;
  std::vector<std::string> parameters;
  std::set<std::string> reals;             // the parameters whose 2 stands for 2.0
  std::map<std::string, Formula> derived;  // "let"
  std::optional<Formula> condition;        // "where"
  std::vector<BufferSpec> buffers;
  std::vector<VariantSpec> variants;  // the first is the baseline
  std::optional<double> tolerance;
  double absolute_tolerance = 0;
};

}  // namespace gpumem::own
