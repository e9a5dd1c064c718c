#include "trace/decode/linkage.hpp"

#include <fmt/format.h>

#include "experiment/module.hpp"
#include "trace/decode/contraction.hpp"
#include "trace/decode/shared_addresses.hpp"
#include "trace/decode/sinking.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Variable;

constexpr uint64_t kWidestAccess = 32;
constexpr uint64_t kLargestStack = 512 * kKiB;  // the card's limit for a thread
constexpr uint64_t kStackForRecursion = 8 * kKiB;

std::string quoted_name(const Variable& variable) {
  return fmt::format("'{}'", variable_name(std::string(variable.name)));
}

}  // namespace

Linkage::Linkage(const ptx::Module& module, const ptx::Function& kernel, ModuleMemory& memory,
                 Program& program)
    : module_(module), memory_(memory), program_(program) {
  program.routine_at.resize(module.functions.size());
  functions_.push_back({&kernel});
  for (size_t read = 0, scanned = 0; read < functions_.size() || scanned < reached_.size();) {
    if (read < functions_.size()) {
      read_function(functions_[read++]);
    } else {
      for (const Operand& value : parse_initializer(module, *reached_[scanned++])) reach(value);
    }
  }

  for (const Variable& parameter : kernel.parameters) {
    program.parameters.push_back(
        allocate(parameter, fmt::format("argument {}", program.parameters.size() + 1)));
  }
  for (const LinkedFunction& function : functions_) lay_out_frame(function);
  if (functions_.size() > 1) program.stack_bytes += kStackForRecursion;
  lay_out_shared();

  std::erase_if(reached_, [](const Variable* variable) {
    return variable->space != Space::global && variable->space != Space::constant;
  });
  for (const Variable* variable : reached_)
    program.variables.push_back(allocate(*variable, quoted_name(*variable)));
  for (size_t i = 0; i < reached_.size(); ++i) program.variables[i].initial = initial_bytes(*reached_[i]);
}

std::optional<Symbol> Linkage::find(const Operand& operand) const {
  const auto found =
      operand.variable != nullptr ? symbols_.find(operand.variable) : symbols_.find(operand.function);
  if (found == symbols_.end()) return std::nullopt;
  return Symbol{found->second.address + operand.value, found->second.in_frame};
}

void Linkage::reach(const Operand& operand) {
  if (find(operand)) return;
  if (operand.function != nullptr && operand.function->body) {
    // The address is the same in every kernel of the module, since one may store it for another.
    const Address address = kFirstRoutine + std::distance(module_.functions.begin(),
                                                          module_.functions.find(operand.function->name));
    symbols_[operand.function] = {address};
    program_.routine_at.at(address - kFirstRoutine) = functions_.size();
    functions_.push_back({operand.function});
  }
  if (operand.variable != nullptr &&
      (!operand.variable->external || operand.variable->space == Space::shared)) {
    symbols_[operand.variable] = {};
    reached_.push_back(operand.variable);
  }
}

void Linkage::read_function(LinkedFunction& function) {
  function.body = parse_body(module_, *function.syntax);
  function.blocks = order_blocks(std::move(function.body.statements));
  if (&function == &functions_.front()) sink_loads_below_exits(function.blocks);
  contract_products(function);
  for (const BasicBlock& block : function.blocks) {
    for (const ptx::Statement& statement : block) {
      for (const Operand& operand : statement.operands) {
        for_each_item(operand, [&](const Operand& item) { reach(item); });
      }
    }
  }
}

void Linkage::lay_out_frame(const LinkedFunction& function) {
  Routine routine;
  const auto place = [&](const Variable& variable) {
    const Region region{round_up(routine.frame_bytes, variable.alignment), variable.bytes};
    symbols_[&variable] = {region.address, true};
    routine.frame_bytes = region.end();
    if (program_.stack_bytes + region.end() > kLargestStack) {
      throw Unsupported("it needs more local memory than a thread can have");
    }
    return region;
  };
  if (!program_.routines.empty()) {
    for (const Variable& result : function.syntax->results) routine.results.push_back(place(result));
    for (const Variable& parameter : function.syntax->parameters)
      routine.parameters.push_back(place(parameter));
  }
  for (const Variable& variable : function.body.variables) {
    if (variable.space == Space::local || variable.space == Space::param) place(variable);
    if (variable.space == Space::local) program_.local_bytes += variable.bytes;
  }
  program_.stack_bytes += round_up(routine.frame_bytes, kFrameAlignment);
  program_.routines.push_back(std::move(routine));
}

