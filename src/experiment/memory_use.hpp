#pragma once

// What a kernel may do to global memory, as far as its code shows. Where the code leaves a doubt, it may.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpumem {

struct Use {
  bool reads = false;
  bool writes = false;
  bool computes = false;  // it surely writes values that it has worked out from loaded ones
  bool escapes = false;   // it may store the pointer itself, for a later launch to follow

  void add(Use more) {
    reads |= more.reads;
    writes |= more.writes;
    computes |= more.computes;
    escapes |= more.escapes;
  }
  bool operator==(const Use&) const = default;
};

constexpr Use kAnyUse{.reads = true, .writes = true};
constexpr Use kEscape{.reads = true, .writes = true, .escapes = true};

// A __device__ or __constant__ variable of a module.
struct ModuleVariable {
  std::string symbol;
  bool has_initialiser = false;
  Use use;
};

struct MemoryUse {
  static constexpr uint64_t kAnyOffset = ~0ULL;

  bool is_known = false;                                // false where the PTX could not be read
  std::map<std::pair<size_t, uint64_t>, Use> pointers;  // by parameter, and offset within it
  std::vector<ModuleVariable> variables;                // only those that the kernel reaches
  bool is_oblivious = false;                            // no loaded value decides an address or a branch

  Use through(size_t parameter, uint64_t offset) const {
    Use use = is_known ? Use{} : kEscape;
    for (const uint64_t place : {offset, kAnyOffset}) {
      if (const auto found = pointers.find({parameter, place}); found != pointers.end())
        use.add(found->second);
    }
    return use;
  }
};

}  // namespace gpumem
