#include "trace/decode/flow.hpp"

#include <numeric>

#include "ptx/effects.hpp"
#include "util/error.hpp"

namespace gpumem::trace {
namespace {

using ptx::Operand;
using ptx::Statement;
using Nodes = std::vector<uint32_t>;

constexpr size_t kMostBlocks = 20'000;  // the searches below are recursive
constexpr int kDeepestLoop = 256;

// Every block ends in an unconditional transfer, so that blocks can be moved.
std::vector<BasicBlock> cut(std::vector<Statement> statements) {
  statements.push_back(
      {.opcode = "ret", .source = statements.empty() ? ptx::SourcePosition{} : statements.back().source});
  Nodes block_of(statements.size() + 1);
  for (size_t i = 0; i < statements.size(); ++i) {
    for_each_label(statements[i], [&](uint32_t target) { block_of[target] = 1; });
    if (transfers_control(statements[i])) block_of[i + 1] = 1;
  }
  block_of[0] = 0;
  std::partial_sum(block_of.begin(), block_of.end(), block_of.begin());

  std::vector<BasicBlock> blocks(block_of.back());
  for (size_t i = 0; i < statements.size(); ++i) {
    BasicBlock& block = blocks[block_of[i]];
    Statement& statement = block.emplace_back(std::move(statements[i]));
    for_each_label(statement, [&](uint32_t& target) { target = block_of[target]; });
    if (block_of[i + 1] != block_of[i] && (statement.guard || !transfers_control(statement))) {
      block.push_back(jump_to(block_of[i + 1], statement.source));
    }
  }
  return blocks;
}

class Sorter {
 public:
  explicit Sorter(std::vector<BasicBlock>& blocks) : blocks_(blocks), number_(blocks.size()) {}

  Nodes order() {
    place_components_from({0}, 0);
    return order_;
  }

 private:
  static constexpr uint32_t kUnseen = 0;
  static constexpr uint32_t kDone = ~0U;

  Nodes successors(uint32_t block) {
    Nodes nodes;
    for (Statement& statement : blocks_[block])
      for_each_label(statement, [&](uint32_t to) { nodes.push_back(to); });
    return nodes;
  }

  // Tarjan's search. Components come out last first, and each starts with the block by which it is entered.
  uint32_t search(uint32_t block, Nodes& stack, std::vector<Nodes>& components) {
    if (number_[block] != kUnseen) return number_[block];
    stack.push_back(block);
    const uint32_t number = number_[block] = stack.size();
    uint32_t lowest = number;
    for (const uint32_t next : successors(block)) lowest = std::min(lowest, search(next, stack, components));
    if (lowest < number) return lowest;
    for (const uint32_t member : components.emplace_back(stack.begin() + number - 1, stack.end())) {
      number_[member] = kDone;
    }
    stack.resize(number - 1);
    return kDone;
  }

  void place_components_from(const Nodes& entries, int depth) {
    if (depth > kDeepestLoop) throw Unsupported("its loops are nested too deeply to trace");
    Nodes stack;
    std::vector<Nodes> components;
    for (const uint32_t entry : entries) search(entry, stack, components);
    for (; !components.empty(); components.pop_back()) {
      const Nodes& component = components.back();
      order_.push_back(component[0]);
      if (component.size() > 1) place_rest_of_loop(component, depth);
    }
  }

  // Without its header a loop falls apart into inner loops and plain blocks.
  void place_rest_of_loop(const Nodes& loop, int depth) {
    const uint32_t header = loop[0];
    for (const uint32_t member : loop) number_[member] = member == header ? kDone : kUnseen;
    place_components_from(successors(header), depth + 1);

    const auto latch = static_cast<uint32_t>(blocks_.size());
    for (const uint32_t member : loop) {
      for (Statement& statement : blocks_[member]) {
        for_each_label(statement, [&](uint32_t& target) { target = target == header ? latch : target; });
      }
    }
    blocks_.push_back({jump_to(header, blocks_[header][0].source)});
    number_.push_back(kDone);
    order_.push_back(latch);
  }

  std::vector<BasicBlock>& blocks_;
  Nodes number_;  // a block's place on the stack of the search, from 1
  Nodes order_;
};

}  // namespace

bool transfers_control(const Statement& statement) {
  return is_one_of(statement, {"bra", "brx", "ret", "exit", "trap"});
}

Statement jump_to(uint32_t block, ptx::SourcePosition source) {
  return {.opcode = "bra",
          .operands = {{.kind = Operand::Kind::label, .index = block}},
          .source = std::move(source)};
}

std::vector<BasicBlock> order_blocks(std::vector<Statement> statements) {
  std::vector<BasicBlock> blocks = cut(std::move(statements));
  if (blocks.size() > kMostBlocks) throw Unsupported("it has too many branches to trace");
  const Nodes order = Sorter(blocks).order();
  Nodes place(blocks.size());
  for (uint32_t i = 0; i < order.size(); ++i) place[order[i]] = i;

  std::vector<BasicBlock> ordered;
  for (const uint32_t original : order) {
    BasicBlock& block = ordered.emplace_back(std::move(blocks[original]));
    for (Statement& statement : block)
      for_each_label(statement, [&](uint32_t& target) { target = place[target]; });
    const Statement& last = block.back();
    if (last.line == 0 && last.opcode == "bra" && last.operands[0].index == ordered.size()) block.pop_back();
  }
  return ordered;
}

}  // namespace gpumem::trace
