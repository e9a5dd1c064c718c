#include "ptx/memory_use.hpp"

#include "ptx/effects.hpp"
#include "ptx/taint.hpp"

namespace gpumem::ptx {
namespace {

using Marks = Taint::Marks;

bool is_load(const Statement& statement) {
  return is_one_of(statement, {"ld", "ldu", "ldmatrix", "tex"}) || statement.has("load");
}

// What a statement does with the memory that its `i`th operand points to, if that is a pointer.
Use use_by(const Statement& statement, size_t i) {
  if (is_load(statement)) return {.reads = i > 0};
  if (is_store(statement)) return i == 0 ? Use{.writes = true} : kEscape;
  if (statement.opcode == "atom" && i > 1) return kEscape;
  if (statement.opcode == "cp" && !statement.has("reduce")) return {.reads = i > 0, .writes = i == 0};
  const bool may_access =
      is_one_of(statement, {"atom", "red", "cp", "call", "mbarrier", "multimem", "tensormap", "discard"});
  return may_access ? kAnyUse : Use{};
}

// Whether its `i`th operand says where it goes, or which threads take part.
bool steers(const Statement& statement, size_t i) {
  if (is_load(statement) || statement.opcode == "atom") return i == 1;
  if (is_store(statement) || is_one_of(statement, {"red", "stmatrix"})) return i == 0;
  if (is_one_of(statement, {"shfl", "vote", "match", "redux"})) return i > 1;
  return is_one_of(statement, {"cp", "brx", "bar", "barrier", "mbarrier"});
}

class Analysis {
 public:
  Analysis(const Module& module, const Function& kernel)
      : module_(module), kernel_(kernel), functions_{&kernel} {
    // NOLINTNEXTLINE(modernize-loop-convert): following a function appends its callees.
    for (size_t i = 0; i < functions_.size(); ++i) follow(*functions_[i]);
  }

  MemoryUse result() {
    for (const std::string_view name : constants_) variables_.at(name).use.writes = false;
    for (auto& [name, variable] : variables_) result_.variables.push_back(std::move(variable));
    return std::move(result_);
  }

 private:
  static constexpr size_t kLastMark = 61;              // which all further pointers share
  static constexpr Marks kLoaded = Marks{1} << 63;     // on data, and what is computed from it
  static constexpr Marks kDependent = Marks{1} << 62;  // on those, and on what they select

  Marks mark_of(Use* use) {
    const size_t index = marks_.try_emplace(use, std::min(marks_.size(), kLastMark)).first->second;
    return Marks{1} << index;
  }

  void add(Marks pointers, Use use) {
    if (pointers == 0 || !(use.reads || use.writes)) return;
    for (const auto& [target, index] : marks_) {
      if ((pointers >> index & 1) != 0) target->add(use);
    }
  }

  std::optional<size_t> parameter_in(const Operand& operand) const {
    for (size_t i = 0; operand.variable != nullptr && i < kernel_.parameters.size(); ++i) {
      if (operand.variable == &kernel_.parameters[i]) return i;
    }
    return std::nullopt;
  }

  // Null for anything but a global or constant variable.
  Use* reach(const Operand& operand) {
    if (operand.function != nullptr && operand.function->body &&
        !std::ranges::contains(functions_, operand.function))
      functions_.push_back(operand.function);
    const Variable* variable = operand.variable;
    if (variable == nullptr || variable->external ||
        (variable->space != Space::global && variable->space != Space::constant))
      return nullptr;
    const auto [entry, is_new] = variables_.try_emplace(
        variable->name, ModuleVariable{std::string(variable->name), !variable->initializer.text.empty()});
    if (is_new && variable->space == Space::constant) constants_.push_back(variable->name);
    // Only an initialiser that names something is parsed, since tables of numbers can be huge.
    if (is_new && variable->initializer.text.find_first_of("_$(") != std::string_view::npos) {
      for (const Operand& value : parse_initializer(module_, *variable)) {
        if (Use* pointee = reach(value)) pointee->add(kAnyUse);
      }
    }
    return &entry->second.use;
  }

  Marks marks_of_result(const Statement& statement, Marks inputs, size_t item) {
    if (!is_load(statement))
      return statement.opcode == "atom"   ? kDependent
             : statement.opcode == "setp" ? inputs & kDependent
                                          : inputs;
    const Operand& address = statement.operands.back();
    const std::optional<size_t> parameter = parameter_in(address);
    if (!parameter) return kLoaded | kDependent;
    if (address.variable->bytes < sizeof(Address)) return 0;
    const uint64_t offset = address.value + item * type_of(statement).bytes();
    return mark_of(&result_.pointers[{*parameter, offset / sizeof(Address) * sizeof(Address)}]);
  }

  void follow(const Function& function) {
    const Body body = parse_body(module_, function);
    marks_.clear();
    const auto seed = [&](const Operand& operand) {
      Use* variable = reach(operand);
      return variable != nullptr ? mark_of(variable) : 0;
    };
    const Taint pointers({&body.statements, 1}, body.registers.size(), seed,
                         std::bind_front(&Analysis::marks_of_result, this));
    const auto check_oblivious = [&](const Operand& operand) {
      if ((pointers.of(operand) & kDependent) != 0) result_.is_oblivious = false;
    };
    for (const Statement& statement : body.statements) {
      if (statement.guard) check_oblivious(*statement.guard);
      for (size_t i = 0; i < statement.operands.size(); ++i) {
        if (steers(statement, i)) check_oblivious(statement.operands[i]);
        Use use = use_by(statement, i);
        use.computes =
            statement.opcode == "st" && i == 0 && (pointers.of(statement.operands.back()) & kLoaded) != 0;
        add(pointers.of(statement.operands[i]), use);
        const std::optional<size_t> parameter = parameter_in(statement.operands[i]);
        if (parameter && !is_load(statement)) result_.pointers[{*parameter, MemoryUse::kAnyOffset}] = kEscape;
      }
    }
  }

  const Module& module_;
  const Function& kernel_;
  std::vector<const Function*> functions_;
  std::map<std::string_view, ModuleVariable> variables_;
  std::vector<std::string_view> constants_;
  std::map<Use*, size_t> marks_;  // of the function that is being followed
  MemoryUse result_{.is_known = true, .is_oblivious = true};
};

}  // namespace

MemoryUse memory_use_of(const Module& module, const Function& kernel) {
  return Analysis(module, kernel).result();
}

}  // namespace gpumem::ptx