// As ptxas does: a function's own variables, then the module's, each in the order of their declarations.
void Linkage::lay_out_shared() {
  std::vector<const Variable*> used;
  const auto collect = [&](const std::deque<Variable>& variables) {
    for (const Variable& variable : variables) {
      if (variable.space == Space::shared && symbols_.contains(&variable)) used.push_back(&variable);
    }
  };
  for (const LinkedFunction& function : functions_) collect(function.body.variables);
  collect(module_.variables);

  const bool as_on_card = used.size() + 2 > (1 << kRankShift) / kSharedWindow ||
                          std::ranges::any_of(functions_, inspects_shared_addresses);
  program_.shared_start = as_on_card ? kSharedStartOnCard : 0;
  uint64_t end = 0;
  const auto place = [&](std::string name, uint64_t alignment, uint64_t bytes) {
    const uint64_t offset = round_up(end, alignment);
    end = offset + bytes;
    if (end > kSharedWindow / 2) {
      throw Unsupported("it needs more shared memory than a block can have");
    }
    const Address address =
        (as_on_card ? kSharedStartOnCard : (program_.shared.size() + 1) * kSharedWindow) + offset;
    program_.shared.push_back({std::move(name), Space::shared, {address, bytes}});
    return Symbol{address};
  };
  uint64_t dynamic_alignment = 1;
  for (const Variable* variable : used) {
    if (variable->external) {
      dynamic_alignment = std::max({dynamic_alignment, variable->alignment, uint64_t{16}});
    } else {
      symbols_[variable] = place(quoted_name(*variable), variable->alignment, variable->bytes);
      if (variable->name == ptx::kReservedShared)
        program_.reserved_shared = {end - variable->bytes, variable->bytes};
    }
  }
  const Symbol dynamic = place("dynamic shared memory", dynamic_alignment, 0);
  for (const Variable* variable : used) {
    if (variable->external) symbols_[variable] = dynamic;
  }
}

Storage ModuleMemory::storage_of(const Variable& variable, std::string name) {
  std::shared_ptr<void>& allocation = allocations_[&variable];
  if (!allocation) {
    const uint64_t alignment = std::max<uint64_t>(variable.alignment, 256);
    const uint64_t padded = round_up(variable.bytes + kWidestAccess, alignment);
    if (padded <= left_) allocation.reset(std::aligned_alloc(alignment, padded), std::free);
    if (!allocation) throw Unsupported(fmt::format("{} does not fit in the memory that trace may use", name));
    left_ -= padded;
  }
  auto* host = static_cast<std::byte*>(allocation.get());
  return {.segment = {std::move(name),
                      variable.space.value_or(Space::param),
                      {reinterpret_cast<Address>(host), variable.bytes},
                      host,
                      variable.space == Space::global},
          .symbol = variable.name,
          .allocation = allocation};
}

Storage Linkage::allocate(const Variable& variable, std::string name) {
  Storage storage = memory_.storage_of(variable, std::move(name));
  symbols_[&variable] = {storage.segment.region.address};
  return storage;
}

std::string Linkage::initial_bytes(const Variable& variable) const {
  std::string bytes;
  for (const Operand& value : parse_initializer(module_, variable)) {
    const std::optional<Symbol> symbol = find(value);
    const std::optional<uint64_t> bits =
        symbol ? symbol->address : literal_bits(value, variable.type.value_or(ptx::Type{}));
    if (!bits || !variable.type)
      throw Unsupported("trace does not cover the initial value of " + quoted_name(variable));
    bytes.append(reinterpret_cast<const char*>(&*bits), variable.type->bytes());
  }
  if (bytes.size() > variable.bytes) ptx::malformed(variable.initializer.line, "too many initial values");
  return bytes;
}

}  // namespace gpumem::trace
