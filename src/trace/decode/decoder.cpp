#include "trace/decode/decoder.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "ptx/effects.hpp"
#include "trace/decode/uncovered.hpp"
#include "trace/machine/warp.hpp"
#include "trace/ops/opcodes.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace gpumem::trace {
namespace {

using Kind = ptx::Operand::Kind;

DataFlow::Rule flow_rule(const ptx::Statement& statement) {
  using enum DataFlow::Rule;
  if (statement.opcode == "selp") return select;
  if (statement.opcode == "prmt") return permutation;
  if (statement.opcode == "and" && !statement.has("b64")) return conjunction;
  if (statement.opcode == "mul" && statement.has("lo") && !statement.has("s64") && !statement.has("u64"))
    return conjunction;
  if (statement.opcode == "or" && statement.has("pred")) return disjunction;
  if (is_one_of(statement, {"mma", "wgmma", "movmatrix"}) || statement.has("mma")) return own;
  const bool reaches_out = is_one_of(statement, {"ld", "ldu", "ldmatrix", "atom", "bar", "barrier", "vote",
                                                 "match", "redux", "wmma", "tex", "bra", "call"});
  return reaches_out || result_operand(statement) == nullptr ? decisive : mixture;
}

bool is_private(const ptx::Statement& statement) {
  if (statement.opcode == "st") return statement.has("local");
  if (statement.opcode == "ld") return is_plain_access(statement) && !may_read(statement, Space::shared);
  const DataFlow::Rule rule = flow_rule(statement);
  return statement.opcode == "bra" || (rule != DataFlow::Rule::decisive && rule != DataFlow::Rule::own &&
                                       !is_one_of(statement, {"shfl", "elect", "mbarrier"}));
}

}  // namespace

void Decoder::decode_function(size_t index) {
  const LinkedFunction& function = linkage_.functions()[index];
  Routine& routine = program_.routines[index];
  routine.entry = program_.steps.size();
  routine.first_register = program_.registers;
  for (const Type type : function.body.registers) new_register(type);
  routine.frame_register = new_register();

  routine_ = &routine;
  first_label_ = program_.labels.size();
  uses_ = uses_of_registers(function);
  plan_ = plan_requests(function, linkage_, uses_);
  variation_.emplace(variation_in(function, in_kernel()));
  for (const BasicBlock& block : function.blocks) {
    program_.labels.push_back(program_.steps.size());
    for (const ptx::Statement& statement : block) decode(statement);
  }
}

void Decoder::decode(const ptx::Statement& statement) {
  statement_ = &statement;
  modifiers_ = statement.modifiers;
  operand_taken_.assign(operand_count(), false);
  temporaries_taken_ = 0;
  next_step_ = {.line = line_of(statement.source, only_tests(statement)),
                .starts_instruction = statement.line != 0};
  next_step_.flow = program_.flows.size();
  const DataFlow& flow = program_.flows.emplace_back(data_flow());
  // Its later steps need the guard as it was.
  const bool changes_guard = std::ranges::contains(flow.outputs, flow.guard);
  next_step_.guard = changes_guard ? copy(temporary(), flow.guard) : flow.guard;
  next_step_.guard_inversion = flow.guard_inversion;

  const size_t first_step = program_.steps.size();
  try {
    decode_opcode(*this, statement);
    if (!modifiers_.empty() || std::ranges::contains(operand_taken_, false)) throw NotCovered{};
  } catch (const NotCovered&) {
    program_.is_covered = false;
    program_.steps.resize(first_step);
    emit([reason = why_not_covered(statement, program_.lines[next_step_.line])](Warp&) {
      throw Unsupported(reason);
    });
  }
  if (next_step_.starts_instruction) emit([](Warp&) {});
}

DataFlow Decoder::data_flow() {
  DataFlow flow{.rule = flow_rule(*statement_), .is_private = is_private(*statement_)};
  if (statement_->opcode == "bra")
    for_each_label(*statement_, [&](uint32_t block) { flow.target = first_label_ + block; });
  const ptx::Operand* written = result_operand(*statement_);
  for (const ptx::Operand& operand : statement_->operands) {
    if (is_store(*statement_) && &operand == statement_->operands.data() + 1)
      continue;  // emit_store() follows its data
    for_each_item(operand, [&](const ptx::Operand& item) {
      if (item.kind == Kind::reg) {
        (&operand == written ? flow.outputs : flow.inputs).push_back(routine_->first_register + item.index);
      } else if (&operand != written) {
        flow.inputs.push_back(
            constant(item.kind == Kind::integer && flow.rule > DataFlow::Rule::decisive ? item.value : 0));
      }
    });
  }
  if (flow.rule > DataFlow::Rule::decisive) flow.inputs.resize(3, constant(0));
  if (const std::optional<ptx::Operand>& guard = statement_->guard) {
    if (guard->kind != Kind::reg)
      ptx::malformed(statement_->line, fmt::format("{} is no predicate", guard->name));
    flow.guard = routine_->first_register + guard->index;
    flow.guard_inversion = guard->negated ? kAllLanes : 0;
  }
  return flow;
}

