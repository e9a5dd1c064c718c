#include "trace/machine/access_history.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <functional>

namespace gpumem::trace {
namespace {

bool interfere(const AccessHistory::Page& a, const AccessHistory::Page& b) {
  using enum AccessHistory::Plane;
  if (a.planes_in_use == 0 || b.planes_in_use == 0 || (a.planes_in_use | b.planes_in_use) < bit(stores))
    return false;
  const auto has = [](const AccessHistory::Page& page, int plane, uint64_t offset) {
    return page.mark(plane, page.cell_at(offset)).time != 0;
  };
  for (uint64_t offset = 0; offset < AccessHistory::kPageBytes;
       offset += std::min(a.cell_bytes, b.cell_bytes)) {
    if (has(a, stores, offset) ? has(b, stores, offset) || has(b, loads, offset)
                               : has(b, stores, offset) && has(a, loads, offset))
      return true;
  }
  return false;
}

}  // namespace

std::pmr::memory_resource* AccessHistory::huge_pages() {
  static class : public std::pmr::memory_resource {
    void* do_allocate(size_t bytes, size_t /*alignment*/) override {
      void* start = std::pmr::new_delete_resource()->allocate(bytes, kHugePageBytes);
      madvise(start, bytes, MADV_HUGEPAGE);
      return start;
    }
    void do_deallocate(void* start, size_t bytes, size_t /*alignment*/) override {
      std::pmr::new_delete_resource()->deallocate(start, bytes, kHugePageBytes);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
  } resource;
  return &resource;
}

bool AccessHistory::interferes_with(const AccessHistory& other) const {
  return std::ranges::any_of(chunks_, [&](const auto& mine) {
    const auto theirs = other.chunks_.find(mine.first);
    return theirs != other.chunks_.end() &&
           !std::ranges::equal(mine.second, theirs->second, std::not_fn(interfere));
  });
}

void AccessHistory::add_plane(Page& page, int plane) {
  const size_t cells = kPageBytes / page.cell_bytes;
  page.planes[plane] = std::pmr::polymorphic_allocator<Mark>(&room_).allocate(cells);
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
  chunks_ = decltype(chunks_)(&room_);
  cache_.fill({});
  room_.release(), more_room_.release();
  bytes_ = 0;
}

}  // namespace gpumem::trace
