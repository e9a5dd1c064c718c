#include "trace/decode/low_bits.hpp"

#include "ptx/effects.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;

constexpr int kTracked = 16;

uint32_t mask_of(int count) { return (1U << count) - 1; }

LowBits known(int count, uint64_t value) {
  count = std::clamp(count, 0, kTracked);
  return {count, static_cast<uint32_t>(value) & mask_of(count)};
}

LowBits exactly(uint64_t value) { return known(kTracked, value); }
int zeros(LowBits a) { return std::min(a.count, std::countr_zero(a.value)); }

LowBits either(LowBits a, LowBits b) {
  return known(std::min({a.count, b.count, std::countr_zero(a.value ^ b.value)}), a.value);
}

LowBits sum(LowBits a, LowBits b) { return known(std::min(a.count, b.count), a.value + b.value); }
LowBits negative(LowBits a) { return known(a.count, -a.value); }
LowBits complement(LowBits a) { return known(a.count, ~a.value); }

LowBits product(LowBits a, LowBits b) {
  return known(std::min(a.count + zeros(b), b.count + zeros(a)), uint64_t{a.value} * b.value);
}

LowBits conjunction(LowBits a, LowBits b) {
  const uint32_t known_zeros = complement(a).value | complement(b).value;
  return known(std::countr_one(known_zeros | (a.value & b.value)), a.value & b.value);
}

LowBits shifted_left(LowBits a, LowBits by) {
  if (by.count < kTracked) return known(zeros(a), 0);
  return product(a, exactly(by.value < kTracked ? 1U << by.value : 0));
}

LowBits shifted_right(LowBits a, LowBits by) {
  if (by.count < kTracked || by.value >= kTracked) return {};
  return known(a.count - static_cast<int>(by.value), a.value >> by.value);
}

using Sources = std::array<LowBits, 3>;
using Rule = LowBits (*)(const Sources&);

LowBits first(const Sources& in) { return in[0]; }
LowBits first_or_second(const Sources& in) { return either(in[0], in[1]); }

const std::map<std::string_view, Rule>& rules() {
  static const std::map<std::string_view, Rule> kRules{
      {"mov", first},
      {"cvt", first},
      {"cvta", first},
      {"selp", first_or_second},
      {"min", first_or_second},
      {"max", first_or_second},
      {"add", [](const Sources& in) { return sum(in[0], in[1]); }},
      {"sub", [](const Sources& in) { return sum(in[0], negative(in[1])); }},
      {"neg", [](const Sources& in) { return negative(in[0]); }},
      {"mul", [](const Sources& in) { return product(in[0], in[1]); }},
      {"mad", [](const Sources& in) { return sum(product(in[0], in[1]), in[2]); }},
      {"shl", [](const Sources& in) { return shifted_left(in[0], in[1]); }},
      {"shr", [](const Sources& in) { return shifted_right(in[0], in[1]); }},
      {"not", [](const Sources& in) { return complement(in[0]); }},
      {"and", [](const Sources& in) { return conjunction(in[0], in[1]); }},
      {"or", [](const Sources& in) { return complement(conjunction(complement(in[0]), complement(in[1]))); }},
      {"xor",
       [](const Sources& in) {
         return known(std::min(in[0].count, in[1].count), in[0].value ^ in[1].value);
       }},
  };
  return kRules;
}

bool is_plain_integer_arithmetic(const ptx::Statement& statement) {
  return !statement.has("hi") && !statement.has("sat") && statement.operands[0].kind == Operand::Kind::reg &&
         !has_float_type(statement);
}

}  // namespace

// Starts from knowing everything and forgets until nothing changes, so that a loop's pointer keeps the
// alignment that its start and its step share.
LowBitsAnalysis::LowBitsAnalysis(const LinkedFunction& function, const Linkage& linkage)
    : linkage_(linkage), registers_(function.body.registers.size()) {
  for (bool changed = true; std::exchange(changed, false);) {
    for (const BasicBlock& block : function.blocks) {
      for (const ptx::Statement& statement : block) {
        const Operand* result = result_operand(statement);
        const std::optional<LowBits> bits = result != nullptr ? result_of(statement) : std::nullopt;
        if (!bits) continue;
        for_each_register(*result, [&](uint32_t reg) {
          std::optional<LowBits>& before = registers_[reg];
          const LowBits after = either(before.value_or(*bits), *bits);
          changed |= std::exchange(before, after) != after;
        });
      }
    }
  }
}

std::optional<LowBits> LowBitsAnalysis::so_far(const Operand& operand) const {
  if (operand.kind == Operand::Kind::integer) return exactly(operand.value);
  if (operand.kind == Operand::Kind::reg) {
    const std::optional<LowBits>& bits = registers_[operand.index];
    return bits ? std::optional(sum(*bits, exactly(operand.value))) : std::nullopt;
  }
  const bool is_shared = operand.variable != nullptr && operand.variable->space == Space::shared;
  return is_shared ? exactly(linkage_.find(operand).value_or(Symbol{}).address) : LowBits{};
}

std::optional<LowBits> LowBitsAnalysis::result_of(const ptx::Statement& statement) const {
  const auto rule = rules().find(statement.opcode);
  if (rule == rules().end() || !is_plain_integer_arithmetic(statement)) return LowBits{};
  Sources sources;
  for (size_t i = 0; i < sources.size() && i + 1 < statement.operands.size(); ++i) {
    const std::optional<LowBits> bits = so_far(statement.operands[i + 1]);
    if (!bits) return std::nullopt;
    sources[i] = *bits;
  }
  return rule->second(sources);
}

}  // namespace gpumem::trace
