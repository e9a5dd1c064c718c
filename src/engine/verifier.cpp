#include "engine/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/dtype.hpp"

namespace gpumem {
namespace {

// Either could be a right value, but not both. As floats of any width they are NaN and a huge number.
constexpr uint8_t kFirstPoison = 0xFF;
constexpr uint8_t kSecondPoison = 0x7B;

// An output's second copy holds what is expected of the first.
constexpr uint64_t kExpected = 1;

Workspace::Shape guarded_shape(const Experiment& experiment) {
  Workspace::Shape shape{.gap = Workspace::kGuardBytes};
  for (const Buffer& buffer : experiment.buffers) shape.copies.push_back(buffer.is_output() ? 2 : 1);
  return shape;
}

Pattern all_bytes(uint8_t value) { return {.kind = Pattern::Kind::byte, .low = value}; }

}  // namespace

uint64_t Verifier::bytes_needed(const Experiment& experiment) {
  return Workspace::bytes_needed(experiment, guarded_shape(experiment));
}

Verifier::Verifier(const Experiment& experiment, Executor& executor, uint64_t seed)
    : experiment_(experiment),
      executor_(executor),
      memory_(executor.memory()),
      workspace_(experiment, guarded_shape(experiment), memory_, seed) {
  reset_everything();
}

void Verifier::reset_everything() {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    memory_.fill(workspace_.guard_before(i), workspace_.noise(2 * i));
    memory_.fill(workspace_.guard_after(i), workspace_.noise(2 * i + 1));
    if (experiment_.buffers[i].role == Role::in) workspace_.initialise(i);
  }
  expected_from_.reset();
}

void Verifier::reset_writable(uint64_t copy, uint8_t poison) const {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    const Buffer& buffer = experiment_.buffers[i];
    if (buffer.role == Role::out) {
      memory_.fill(workspace_.region(i, copy), all_bytes(poison));
    } else if (buffer.role != Role::in) {
      workspace_.initialise(i, buffer.is_output() ? copy : 0);
    }
  }
}

Verdict Verifier::check(const Variant& variant) {
  Verdict verdict = examine(variant);
  if (&variant == &experiment_.variants.front()) baseline_ok_ = verdict.status == Status::ok;
  // A variant that went wrong may have written anywhere.
  if (verdict.status == Status::wrong || verdict.status == Status::failed) reset_everything();
  return verdict;
}

Verdict Verifier::examine(const Variant& variant) {
  Verdict verdict = run(variant, kFirstPoison, {.every_block = variant.max_excess.has_value()});
  const auto judged = [&](Status status, const std::string& note) {
    return Verdict{status, note, verdict.execution};
  };
  if (verdict.status != Status::ok) return verdict;
  if (const std::string why = lacking_reference(variant); !why.empty()) return judged(Status::unchecked, why);

  if (needs_reference(variant)) {
    const std::string trouble =
        make_expected(variant.reference ? Work(*variant.reference) : experiment_.variants[0].work);
    if (!trouble.empty()) return judged(Status::unchecked, "the reference " + trouble);
  }
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    const FileBytes& expected = experiment_.buffers[i].expected;
    if (expected) memory_.write(workspace_.region(i, kExpected).address, *expected);
  }

  if (const std::string why = first_mismatch(variant, kFirstPoison); !why.empty())
    return judged(Status::wrong, why);
  const Verdict again = run(variant, kSecondPoison, {.every_block = true, .counts = false});
  if (again.status != Status::ok) return judged(again.status, again.note);
  if (const std::string why = first_mismatch(variant, kSecondPoison); !why.empty())
    return judged(Status::wrong, why);
  return verdict;
}

Verdict Verifier::run(const Variant& variant, uint8_t poison, Needs needs) {
  reset_writable(0, poison);
  const Execution execution = executor_.execute(variant.work, workspace_.bindings(), needs);
  if (!execution.failure.empty()) return {Status::failed, execution.failure, execution};
  if (!execution.defect.empty()) return {Status::wrong, execution.defect, execution};
  if (const std::string why = damage(); !why.empty()) return {Status::wrong, why, execution};
  if (execution.sampled) return {Status::unchecked, "only a sample of the blocks ran", execution};
  return {Status::ok, "", execution};
}

bool Verifier::is_compared(const Variant& variant, size_t buffer) const {
  if (!experiment_.buffers[buffer].is_output()) return false;
  return variant.reference ? uses(*variant.reference, {buffer}) : !variant.probe;
}

