#include "trace/machine/access_history.hpp"

#include <algorithm>

namespace gpumem::trace {

void AccessHistory::add_plane(Page& page, int plane) {
  const size_t cells = kPageBytes / page.cell_bytes;
  page.planes[plane] = std::pmr::polymorphic_allocator<Mark>(&planes_).allocate(cells);
  std::uninitialized_fill_n(page.planes[plane], cells, Mark());
  page.planes_in_use |= 1U << plane;
  bytes_ += cells * sizeof(Mark);
}

void AccessHistory::narrow(Page& page, uint64_t cell_bytes) {
  const Page wider = page;
  page.cell_bytes = cell_bytes;
  for (const int plane : LanesOf{wider.planes_in_use}) {
    add_plane(page, plane);
    for (size_t cell = 0; cell < kPageBytes / cell_bytes; ++cell)
      page.planes[plane][cell] = wider.planes[plane][wider.cell_at(cell * cell_bytes)];
  }
}

std::vector<std::pair<Address, const AccessHistory::Page*>> AccessHistory::pages_in(Region region) const {
  std::vector<std::pair<Address, const Page*>> pages;
  for (const auto& [number, chunk] : chunks_) {
    for (size_t i = 0; i < chunk.size(); ++i) {
      const Address start = number * kChunkBytes + i * kPageBytes;
      if (chunk[i].planes_in_use != 0 && start - region.address < region.bytes)
        pages.emplace_back(start, &chunk[i]);
    }
  }
  std::ranges::sort(pages);
  return pages;
}

void AccessHistory::clear() {
  chunks_.clear();
  cache_.fill({});
  planes_.release();
  bytes_ = 0;
}

}  // namespace gpumem::trace
