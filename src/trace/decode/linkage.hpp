#pragma once

// Finds all that a kernel reaches, and gives each variable and function an address.

#include <deque>
#include <map>

#include "trace/decode/flow.hpp"
#include "trace/machine/program.hpp"

namespace gpumem::trace {

struct Symbol {
  Address address = 0;
  bool in_frame = false;  // the address is an offset in its function's frame
};

struct LinkedFunction {
  const ptx::Function* syntax = nullptr;
  ptx::Body body;  // its statements have moved to `blocks`
  std::vector<BasicBlock> blocks;
};

// The memory of a module's variables, which all its kernels share.
class ModuleMemory {
 public:
  explicit ModuleMemory(uint64_t limit) : left_(limit) {}

  // The same bytes each time for one variable. Throws Unsupported past the limit.
  Storage storage_of(const ptx::Variable& variable, std::string name);

 private:
  uint64_t left_;
  std::map<const ptx::Variable*, std::shared_ptr<void>> allocations_;
};

class Linkage {
 public:
  // Fills in the program's memory, and its routines but for their code.
  Linkage(const ptx::Module& module, const ptx::Function& kernel, ModuleMemory& memory, Program& program);

  // In the order of Program::routines.
  const std::deque<LinkedFunction>& functions() const { return functions_; }

  // With the operand's offset added. None unless it names a variable or function that the module defines.
  std::optional<Symbol> find(const ptx::Operand& operand) const;

 private:
  void reach(const ptx::Operand& operand);
  void read_function(LinkedFunction& function);
  void lay_out_frame(const LinkedFunction& function);
  void lay_out_shared();
  Storage allocate(const ptx::Variable& variable, std::string name);
  std::string initial_bytes(const ptx::Variable& variable) const;

  const ptx::Module& module_;
  ModuleMemory& memory_;
  Program& program_;
  std::deque<LinkedFunction> functions_;
  std::vector<const ptx::Variable*> reached_;
  std::map<const void*, Symbol> symbols_;
};

}  // namespace gpumem::trace
