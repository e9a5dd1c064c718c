#include "trace/decode/joining.hpp"

#include "trace/decode/effects.hpp"
#include "trace/decode/low_bits.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr int64_t kWidest = 16;

// An address as a value that the block cannot see into, plus a constant. Value 0 is zero.
struct Sum {
  uint64_t value = 0;
  int64_t offset = 0;
};

// One element of a load or store.
struct Member {
  const Statement* statement = nullptr;
  int64_t statement_at = 0;  // like `at`, from the start of the window
  int64_t at = 0;
  int64_t bytes = 0;
};

// The widest stretch round an element that is known to be aligned. Only members of one window can join.
struct Window {
  uint64_t base = 0;
  uint64_t guard = 0;
  int64_t start = 0;
  int64_t bytes = 0;

  auto operator<=>(const Window&) const = default;
};

using Group = std::map<Window, std::vector<Member>>;

class Planner {
 public:
  Planner(const LinkedFunction& function, const Linkage& linkage)
      : linkage_(linkage), low_bits_(function, linkage), is_read_(function.body.registers.size()) {
    for (const BasicBlock& block : function.blocks) {
      for (const Statement& statement : block) note_reads(statement);
    }
    for (const BasicBlock& block : function.blocks) {
      for (const Statement& statement : block) follow(statement);
      close(loads_);
      close(stores_);
      sums_.clear();
    }
  }

  JoinPlan plan;

 private:
  void note_reads(const Statement& statement) {
    const Operand* result = result_operand(statement);
    for (const Operand& operand : statement.operands) {
      if (&operand != result) for_each_register(operand, [&](uint32_t reg) { is_read_[reg] = true; });
    }
  }

  Sum sum_of(const Operand& operand) {
    const auto offset = static_cast<int32_t>(operand.value);
    if (operand.kind == Operand::Kind::integer) return {0, offset};
    if (const auto symbol = linkage_.find(operand)) return {0, static_cast<int32_t>(symbol->address)};
    if (operand.kind != Operand::Kind::reg) return {++values_};
    const Sum sum = sums_.try_emplace(operand.index, Sum{++values_}).first->second;
    return {sum.value, sum.offset + offset};
  }

  void note_result(const Statement& statement) {
    const Operand* result = result_operand(statement);
    if (result == nullptr) return;
    const std::vector<Operand>& operands = statement.operands;
    std::optional<Sum> sum;
    if (statement.opcode == "mov" && operands.size() == 2) sum = sum_of(operands[1]);
    if (statement.opcode == "add" && operands.size() == 3) {
      const Sum a = sum_of(operands[1]);
      const Sum b = sum_of(operands[2]);
      if (a.value == 0 || b.value == 0) sum = {a.value + b.value, static_cast<int32_t>(a.offset + b.offset)};
    }
    if (statement.guard || result->kind != Operand::Kind::reg) sum.reset();
    for_each_register(*result, [&](uint32_t reg) { sums_[reg] = sum.value_or(Sum{++values_}); });
  }

  void follow(const Statement& statement) {
    const bool loads = may_read(statement, Space::shared);
    const bool stores = may_write(statement, Space::shared);
    if (stores || is_fence(statement)) close(loads_);
    if (loads || is_fence(statement)) close(stores_);
    if ((loads || stores) && !join(statement, loads)) close(stores_);
    note_result(statement);
  }

  // False for an access that ptxas leaves as it is.
  bool join(const Statement& statement, bool loads) {
    const std::optional<ptx::Type> type = statement.find(ptx::type_named);
    if (!is_plain_access(statement) || statement.find(ptx::space_named) != Space::shared || !type ||
        type->bytes() < (loads ? 4 : 2)) {
      return false;
    }
    const Operand& data = statement.operands[loads ? 0 : 1];
    const Operand& address = statement.operands[loads ? 1 : 0];
    const int64_t element_bytes = type->bytes();
    const auto bytes = static_cast<int64_t>(element_bytes * std::max<size_t>(data.items.size(), 1));
    if (bytes > kWidest) return false;

    const Sum sum = sum_of(address);
    const LowBits bits = low_bits_.of(address);
    const int64_t aligned = std::min<int64_t>(kWidest, 1 << bits.count);
    const int64_t lead = aligned > bytes ? bits.value % aligned / bytes * bytes : 0;
    const uint64_t guard =
        statement.guard ? sum_of(*statement.guard).value * 2 + statement.guard->negated : 0;
    const Window window{sum.value, guard, sum.offset - lead, std::max(aligned, bytes)};

    // Stores keep their order unless they are known not to overlap.
    if (!loads && !stores_.empty() && stores_.begin()->first.base != window.base) close(stores_);
    SharedRequests& requests = plan[&statement];
    int64_t at = 0;
    for_each_item(data, [&](const Operand& item) {
      if (!loads || (item.kind == Operand::Kind::reg && is_read_[item.index])) {
        (loads ? loads_ : stores_)[window].push_back({&statement, lead, lead + at, element_bytes});
        requests.used.push_back({static_cast<Address>(at), type->bytes()});
      }
      at += element_bytes;
    });
    return true;
  }

  // Covers the members in [start, start + bytes) with one request, or else each half on its own.
  void issue(const std::vector<Member>& members, int64_t start, int64_t bytes, bool loads) {
    const Member* first = nullptr;
    uint32_t covered = 0;
    for (const Member& member : members) {
      if (member.at < start || member.at >= start + bytes) continue;
      if (first == nullptr) first = &member;
      covered |= ((1U << member.bytes) - 1) << member.at;
    }
    if (first == nullptr) return;
    const int64_t needed = loads && bytes == kWidest ? 12 : bytes;  // a load may fetch one word for nothing
    if (std::popcount(covered) >= needed) {
      plan[first->statement].issued.push_back(
          {static_cast<Address>(start - first->statement_at), static_cast<uint64_t>(bytes)});
    } else {
      issue(members, start, bytes / 2, loads);
      issue(members, start + bytes / 2, bytes / 2, loads);
    }
  }

  void close(Group& group) {
    for (const auto& [window, members] : group) issue(members, 0, window.bytes, &group == &loads_);
    group.clear();
  }

  const Linkage& linkage_;
  LowBitsAnalysis low_bits_;
  std::vector<bool> is_read_;
  std::unordered_map<uint32_t, Sum> sums_;  // of registers, in the current block
  uint64_t values_ = 0;
  Group loads_, stores_;
};

}  // namespace

JoinPlan plan_shared_requests(const LinkedFunction& function, const Linkage& linkage) {
  return Planner(function, linkage).plan;
}

}  // namespace gpumem::trace