bool Decoder::is_result_used() const {
  const ptx::Operand* result = result_operand(*statement_);
  return result != nullptr && result->kind == Kind::reg && uses_[result->index].reads > 0;
}

bool Decoder::only_tests(const ptx::Statement& statement) const {
  return statement.opcode == "ld" && !statement.operands.empty() && statement.operands[0].kind == Kind::reg &&
         uses_[statement.operands[0].index].is_only_compared;
}

LineId Decoder::line_of(const ptx::SourcePosition& position, bool is_test) {
  if (const auto known = lines_.find({position, is_test}); known != lines_.end()) return known->second;
  const LineId counted_at = is_test ? line_of(position, false) : program_.lines.size();
  if (program_.lines.size() > UINT16_MAX) throw Unsupported("it has too many source lines to trace");
  SourceLine& line = program_.lines.emplace_back(SourceLine{.is_test = is_test, .counted_at = counted_at});
  for (const ptx::Place& place : position) {
    const std::filesystem::path path = place.path.empty() ? module_name_ : place.path;
    line.chain.push_back({printable(path.filename().string()), place});
  }
  if (position.empty())
    line.chain.push_back({printable(std::filesystem::path(module_name_).filename().string())});
  return lines_[{position, is_test}] = program_.lines.size() - 1;
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::string_view Decoder::take_any(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view modifier : modifiers) {
    if (take(modifier)) return modifier;
  }
  return {};
}

// A pattern that ends in "::" stands for all that start with it.
void Decoder::ignore(std::initializer_list<std::string_view> modifiers) {
  for (const std::string_view pattern : modifiers) {
    std::erase_if(modifiers_, [&](std::string_view modifier) {
      return pattern.ends_with("::") ? modifier.starts_with(pattern) : modifier == pattern;
    });
  }
}

std::string_view Decoder::take_first(const std::function<bool(std::string_view)>& fits) {
  const auto found = std::ranges::find_if(modifiers_, fits);
  if (found == modifiers_.end()) throw NotCovered{};
  const std::string_view modifier = *found;
  modifiers_.erase(found);
  return modifier;
}

Type Decoder::take_type() {
  return *ptx::type_named(
      take_first([](std::string_view modifier) { return ptx::type_named(modifier).has_value(); }));
}

Space Decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Space> space = ptx::space_named(modifier); space && take(modifier)) return *space;
  }
  return Space::generic;
}

const ptx::Operand& Decoder::operand(size_t i) {
  if (i >= operand_count()) {
    if (!modifiers_.empty()) throw NotCovered{};  // another form, as barrier.cluster is of barrier
    ptx::malformed(statement_->line, spelling_of(*statement_) + " lacks an operand");
  }
  operand_taken_[i] = true;
  return statement_->operands[i];
}

Reg Decoder::source(const ptx::Operand& operand, Type type) {
  if (const std::optional<uint64_t> bits = literal_bits(operand, type)) return constant(*bits);
  const auto offset_from = [&](Reg base, uint64_t offset) {
    return offset == 0 ? base : compute(wide_sum(), {base, constant(offset)});
  };
  if (const std::optional<Symbol> found = symbol(operand)) {
    return found->in_frame ? offset_from(routine_->frame_register, found->address) : constant(found->address);
  }
  if (operand.kind == Kind::name) return special_register(*this, operand.name);
  if (operand.kind != Kind::reg) throw NotCovered{};
  const Reg reg = offset_from(routine_->first_register + operand.index, operand.value);
  return operand.negated ? compute(lanewise<uint32_t>(std::bit_not{}), {reg}) : reg;
}

std::vector<Reg> Decoder::sources(size_t i, Type type) {
  std::vector<Reg> registers;
  for_each_item(operand(i), [&](const ptx::Operand& item) { registers.push_back(source(item, type)); });
  if (registers.empty()) throw NotCovered{};
  return registers;
}

Reg Decoder::result(const ptx::Operand& operand) {
  if (operand.name == "_") return temporary();
  if (operand.kind != Kind::reg) throw NotCovered{};
  return routine_->first_register + operand.index;
}

