#include "trace/decode/contraction.hpp"

#include <list>

#include "ptx/effects.hpp"
#include "trace/decode/uses.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Statement;

bool is_register(const Operand& operand) { return operand.kind == Operand::Kind::reg; }

// A float operation with no rounding of its own.
bool is_contractible(const Statement& statement, std::initializer_list<std::string_view> opcodes) {
  return is_one_of(statement, opcodes) && statement.operands.size() == 3 &&
         is_register(statement.operands[0]) && has_float_type(statement) &&
         std::ranges::all_of(statement.modifiers, [&](std::string_view modifier) {
           return modifier == "ftz" || (modifier == "sat" && statement.opcode != "mul") ||
                  ptx::type_named(modifier);
         });
}

bool are_alike(const Statement& product, const Statement& sum) {
  return product.has("ftz") == sum.has("ftz") && product.modifiers.back() == sum.modifiers.back();
}

struct Product {
  struct Sum {
    size_t statement;
    size_t operand;  // 1 or 2
    bool negated;
  };
  size_t statement;
  std::vector<Sum> sums;
  bool has_other_use = false;
};

// The products of one basic block, each with its uses.
class Products {
 public:
  Products(const BasicBlock& block, const std::vector<Uses>& uses) : block_(block) {
    for (size_t i = 0; i < block.size(); ++i) follow(i);
    for (const auto& [reg, value] : values_)
      value.product->has_other_use |= reads_[reg] < uses[reg].reads || is_carried_[reg];
  }

  std::list<Product> all;

 private:
  struct Value {
    Product* product;
    bool negated;
  };

  // Gives what the statement passes on to its result, if it only moves or negates a product.
  std::optional<Value> note_uses(size_t index) {
    const Statement& statement = block_[index];
    const bool is_sum = is_contractible(statement, {"add", "sub"});
    const bool passes_on = is_one_of(statement, {"mov", "neg"}) && !statement.guard &&
                           statement.operands.size() == 2 && is_register(statement.operands[0]) &&
                           is_register(statement.operands[1]);
    std::optional<Value> passed;
    for_each_input(statement, [&](const Operand& input) {
      if (!is_register(input)) return;
      ++reads_[input.index];
      const auto found = values_.find(input.index);
      if (found == values_.end()) {
        is_carried_[input.index] |= !is_written_[input.index];
        return;
      }
      const auto [product, negated] = found->second;
      if (passes_on) {
        passed = {product, negated != (statement.opcode == "neg")};
      } else if (is_sum && are_alike(block_[product->statement], statement) &&
                 (product->sums.empty() || product->sums.back().statement != index)) {
        product->sums.push_back({index, &input == &statement.operands[1] ? size_t{1} : size_t{2}, negated});
      } else {
        product->has_other_use = true;
      }
    });
    return passed;
  }

  void follow(size_t index) {
    const Statement& statement = block_[index];
    std::optional<Value> value = note_uses(index);
    const Operand* result = result_operand(statement);
    if (result == nullptr) return;
    if (is_contractible(statement, {"mul"}) && !statement.guard)
      value = {&all.emplace_back(Product{index}), false};
    for_each_register(*result, [&](uint32_t reg) {
      if (const auto old = values_.extract(reg); old && statement.guard)
        old.mapped().product->has_other_use = true;
      if (value) values_[reg] = *value;
      is_written_[reg] = true;
    });
  }

  const BasicBlock& block_;
  std::map<uint32_t, Value> values_;  // the registers that hold a product now
  std::map<uint32_t, int> reads_;
  std::map<uint32_t, bool> is_written_;
  std::map<uint32_t, bool> is_carried_;  // by a loop: it is read before it is written
};

class Rewriter {
 public:
  Rewriter(BasicBlock& block, std::vector<ptx::Type>& registers) : block_(block), registers_(registers) {}

  bool can_fuse(const Product& product) const {
    return !product.has_other_use && std::ranges::all_of(product.sums, [&](const Product::Sum& sum) {
      return block_[sum.statement].opcode != "fma";
    });
  }

  void fuse(const Product& product) {
    // The factors are kept as they were, since their registers may change before the sum.
    const Statement& multiplication = block_[product.statement];
    const Operand factor = kept_before(product.statement, "mov", multiplication.operands[1]);
    const Operand other_factor = kept_before(product.statement, "mov", multiplication.operands[2]);
    for (const auto [index, operand, negated] : product.sums) {
      Statement& sum = block_[index];
      const bool subtracts = sum.opcode == "sub";
      const Operand first =
          negated != (subtracts && operand == 2) ? kept_before(index, "neg", factor) : factor;
      const Operand addend =
          subtracts && operand == 1 ? kept_before(index, "neg", sum.operands[2]) : sum.operands[3 - operand];
      sum.opcode = "fma";
      sum.operands = {sum.operands[0], first, other_factor, addend};
    }
  }

  void finish() {
    if (added_.empty()) return;
    BasicBlock rewritten;
    for (size_t i = 0; i < block_.size(); ++i) {
      for (auto [added, end] = added_.equal_range(i); added != end; ++added)
        rewritten.push_back(std::move(added->second));
      rewritten.push_back(std::move(block_[i]));
    }
    block_ = std::move(rewritten);
  }

 private:
  // Adds "opcode new_register, source" before a statement, and gives that register.
  Operand kept_before(size_t index, std::string_view opcode, const Operand& source) {
    const Statement& statement = block_[index];
    Operand result{.kind = Operand::Kind::reg, .index = static_cast<uint32_t>(registers_.size())};
    registers_.push_back(statement.find(ptx::type_named).value());
    added_.emplace(index, Statement{.opcode = opcode,
                                    .modifiers = {statement.modifiers.back()},
                                    .operands = {result, source},
                                    .source = statement.source});
    return result;
  }

  BasicBlock& block_;
  std::vector<ptx::Type>& registers_;
  std::multimap<size_t, Statement> added_;
};

}  // namespace

void contract_products(LinkedFunction& function) {
  const std::vector<Uses> uses = uses_of_registers(function);
  for (BasicBlock& block : function.blocks) {
    if (std::ranges::none_of(block,
                             [](const Statement& statement) { return is_contractible(statement, {"mul"}); }))
      continue;
    std::list<Product> products = Products(block, uses).all;
    products.remove_if([](const Product& product) { return product.sums.empty(); });
    const auto rank = [](const Product& product) {
      return std::tuple(product.sums.size() > 1, product.sums[0].statement, product.sums[0].operand);
    };
    products.sort([&](const Product& a, const Product& b) { return rank(a) < rank(b); });

    Rewriter rewriter(block, function.body.registers);
    for (const Product& product : products) {
      if (rewriter.can_fuse(product)) rewriter.fuse(product);
    }
    rewriter.finish();
  }
}

}  // namespace gpumem::trace
