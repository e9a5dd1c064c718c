#include "ptx/effects.hpp"

namespace gpumem::ptx {
namespace {

bool may_lie_in(const Statement& statement, Space space) {
  return statement.find(space_named).value_or(space) == space;
}

}  // namespace

bool is_one_of(const Statement& statement, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::contains(opcodes, statement.opcode);
}

bool has_float_type(const Statement& statement) {
  return std::ranges::any_of(statement.modifiers, [](std::string_view modifier) {
    return is_float(type_named(modifier).value_or(Type{}).element);
  });
}

bool is_store(const Statement& statement) { return statement.opcode == "st" || statement.has("store"); }

Type type_of(const Statement& statement) { return statement.find(type_named).value_or(Type{}); }

const Operand* result_operand(const Statement& statement) {
  const bool has_none =
      is_one_of(statement,
                {"st", "red", "stmatrix", "cp", "prefetch", "brx", "nanosleep", "tensormap", "fence"}) ||
      (statement.opcode == "wmma" && statement.has("store")) ||
      (is_one_of(statement, {"bar", "barrier"}) && !statement.has("red")) ||
      (statement.opcode == "mbarrier" && !statement.has("arrive") && !statement.has("arrive_drop") &&
       !statement.has("try_wait") && !statement.has("test_wait"));
  return has_none || statement.operands.empty() ? nullptr : statement.operands.data();
}

bool may_read(const Statement& statement, Space space) {
  return (is_one_of(statement, {"ld", "ldmatrix", "atom", "red"}) || statement.has("load")) &&
         may_lie_in(statement, space);
}

bool may_write(const Statement& statement, Space space) {
  return (is_one_of(statement, {"st", "stmatrix", "atom", "red"}) || statement.has("store")) &&
         may_lie_in(statement, space);
}

bool is_plain_access(const Statement& statement) {
  return is_one_of(statement, {"ld", "st"}) && statement.operands.size() == 2 && !statement.has("volatile") &&
         !statement.has("relaxed") && !statement.has("acquire") && !statement.has("release");
}

bool hides_call(const Statement& statement) {
  if (!is_one_of(statement, {"div", "rem", "rcp", "sqrt"})) return false;
  const DType type = type_of(statement).element;
  return is_float(type) ? !statement.has("approx") && !statement.has("full") : size_of(type) == 8;
}

bool is_fence(const Statement& statement) {
  if (statement.opcode == "cp") return !statement.has("commit_group");
  return is_one_of(statement,
                   {"bar", "barrier", "mbarrier", "membar", "fence", "call", "wgmma", "tensormap"}) ||
         hides_call(statement);
}

}  // namespace gpumem::ptx