std::vector<Reg> Decoder::results(size_t i) {
  std::vector<Reg> registers;
  for_each_item(operand(i), [&](const ptx::Operand& item) { registers.push_back(result(item)); });
  if (registers.empty()) throw NotCovered{};
  return registers;
}

uint64_t Decoder::literal(size_t i) {
  if (operand(i).kind != Kind::integer) throw NotCovered{};
  return operand(i).value;
}

uint32_t Decoder::label(const ptx::Operand& operand) const {
  if (operand.kind != Kind::label)
    ptx::malformed(statement_->line, fmt::format("'{}' is no label", operand.name));
  return first_label_ + operand.index;
}

Access Decoder::access(const ptx::Operand& address, Space space, uint64_t bytes, bool writes) {
  Access access{.space = space, .bytes = bytes, .alignment = bytes, .writes = writes};
  if (address.kind == Kind::reg) {
    access.base = routine_->first_register + address.index;
    access.offset = address.value;
  } else {
    access.base = source(address);
    if (space == Space::generic && address.variable != nullptr) access.space = *address.variable->space;
  }
  if (access.space == Space::constant && !is_wide(access.base))
    access.base = widen_constant_address(access.base);
  access.wide_base = is_wide(access.base) && access.space != Space::shared;
  return access;
}

// A constant's address fits 32 bits on a card. Here it is a host pointer, whose upper half its variable has.
Reg Decoder::widen_constant_address(Reg low_half) {
  const auto if_inside = [](Address so_far, uint32_t low, Address start, uint32_t bytes) {
    const uint32_t offset = low - static_cast<uint32_t>(start);
    return offset <= bytes ? start + offset : so_far;
  };
  Reg address = compute(lanewise<uint32_t>([](uint32_t low) { return Address{low}; }), {low_half});
  for (const Storage& variable : program_.variables) {
    const auto [start, bytes] = variable.segment.region;
    if (variable.segment.space == Space::constant)
      address = compute(lanewise<Address, uint32_t, Address, uint32_t>(if_inside),
                        {address, low_half, constant(start), constant(bytes)});
  }
  return address;
}

const Requests* Decoder::planned_requests() const {
  const auto found = plan_.find(statement_);
  return found == plan_.end() ? nullptr : &found->second;
}

Reg Decoder::new_register(Type type) {
  types_.push_back(type);
  return program_.registers++;
}

Reg Decoder::constant(uint64_t value) {
  const auto [entry, is_new] = constants_.try_emplace(value, program_.registers);
  if (is_new) program_.presets.push_back({new_register(), [value](const Warp&, int) { return value; }});
  return entry->second;
}

Reg Decoder::preset(std::string_view name, std::function<uint64_t(const Warp&, int lane)> value) {
  const auto [entry, is_new] = presets_.try_emplace(name, program_.registers);
  if (is_new) program_.presets.push_back({new_register(), std::move(value)});
  return entry->second;
}

std::optional<Reg> Decoder::argument_at(Address address, Type type) {
  if (std::ranges::none_of(
          program_.parameters,
          [&](const Storage& each) { return holds(each.segment.region, address, type.bytes()); }) ||
      address % type.bytes() != 0)
    return std::nullopt;
  program_.presets.push_back({new_register(), [=](const Warp&, int) {
                                uint64_t bits = 0;
                                std::memcpy(&bits, reinterpret_cast<const void*>(address), type.bytes());
                                const uint64_t sign = is_signed(type.element) && !is_float(type.element)
                                                          ? uint64_t{1} << (8 * type.bytes() - 1)
                                                          : 0;
                                return (bits ^ sign) - sign;
                              }});
  return program_.presets.back().reg;
}

Reg Decoder::temporary() {
  if (temporaries_taken_ == temporaries_.size()) temporaries_.push_back(new_register());
  return temporaries_[temporaries_taken_++];
}

void Decoder::emit(std::function<void(Warp&)> run) {
  program_.steps.emplace_back(next_step_).run = std::move(run);
  next_step_.starts_instruction = false;
}

Reg Decoder::compute(Reg result, LaneFunction function, std::initializer_list<Reg> sources) {
  emit(nullptr);
  Step& step = program_.steps.back();
  step.function = function;
  step.operands.result = result;
  std::ranges::copy(sources, step.operands.sources.begin());
  return result;
}

Reg Decoder::copy(Reg result, Reg source) {
  if (result == source) return result;
  const auto same = [](auto value) { return value; };
  return compute(result, is_wide(result) ? lanewise<Halves>(same) : lanewise<uint32_t>(same), {source});
}

}  // namespace gpumem::trace
