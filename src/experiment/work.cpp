#include "experiment/work.hpp"

#include "util/overloaded.hpp"

namespace gpumem {
namespace {

constexpr Use kRead{.reads = true}, kWrite{.writes = true};

// Calls `visit` with each buffer that the step names, and what it may do to it.
void for_each_use(const Step& step, const auto& visit) {
  const Overloaded of_library{
      [&](const LibraryTranspose& call) { visit(call.from, kRead), visit(call.to, kWrite); },
      [&](const LibraryProduct& call) { visit(call.a, kRead), visit(call.b, kRead), visit(call.c, kWrite); }};
  std::visit(
      Overloaded{[&](const Launch& launch) {
                   for (const Argument& argument : launch.args) {
                     for (const Argument::Hole& hole : argument.holes) visit(hole.buffer(), hole.use);
                   }
                   for (const auto& [buffer, use] : launch.indirect_uses) visit(buffer, use);
                 },
                 [&](const Fill& fill) { visit(fill.to.buffer, kWrite); },
                 [&](const Copy& copy) { visit(copy.from.buffer, kRead), visit(copy.to.buffer, kWrite); },
                 [&](const LibraryCall& call) { std::visit(of_library, call); }},
      step);
}

std::optional<Use> use_in_turn(std::initializer_list<std::span<const Step>> parts, BufferId buffer) {
  std::optional<Use> total;
  bool is_overwritten = false;
  for (const std::span<const Step> steps : parts) {
    for (const Step& step : steps) {
      for_each_use(step, [&](BufferId named, Use use) {
        if (named != buffer) return;
        use.reads &= !is_overwritten;
        (total ? *total : total.emplace()).add(use);
      });
      is_overwritten |= overwritten_by(step) == buffer;
    }
  }
  return total;
}

}  // namespace

std::vector<const Step*> Work::steps() const {
  std::vector<const Step*> all;
  for (const std::vector<Step>* part : {&before, &timed, &after}) {
    for (const Step& step : *part) all.push_back(&step);
  }
  return all;
}

std::vector<const Launch*> Work::launches() const {
  std::vector<const Launch*> all;
  for (const Step* step : steps()) {
    if (const auto* launch = std::get_if<Launch>(step)) all.push_back(launch);
  }
  return all;
}

std::optional<Use> use_of(const Step& step, BufferId buffer) { return use_in_turn({{&step, 1}}, buffer); }

std::optional<Use> use_of(std::span<const Step> steps, BufferId buffer) {
  return use_in_turn({steps}, buffer);
}

std::optional<Use> use_of(const Work& work, BufferId buffer) {
  return use_in_turn({work.before, work.timed, work.after}, buffer);
}

std::optional<BufferId> overwritten_by(const Step& step) {
  const auto if_whole = [](const Slice& to) {
    return to.is_whole() ? std::optional(to.buffer) : std::nullopt;
  };
  return std::visit(Overloaded{[](const Launch&) { return std::optional<BufferId>(); },
                               [&](const Fill& fill) { return if_whole(fill.to); },
                               [&](const Copy& copy) { return if_whole(copy.to); },
                               [](const LibraryCall&) { return std::optional<BufferId>(); }},
                    step);
}

std::string name_of(const Step& step, std::span<const Buffer> buffers) {
  const auto name = [&](const Slice& slice) { return buffers[slice.buffer.index].name; };
  return std::visit(
      Overloaded{[](const Launch& launch) { return kernel_name(launch.kernel); },
                 [&](const Fill& fill) { return "fill " + name(fill.to); },
                 [&](const Copy& copy) { return "copy " + name(copy.from) + " to " + name(copy.to); },
                 [](const LibraryCall&) { return std::string("library call"); }},
      step);
}

}  // namespace gpumem