bool Verifier::needs_reference(const Variant& variant) const {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    if (is_compared(variant, i) && !experiment_.buffers[i].expected) return true;
  }
  return false;
}

std::string Verifier::lacking_reference(const Variant& variant) const {
  if (variant.reference) return "";
  if (variant.probe) return "a probe: its outputs are not compared";
  if (std::ranges::none_of(experiment_.buffers, &Buffer::is_output)) return "there is no output to compare";
  const Variant& baseline = experiment_.variants.front();
  if (&variant == &baseline || baseline_ok_ || !needs_reference(variant)) return "";
  return fmt::format("its reference, {}, did not pass", baseline.name);
}

// Gives what went wrong, if anything.
std::string Verifier::make_expected(const Work& reference) {
  if (expected_from_ == reference) return "";
  expected_from_.reset();
  reset_writable(kExpected, kFirstPoison);
  const Execution execution =
      executor_.execute(reference, workspace_.bindings(kExpected), {.every_block = true, .counts = false});
  if (execution.sampled) return "ran only a sample of its blocks";
  if (const std::string trouble = execution.failure + execution.defect; !trouble.empty())
    return "failed: " + trouble;
  expected_from_ = reference;
  return "";
}

std::string Verifier::damage() const {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    const Buffer& buffer = experiment_.buffers[i];
    const uint64_t size = size_of(buffer.type);
    if (const auto at = memory_.first_difference(workspace_.guard_after(i), workspace_.noise(2 * i + 1))) {
      return fmt::format("wrote past the end of {0}, at {0}[{1}] of {2} elements", buffer.name,
                         buffer.count + *at / size, buffer.count);
    }
    if (const auto at = memory_.first_difference(workspace_.guard_before(i), workspace_.noise(2 * i))) {
      return fmt::format("wrote before the start of {0}, at {0}[-{1}]", buffer.name,
                         Workspace::kGuardBytes / size - *at / size);
    }
    if (buffer.role != Role::in) continue;
    if (const auto at = workspace_.first_change(i)) {
      return fmt::format("changed its input at {}[{}]", buffer.name, *at / size);
    }
  }
  return "";
}

std::string Verifier::first_mismatch(const Variant& variant, uint8_t poison) const {
  for (size_t i = 0; i < experiment_.buffers.size(); ++i) {
    if (!is_compared(variant, i)) continue;
    if (std::string why = mismatch(variant, i, poison); !why.empty()) return why;
  }
  return "";
}

std::string Verifier::mismatch(const Variant& variant, size_t buffer, uint8_t poison) const {
  const Buffer& described = experiment_.buffers[buffer];
  const bool against_itself =
      &variant == &experiment_.variants.front() && !variant.reference && !described.expected;
  const DType type = described.type;
  const Region actual = workspace_.region(buffer);
  const Region expected = workspace_.region(buffer, kExpected);

  std::optional<uint64_t> offset = memory_.first_difference(actual, expected);
  if (offset && variant.tolerance && is_float(type)) {
    const double rms =
        std::sqrt(memory_.sum_of_squares(expected, type) / static_cast<double>(described.count));
    offset =
        memory_.first_difference(actual, expected, {type, *variant.tolerance, std::isfinite(rms) ? rms : 0});
  }
  if (!offset) return "";

  const uint64_t index = *offset / size_of(type);
  const auto bytes_in = [&](Region array) {
    return memory_.read({array.address + index * size_of(type), size_of(type)});
  };
  const auto shown = [&](Region array) {
    uint64_t bits = 0;
    bytes_in(array).copy(reinterpret_cast<char*>(&bits), sizeof bits);
    return format_element(type, bits);
  };
  const std::string place = fmt::format("{}[{}]", described.name, index);
  if (described.role == Role::out &&
      bytes_in(actual) == std::string(size_of(type), static_cast<char>(poison))) {
    return against_itself ? place + " was not written, or adds to what was there (then its role is inout)"
                          : fmt::format("{} was not written: expected {}, still the poison {}", place,
                                        shown(expected), shown(actual));
  }
  if (against_itself) {
    return fmt::format(
        "{} was {} in one launch and {} in the next: a race, or float atomics that need a tolerance", place,
        shown(expected), shown(actual));
  }
  return fmt::format("{} is {}, expected {}", place, shown(actual), shown(expected));
}

}  // namespace gpumem
