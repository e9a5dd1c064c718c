#include "trace/machine/lazy_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <thread>

#include "util/error.hpp"
#include "util/units.hpp"

namespace gpumem::trace {
namespace {

constexpr uint64_t kSmallestPutOff = 256 * kKiB;
constexpr uint64_t kPageWords = LazyMemory::kPageBytes / 8;

bool covers(Region outer, Region inner) { return holds(outer, inner.address, inner.bytes); }

}  // namespace

LazyMemory::Pending::Pending(LazyMemory& owner, Region region, const Pattern& pattern, FileBytes file)
    : owner_(owner),
      region_(region),
      pattern_(pattern),
      file_(std::move(file)),
      states_(divide_up(region.bytes, kPageBytes)) {}

Region LazyMemory::Pending::page_at(uint64_t page) const {
  return {region_.address + page * kPageBytes, std::min(kPageBytes, region_.bytes - page * kPageBytes)};
}

void LazyMemory::Pending::fill(uint64_t page) {
  if (owner_.filled_bytes >= owner_.most_filled_bytes)
    throw Unsupported("it touches over " + describe_bytes(owner_.most_filled_bytes) +
                      ", which is too much to trace");
  if (State expected = State::empty; !states_[page].compare_exchange_strong(expected, State::filling)) {
    while (states_[page] != State::filled) std::this_thread::yield();
    return;
  }
  owner_.filled_bytes += kPageBytes;
  const Region part = page_at(page);
  if (file_) {
    file_->copy(reinterpret_cast<char*>(part.address), part.bytes, page * kPageBytes);
  } else {
    generate(pattern_, page * kPageWords, {part.word(0), part.bytes / 8});
    if (part.bytes % 8 != 0) fill_word(region_, pattern_, region_.words() - 1);
  }
  states_[page] = State::filled;
  --pages_left_;
}

Address LazyMemory::reserve(uint64_t bytes) {
  for (const Pending& pending : pending_)
    madvise(pending.region_.word(0), pending.region_.bytes, MADV_DONTNEED);
  pending_.clear();
  filled_bytes = 0;
  return HostMemory::reserve(bytes);
}

bool LazyMemory::put_off(Region region, const Pattern& pattern, const FileBytes& file) {
  pending_.remove_if([&](Pending& pending) {
    if (pending.region_.address >= region.end() || region.address >= pending.region_.end()) return false;
    if (!covers(region, pending.region_)) pending.touch(pending.region_);
    filled_bytes -= (pending.states_.size() - pending.pages_left_) * kPageBytes;
    return true;
  });
  if (region.bytes < kSmallestPutOff || region.address % kPageBytes != 0) return false;
  pending_.emplace_back(*this, region, pattern, file);
  return true;
}

void LazyMemory::fill(Region region, const Pattern& pattern) {
  if (!put_off(region, pattern, nullptr)) HostMemory::fill(region, pattern);
}

void LazyMemory::load(Address to, const FileBytes& file) {
  if (!put_off({to, file->size()}, {}, file)) write(to, *file);
}

void LazyMemory::copy_lazily(Address to, Region from) {
  const auto source = std::ranges::find_if(pending_, [&](const Pending& pending) {
    return covers(pending.region_, from) && covers(from, pending.region_) &&
           pending.pages_left_ == pending.states_.size();
  });
  if (source == pending_.end() || !put_off({to, from.bytes}, source->pattern_, source->file_)) copy(to, from);
}

void LazyMemory::prepare(Region region) {
  for (Pending& pending : pending_) {
    const Address start = std::max(region.address, pending.region_.address);
    const Address end = std::min(region.end(), pending.region_.end());
    if (start < end) pending.touch({start, end - start});
  }
}

LazyMemory::Pending* LazyMemory::pending_in(Region buffer) {
  const auto found =
      std::ranges::find_if(pending_, [&](const Pending& pending) { return covers(pending.region_, buffer); });
  if (found != pending_.end()) return &*found;
  prepare(buffer);
  return nullptr;
}

// A page that was never filled cannot have changed.
std::optional<uint64_t> LazyMemory::first_difference(Region actual, const Pattern& expected) {
  const Pending* pending = pending_in(actual);
  const bool is_its_own = pending != nullptr && !pending->file_ && covers(actual, pending->region_) &&
                          pending->pattern_ == expected;
  if (!is_its_own) return HostMemory::first_difference(actual, expected);
  for (uint64_t page = 0; page < pending->states_.size(); ++page) {
    if (pending->states_[page] != Pending::State::filled) continue;
    if (const auto offset = first_difference_from(pending->page_at(page), expected, page * kPageWords))
      return page * kPageBytes + *offset;
  }
  return std::nullopt;
}

}  // namespace gpumem::trace
