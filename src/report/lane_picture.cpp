#include "report/lane_picture.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/lane_groups.hpp"
#include "model/lane_map.hpp"
#include "util/text.hpp"

namespace gpumem::report {
namespace {

using model::format_lanes;
using model::LaneMask;

constexpr size_t kBanksAcross = 32;
constexpr size_t kColumnsOfBank = 3;
constexpr size_t kColumnsOfRow = 64;

// Draws cells of one width, and remembers those whose lanes did not fit.
class Pen {
 public:
  Pen(size_t columns, const Style& style) : columns_(columns), style_(style) {}

  std::string label(std::string_view text, char mark = ' ') const {
    return fmt::format("{:>{}}{}", text, columns_ - 1, mark);
  }

  std::string cell(LaneMask lanes, Ink ink) {
    if (lanes == 0) return style_(Ink::dim, label("."));
    const std::string list = format_lanes(lanes);
    if (list.size() < columns_) return style_(ink, label(list));
    const std::string note = "{" + list + "}";
    if (!std::ranges::contains(crowded_, note)) crowded_.push_back(note);
    return style_(ink, label(fmt::to_string(std::countr_zero(lanes)), '+'));
  }

  std::string legend(std::string text, model::Op op) const {
    if (!crowded_.empty())
      text += fmt::format(" A + marks lanes that share a word, {}: {}",
                          is_atomic(op) ? "and take turns" : "at no cost", join(crowded_, " "));
    return wrap(text, kPictureColumns);
  }

 private:
  size_t columns_;
  Style style_;
  std::vector<std::string> crowded_;
};

std::string line(std::string text) { return text.erase(text.find_last_not_of(' ') + 1) + "\n"; }

// The slots from `first` that fit across the page.
std::string draw_panel(const std::vector<model::ServedGroup>& served, size_t first, size_t banks_in_slot,
                       bool titled, Pen& pen, const Style& style) {
  const size_t end = first + kBanksAcross / banks_in_slot;
  std::string heading = first == 0 ? "bank" : "... ";
  for (size_t slot = first; slot < end; ++slot) {
    heading += pen.label(format_lanes(model::first_lanes(banks_in_slot) << (slot * banks_in_slot)));
  }
  std::string text = style(Ink::bold, trim(heading)) + "\n";
  int number = 0;
  for (const model::ServedGroup& group : served) {
    const size_t ways = group.wavefronts.size();
    if (titled) {
      text += fmt::format("{} {}{}\n", std::has_single_bit(group.lanes) ? "lane" : "lanes",
                          format_lanes(group.lanes), ways > 1 ? fmt::format(": {}-way conflict", ways) : "");
    }
    for (const model::Cells& wavefront : group.wavefronts) {
      std::string row = style(Ink::dim, fmt::format("{:>3}|", ++number));
      for (size_t slot = first; slot < end; ++slot) {
        const bool collides = ways > 1 && group.wavefronts[1][slot] != 0;
        row += pen.cell(wavefront[slot], collides ? Ink::red : Ink::green);
      }
      text += line(row);
    }
  }
  return text + "\n";
}

std::string draw_banks(const model::Request& request, model::Arch arch, const Style& style) {
  const model::LaneGroups groups = model::lane_groups_of(request, arch);
  const std::vector<model::ServedGroup> served = model::map_banks(request, arch);
  const size_t slots = groups.slots(request.width);
  const size_t banks_in_slot = groups.banks / slots;
  Pen pen(kColumnsOfBank * banks_in_slot, style);
  std::string text;
  for (size_t first = 0; first < slots; first += kBanksAcross / banks_in_slot) {
    text += draw_panel(served, first, banks_in_slot, groups.count > 1, pen, style);
  }
  return text +
         pen.legend(
             fmt::format(
                 "A row is a wavefront{} and shows the lanes it serves. Lanes {}in one column collide.",
                 groups.instructions > 1 ? " of the first instruction" : "",
                 groups.count > 1 ? "of a group " : ""),
             request.op);
}

std::string draw_rows(const model::Request& request, int row_bytes, const char* legend, const Style& style) {
  const std::vector<model::MemoryRow> rows = model::map_rows(request, row_bytes);
  const size_t cells = rows.front().cells.size();
  const size_t margin = std::max<size_t>(4, fmt::to_string(rows.back().first_byte).size());
  Pen pen(kColumnsOfRow / cells, style);
  std::string heading = fmt::format("{:>{}} ", "byte", margin);
  for (size_t i = 0; i < cells; ++i) heading += pen.label(fmt::format("+{}", i * row_bytes / cells));
  std::string text = style(Ink::bold, heading + "  used") + "\n";
  for (const model::MemoryRow& row : rows) {
    text += style(Ink::dim, fmt::format("{:>{}}|", row.first_byte, margin));
    const Ink ink = row.used_bytes == row_bytes ? Ink::green : Ink::yellow;
    for (const LaneMask lanes : row.cells) text += pen.cell(lanes, ink);
    text += fmt::format("{:>3}/{}\n", row.used_bytes, row_bytes);
  }
  return text + "\n" + pen.legend(legend, request.op);
}

}  // namespace

std::string draw_lanes(const model::Request& request, model::Arch arch, const Style& style) {
  if (model::bypasses_l1(request.op, request.width))
    return draw_rows(request, model::kLineBytes,
                     "A row goes once round the banks and shows the lanes that write it.", style);
  if (request.space == model::Space::shared) return draw_banks(request, arch, style);
  return draw_rows(request, model::kSectorBytes,
                   request.space == model::Space::constant
                       ? "Each address shows the lanes that read it."
                       : "A row is a sector and shows the lanes that touch it.",
                   style);
}

}  // namespace gpumem::report
