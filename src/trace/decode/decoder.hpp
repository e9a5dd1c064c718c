#pragma once

// What an opcode uses to turn one statement into steps.
//
// Modifiers and operands are taken one by one. A statement with any left over is not covered, so a form that
// nobody thought of is refused and never run as some other form.

#include "trace/decode/joining.hpp"
#include "trace/decode/uses.hpp"
#include "trace/decode/variation.hpp"
#include "trace/machine/address_space.hpp"

namespace gpumem::trace {

using ptx::Type;

// Thrown by an opcode for a form that it does not cover.
struct NotCovered {};

class Decoder {
 public:
  Decoder(const Linkage& linkage, Program& program, std::string module_name)
      : linkage_(linkage), program_(program), module_name_(std::move(module_name)) {}

  // Appends the steps of the `index`th function. A statement that is not covered becomes a step that throws
  // Unsupported.
  void decode_function(size_t index);

  bool has(std::string_view modifier) const { return statement_->has(modifier); }  // taken or not
  bool take(std::string_view modifier);
  std::string_view take_any(std::initializer_list<std::string_view> modifiers);    // empty if none is there
  std::string_view take_first(const std::function<bool(std::string_view)>& fits);  // throws NotCovered
  void ignore(std::initializer_list<std::string_view> modifiers);
  Type take_type();
  Space take_space();

  // What `table` holds for the modifier that is there.
  template <class T>
  T take_from(std::initializer_list<std::pair<std::string_view, T>> table) {
    for (const auto& [modifier, meaning] : table) {
      if (take(modifier)) return meaning;
    }
    throw NotCovered{};
  }

  size_t operand_count() const { return statement_->operands.size(); }
  const ptx::Operand& operand(size_t i);
  Reg source(size_t i, Type type = {}) { return source(operand(i), type); }
  Reg source(const ptx::Operand& operand, Type type = {});
  std::vector<Reg> sources(size_t i, Type type = {});
  Reg result(size_t i = 0) { return result(operand(i)); }
  std::vector<Reg> results(size_t i = 0);
  uint64_t literal(size_t i);
  uint32_t label(const ptx::Operand& operand) const;
  Access access(size_t i, Space space, uint64_t bytes, bool writes) {
    return access(operand(i), space, bytes, writes);
  }
  Access access(const ptx::Operand& address, Space space, uint64_t bytes, bool writes);
  std::optional<Symbol> symbol(const ptx::Operand& operand) const { return linkage_.find(operand); }
  bool is_wide(Reg reg) const { return types_[reg].bytes() == 8; }
  bool is_predicate(Reg reg) const { return types_[reg].predicate; }
  LineId line() const { return next_step_.line; }
  bool in_kernel() const { return routine_ == program_.routines.data(); }
  const Requests* planned_requests() const;
  bool is_result_used() const;
  ptx::Taint::Marks variation_of(size_t i) { return variation_->of(operand(i)); }
  void note_atomic() { program_.has_atomics = true; }
  void note_fence() { program_.has_fences = true; }
  void note_signal(Space space) {
    program_.signals_in_global_memory |= space == Space::global || space == Space::generic;
  }
  void note_other_blocks() { program_.reaches_other_blocks = true; }
  void note_grid_barrier() { program_.uses_grid_barrier = true; }
  void note_wgmma() { program_.lines[line()].has_wgmma = true; }

  Reg constant(uint64_t value);
  Reg preset(std::string_view name, std::function<uint64_t(const Warp&, int lane)> value);
  std::optional<Reg> argument_at(Address address, Type type);  // a preset, if that lies in a kernel parameter
  Reg temporary();                                             // until the end of the statement
  Reg carry() const { return carry_; }

  void emit(std::function<void(Warp&)> run);
  Reg compute(Reg result, LaneFunction function, std::initializer_list<Reg> sources);  // gives `result`
  Reg compute(LaneFunction function, std::initializer_list<Reg> sources) {
    return compute(temporary(), function, sources);
  }
  Reg copy(Reg result, Reg source);

 private:
  void decode(const ptx::Statement& statement);

  DataFlow data_flow();
  Reg result(const ptx::Operand& operand);
  Reg new_register(Type type = {DType::u64});
  Reg widen_constant_address(Reg low_half);
  bool only_tests(const ptx::Statement& statement) const;
  LineId line_of(const ptx::SourcePosition& position, bool is_test);

  const Linkage& linkage_;
  Program& program_;
  std::string module_name_;
  std::vector<Type> types_;  // of registers
  std::map<uint64_t, Reg> constants_;
  std::map<std::string_view, Reg> presets_;
  std::vector<Reg> temporaries_;
  Reg carry_ = new_register();
  std::map<std::pair<ptx::SourcePosition, bool>, LineId> lines_;

  const Routine* routine_ = nullptr;
  uint32_t first_label_ = 0;
  JoinPlan plan_;
  std::vector<Uses> uses_;
  std::optional<ptx::Taint> variation_;

  const ptx::Statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;  // not yet taken
  std::vector<bool> operand_taken_;
  size_t temporaries_taken_ = 0;
  Step next_step_;  // all but its action
};

}  // namespace gpumem::trace
