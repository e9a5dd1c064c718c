#include <fmt/format.h>

#include <algorithm>

#include "report/lane_picture.hpp"
#include "report/predictions.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

using model::RatedLayout;

std::string paragraph(std::string_view text) { return wrap(text, kPictureColumns); }

// NVIDIA's rules were checked on a card, so "predicted" says enough.
std::string caveat(model::Arch arch) { return arch == model::Arch::nvidia ? "" : paragraph(basis_of(arch)); }

Ink ink_of(int excess) { return excess == 0 ? Ink::green : Ink::red; }

std::string ranking_table(const model::Tile& tile, const model::LayoutRanking& ranking, const Style& style) {
  std::string text =
      style(Ink::bold, fmt::format("{:>8} {:>8}  {:<15} index", "excess", "bytes", "kind")) + "\n";
  for (const RatedLayout& rated : ranking.layouts) {
    const model::Layout& layout = rated.layout;
    const std::string plain = layout.pitch == tile.cols ? "row-major" : "padding";
    const std::string kind = layout.swizzles.empty() ? plain : layout.cute_swizzle().value_or("swizzle");
    text +=
        fmt::format("{} {:>8}  {:<15} {}\n", style(ink_of(rated.excess), fmt::format("{:>8}", rated.excess)),
                    rated.bytes, kind, layout.c_index());
  }
  return text;
}

std::string access_line(std::string_view label, const model::AccessCost& cost) {
  const std::string predicted = cost.worst_cost.cycles > 0 ? counted(cost.worst_cost.cycles, "cycle")
                                                           : counted(cost.worst_cost.count, "wavefront");
  const std::string measured = cost.measured_cycles
                                   ? fmt::format(", {:.2f} {}measured", *cost.measured_cycles,
                                                 cost.worst_cost.cycles > 0 ? "" : "cycles ")
                                   : "";
  return fmt::format("  {:<7} {}, ideal {}; worst request {} predicted{}\n", label,
                     counted(cost.total.count, "wavefront"), cost.total.ideal, predicted, measured);
}

std::string access_lines(const model::Tile& tile, const model::LayoutRanking& ranking) {
  std::string text;
  for (size_t i = 0; i < tile.accesses.size(); ++i) {
    const model::Access& access = tile.accesses[i];
    text += paragraph(fmt::format("{} ({})", access.text, counted(access.requests.size(), "request")));
    text += ranking.before ? access_line("before:", ranking.before->accesses[i]) : "";
    text += access_line("after:", ranking.layouts.front().accesses[i]);
  }
  return text;
}

std::string verdict(const model::LayoutRanking& ranking) {
  const int after = ranking.layouts.front().excess;
  if (ranking.before && ranking.before->excess == 0) return "Row-major is already conflict-free.";
  const std::string before =
      ranking.before ? fmt::format("Row-major costs {}.", counted(ranking.before->excess, "excess wavefront"))
                     : "Row-major would misalign a vector.";
  if (after == 0) return before + " The first layout is conflict-free.";
  return fmt::format("{} No conflict-free layout is among the {} tried: the best leaves an excess of {}.",
                     before, ranking.tried, after);
}

std::string recipe(const model::Tile& tile, const RatedLayout& best) {
  std::string text =
      fmt::format("Allocate {}, aligned to {}, and index them with\n  {}\n",
                  counted(best.bytes / tile.element_bytes, "element"),
                  counted(tile.widest_vector() * tile.element_bytes, "byte"), best.layout.c_index());
  if (const std::optional<std::string> swizzle = best.layout.cute_swizzle()) {
    text += fmt::format(
        "or in CuTe\n  composition({}{{}}, Layout<Shape<Int<{}>, Int<{}>>, Stride<Int<{}>, _1>>{{}})\n",
        *swizzle, tile.rows, tile.cols, best.layout.pitch);
  }
  return text;
}

}  // namespace

std::string basis_of(model::Arch arch) {
  if (arch == model::Arch::nvidia) return "Predicted by rules that were checked against an H100's counters.";
  return fmt::format("This is a model of {} from published lane groups, not a measurement.", name_of(arch));
}

std::string to_text(const model::Explanation& answer, const Style& style) {
  const model::Request& request = answer.request;
  const model::Cost& cost = answer.cost;
  std::string text = fmt::format("{} {} on {}: {} of {}\n", name_of(request.space), name_of(request.op),
                                 name_of(answer.arch), counted(std::popcount(request.active), "lane"),
                                 counted(request.width, "byte"));
  const std::string figures = fmt::format(
      "{}, ideal {}, excess {}", counted(cost.count, unit_of(request.space)), cost.ideal, cost.excess());
  text += fmt::format("Predicted: {}{}\n", style(ink_of(cost.excess()), figures),
                      cost.cycles > 0 ? "; " + counted(cost.cycles, "cycle") : "");
  if (answer.measured_cycles) text += fmt::format("Measured:  {:.2f} cycles\n", *answer.measured_cycles);
  if (answer.measured_gb_per_s) {
    text +=
        fmt::format("Measured:  {}{:.0f} useful GB/s when repeated through DRAM\n",
                    answer.measured_sectors ? fmt::format("{:.3g} sectors; ", *answer.measured_sectors) : "",
                    *answer.measured_gb_per_s);
  }
  text += caveat(answer.arch) + "\n" + draw_lanes(request, answer.arch, style) + "\n";
  text += paragraph("Why: " + answer.why);
  return answer.cure.empty() ? text : text + paragraph("Cure: " + answer.cure);
}

std::string to_text(const model::Tile& tile, const model::LayoutRanking& ranking, const Style& style) {
  const std::string heading =
      fmt::format("{}x{} tile of {}-byte elements on {}: predicted excess wavefronts\n", tile.rows, tile.cols,
                  tile.element_bytes, name_of(tile.arch));
  return join({heading + caveat(tile.arch), ranking_table(tile, ranking, style), access_lines(tile, ranking),
               paragraph(verdict(ranking)) + recipe(tile, ranking.layouts.front())},
              "\n");
}

}  // namespace gpumem::report
