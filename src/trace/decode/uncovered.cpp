#include "trace/decode/uncovered.hpp"

#include <fmt/format.h>

namespace gpumem::trace {
namespace {

struct Feature {
  std::string_view sign;  // in an instruction's spelling
  const char* name;
  const char* remedy = nullptr;
};

constexpr const char* kOtherTarget = "trace its code for Hopper, with --sm 90";
constexpr const char* kUseScratch = "give the kernel a scratch buffer instead";

constexpr std::array kFeatures{
    Feature{"tcgen05", "Blackwell's tensor memory", kOtherTarget},
    Feature{"clusterlaunchcontrol", "Blackwell's cancelling of clusters", kOtherTarget},
    Feature{".block_scale", "block-scaled products", kOtherTarget},
    Feature{" malloc", "the device's heap", kUseScratch},
    Feature{" free", "the device's heap", kUseScratch},
    Feature{" __cudaCDP", "launches from a kernel", "make the inner kernel a step of its own"},
    Feature{".im2col", "tensor maps in im2col mode"},
    Feature{".sp", "sparse products"},
    Feature{"multimem", "memory on several cards"},
    Feature{"tex.", "filtered and layered textures"},
    Feature{"tld4.", "filtered and layered textures"},
    Feature{"suld.", "surfaces"},
    Feature{"sust.", "surfaces"},
    Feature{"%envreg", "the driver's private registers"},
    Feature{"%pm", "performance counters"},
    Feature{"call", "functions that the source does not define", "include the definition"},
};

}  // namespace

std::string spelling_of(const ptx::Statement& statement) {
  std::string text(statement.opcode);
  for (const std::string_view modifier : statement.modifiers) text.append(".").append(modifier);
  for (const ptx::Operand& operand : statement.operands) {
    if (operand.kind == ptx::Operand::Kind::name || operand.kind == ptx::Operand::Kind::function)
      text.append(" ").append(operand.name);
  }
  return text;
}

std::string why_not_covered(const ptx::Statement& statement, const SourceLine& line) {
  const std::string spelling = spelling_of(statement);
  const auto* feature =
      std::ranges::find_if(kFeatures, [&](const Feature& each) { return spelling.contains(each.sign); });
  const bool is_known = feature != kFeatures.end();
  return fmt::format("trace does not cover {} at {}{}; {}", spelling, line.name(),
                     is_known ? fmt::format(" ({})", feature->name) : "",
                     is_known && feature->remedy != nullptr
                         ? feature->remedy
                         : "gpumem run --counters verifies and counts it on a card");
}

}  // namespace gpumem::trace
