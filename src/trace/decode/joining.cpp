#include "trace/decode/joining.hpp"

#include "ptx/effects.hpp"
#include "trace/decode/low_bits.hpp"
#include "trace/decode/sums.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr int64_t kWidest = 16;

// One element of a load or store.
struct Member {
  const Statement* statement = nullptr;
  uint32_t block = 0;
  uint64_t guard = 0;        // zero without one
  int64_t statement_at = 0;  // like `at`, from the start of the window
  int64_t at = 0;
};

// The widest stretch round an element that is known to be aligned. Only members of one window can join.
struct Window {
  uint64_t base = 0;
  uint64_t start = 0;
  int64_t bytes = 0;
  int64_t element_bytes = 0;
  std::vector<std::string_view> hints;  // for the cache

  auto operator<=>(const Window&) const = default;
};

using Group = std::map<Window, std::vector<Member>>;

std::vector<std::string_view> hints_of(const Statement& statement) {
  std::vector<std::string_view> hints = statement.modifiers;
  std::erase_if(hints, [](std::string_view modifier) { return ptx::type_named(modifier).has_value(); });
  return hints;
}

class Planner {
 public:
  Planner(const LinkedFunction& function, const Linkage& linkage, const std::vector<Uses>& uses)
      : low_bits_(function, linkage),
        dominance_(function.blocks),
        uses_(uses),
        sums_(linkage, dominance_, uses_) {
    for (; block_ < function.blocks.size(); ++block_) {
      if (dominance_.follows_loop_edge(block_)) close_loads();
      sums_.enter(block_);
      for (const Statement& statement : function.blocks[block_]) follow(statement);
      close(shared_stores_);
    }
    close_loads();
  }

  JoinPlan plan;

 private:
  void follow(const Statement& statement) {
    const bool loads = may_read(statement, Space::shared);
    const bool stores = may_write(statement, Space::shared);
    if (stores || is_fence(statement)) close(shared_loads_);
    if (may_write(statement, Space::global) || is_fence(statement)) close(global_loads_);
    if (hides_call(statement)) close(read_only_loads_);
    if (loads || is_fence(statement) || (stores && group_of(statement) == nullptr)) close(shared_stores_);
    if (Group* group = group_of(statement)) enrol(statement, *group);
    sums_.pass(statement);
  }

  // Null for a statement that ptxas leaves as it is.
  Group* group_of(const Statement& statement) {
    if (!is_plain_access(statement)) return nullptr;
    const std::optional<Space> space = statement.find(ptx::space_named);
    if (space == Space::shared) return statement.opcode == "ld" ? &shared_loads_ : &shared_stores_;
    if (space != Space::global || statement.opcode != "ld" || statement.has("cv")) return nullptr;
    return statement.has("nc") ? &read_only_loads_ : &global_loads_;
  }

  // The parts of its data that matter to the program.
  std::vector<Region> used_parts(const Operand& data, uint64_t part_bytes, bool loads) const {
    std::vector<Region> used;
    Address at = 0;
    for_each_item(data, [&](const Operand& item) {
      if (!loads || (item.kind == Operand::Kind::reg && uses_[item.index].reads > 0))
        used.push_back({at, part_bytes});
      at += part_bytes;
    });
    return used;
  }

  void enrol(const Statement& statement, Group& group) {
    const bool loads = &group != &shared_stores_;
    const bool shared = !loads || &group == &shared_loads_;
    const Operand& data = statement.operands[loads ? 0 : 1];
    const Operand& address = statement.operands[loads ? 1 : 0];
    const int64_t part_bytes = type_of(statement).bytes();
    const auto bytes = static_cast<int64_t>(part_bytes * std::max<size_t>(data.items.size(), 1));
    if (bytes > kWidest || !std::has_single_bit<uint64_t>(bytes)) return;

    Requests& requests = plan[&statement] = {.used = used_parts(data, part_bytes, loads)};
    if (data.items.size() == 4 && requests.used.size() == 3) {  // nvcc has joined it, and marks it as final
      requests.issued = {{0, static_cast<uint64_t>(bytes)}};
      return;
    }
    const int64_t element_bytes =
        std::max(part_bytes, std::min<int64_t>(bytes, 4));  // small parts go by words
    const bool is_half = data.kind == Operand::Kind::reg && uses_[data.index].stays_narrow;
    const bool may_widen = shared && (bytes >= 4 || (bytes == 2 && (!loads || is_half)));
    const LowBits bits = may_widen ? low_bits_.of(address) : LowBits{};
    const int64_t aligned = std::max(bytes, std::min({kWidest, 4 * element_bytes, int64_t{1} << bits.count}));
    const int64_t lead = bits.value % aligned / bytes * bytes;

    const Sum sum = sums_.of(address);
    Window window{sum.value, (sum.offset - lead) & (shared ? UINT32_MAX : UINT64_MAX), aligned,
                  element_bytes};
    if (!shared) window.hints = hints_of(statement);
    // Stores keep their order unless they are known not to overlap.
    if (!loads && !group.empty() && group.begin()->first.base != window.base) close(group);
    const uint64_t guard =
        statement.guard ? sums_.of(*statement.guard).value * 2 + statement.guard->negated : 0;
    for (const Region part : requests.used) {
      const auto at = static_cast<int64_t>(part.address) / element_bytes * element_bytes;
      group[window].push_back({&statement, block_, guard, lead, lead + at});
    }
  }

  // The first member makes the widest request that is worth making for itself and those that it can serve.
  void issue_first(const Window& window, std::vector<Member>& members, bool loads) {
    const Member first = members.front();
    for (int64_t bytes = window.bytes;; bytes /= 2) {
      const int64_t start = first.at / bytes * bytes;
      const auto is_served = [&](const Member& member) {
        return member.at >= start && member.at < start + bytes &&
               (member.guard == first.guard || (loads && first.guard == 0)) &&
               dominance_.dominates(first.block, member.block);
      };
      uint32_t served = 0;
      for (const Member& member : members) served |= is_served(member) ? 1U << member.at : 0;
      const int64_t elements = bytes / window.element_bytes;
      if (std::popcount(served) < (loads && elements == 4 ? 3 : elements)) continue;
      plan[first.statement].issued.push_back(
          {static_cast<Address>(start - first.statement_at), static_cast<uint64_t>(bytes)});
      std::erase_if(members, is_served);
      return;
    }
  }

  void close(Group& group) {
    for (auto& [window, members] : group) {
      while (!members.empty()) issue_first(window, members, &group != &shared_stores_);
    }
    group.clear();
  }

  void close_loads() {
    for (Group* group : {&shared_loads_, &global_loads_, &read_only_loads_}) close(*group);
  }

  LowBitsAnalysis low_bits_;
  Dominance dominance_;
  const std::vector<Uses>& uses_;
  Sums sums_;
  uint32_t block_ = 0;
  Group shared_stores_, shared_loads_, global_loads_, read_only_loads_;
};

}  // namespace

JoinPlan plan_requests(const LinkedFunction& function, const Linkage& linkage,
                       const std::vector<Uses>& uses) {
  return Planner(function, linkage, uses).plan;
}

}  // namespace gpumem::trace
