#include "model/layout_search.hpp"

#include <algorithm>
#include <climits>
#include <random>
#include <set>
#include <tuple>

#include "model/lane_groups.hpp"

namespace gpumem::model {
namespace {

constexpr size_t kSampledRequests = 32;   // that every candidate is tried on
constexpr size_t kRequestBudget = 16384;  // for rating the candidates of one kind that the sample faults
constexpr size_t kFewestRated = 4;
constexpr size_t kMostSwizzles = 4;  // in one layout
constexpr int kMisaligned = INT_MAX;

struct Candidate {
  Layout layout;
  int excess = 0;
  uint64_t elements = 0;

  // Better comes first. A multiset keeps equals in the order they came, which is simplest first.
  bool operator<(const Candidate& other) const {
    return std::tie(excess, elements) < std::tie(other.excess, other.elements);
  }
};

// False where the layout misaligns a lane's vector.
bool place(const Tile& tile, const Layout& layout, const Access& access, const TileRequest& at,
           Request& request) {
  request.op = access.op;
  request.width = access.width;
  request.active = at.active;
  // A tile that is copied is taken to be part of a row-major matrix whose rows start on lines.
  const uint64_t source_pitch = round_up(uint64_t{tile.cols} * tile.element_bytes, kLineBytes);
  uint64_t address_bits = 0;
  for_each_lane(at.active, [&](int lane) {
    request.address[lane] = uint64_t{layout.index_of(at.row[lane], at.col[lane])} * tile.element_bytes;
    address_bits |= request.address[lane];
    if (is_copy(access.op))
      request.source.at(lane) = at.row[lane] * source_pitch + uint64_t{at.col[lane]} * tile.element_bytes;
  });
  return address_bits % access.width == 0;
}

RatedLayout rate(const Tile& tile, const Candidate& candidate) {
  RatedLayout rated{candidate.layout, candidate.elements * tile.element_bytes, candidate.excess};
  Request request{};
  for (const Access& access : tile.accesses) {
    AccessCost& sum = rated.accesses.emplace_back();
    for (const TileRequest& at : access.requests) {
      place(tile, candidate.layout, access, at, request);
      const Cost cost = cost_of(request, tile.arch);
      sum.total = {sum.total.count + cost.count, sum.total.ideal + cost.ideal,
                   sum.total.cycles + cost.cycles};
      if (sum.worst.active != 0 && cost.excess() <= sum.worst_cost.excess()) continue;
      sum.worst = request;
      sum.worst_cost = cost;
    }
  }
  return rated;
}

class Search {
 public:
  explicit Search(const Tile& tile) : tile_(tile), vector_(tile.widest_vector()) {
    for (const Access& access : tile.accesses) {
      const int banks = lane_groups_of({.op = access.op, .width = access.width}, tile.arch).banks;
      period_ = std::max<uint32_t>(period_, banks * kWordBytes / tile.element_bytes);
      for (const TileRequest& request : access.requests) requests_.emplace_back(&access, &request);
    }
    // Any first few are then a fair sample, and a bad layout shows itself early.
    std::ranges::shuffle(requests_, std::mt19937());
  }

  size_t tried() const { return tried_; }

  Candidate row_major() { return best_of({{.pitch = tile_.cols}}); }

  Candidate padding() {
    std::vector<Layout> layouts;
    for (uint32_t pad = 1; pad <= period_; ++pad) layouts.push_back({.pitch = tile_.cols + pad});
    return best_of(layouts);
  }

  // The best single swizzle, then the best combination found by adding one at a time.
  std::vector<Candidate> swizzles(Layout::Key key) {
    std::vector<Candidate> found{best_of(with_one_more_swizzle({.pitch = aligned(vector_), .key = key}))};
    while (found.size() < kMostSwizzles && found.back().excess > 0 && found.back().excess != kMisaligned) {
      Candidate next = best_of(with_one_more_swizzle(found.back().layout));
      if (next.excess >= found.back().excess) break;
      found.push_back(std::move(next));
    }
    if (found.size() > 2) found.erase(found.begin() + 1, found.end() - 1);
    return found;
  }

 private:
  uint32_t aligned(uint32_t step) const { return round_up(tile_.cols, step); }

  // Simplest first. Bits below a vector must stay, and those above the banks would change no bank.
  std::vector<Layout> with_one_more_swizzle(const Layout& base) const {
    const bool by_row = base.key == Layout::Key::row;
    const int key_bits = std::bit_width((by_row ? tile_.rows : tile_.rows * base.pitch) - 1);
    const int bank_bits = std::countr_zero(period_);
    std::vector<Layout> layouts, not_in_cute;
    for (int bits = 1; bits <= bank_bits; ++bits) {
      for (int to = std::countr_zero(vector_); to + bits <= bank_bits; ++to) {
        for (int from = by_row ? 0 : to + 1; from + bits <= key_bits; ++from) {
          Layout layout = base;
          const Swizzle& added = layout.swizzles.emplace_back(Swizzle{bits, from, to});
          if (by_row) layout.pitch = round_up(layout.pitch, added.block());
          (layout.cute_swizzle() ? layouts : not_in_cute).push_back(std::move(layout));
        }
      }
    }
    layouts.append_range(not_in_cute);
    return layouts;
  }

  // Of the first `count` requests. Stops early once it is above `limit`.
  int excess_of(const Layout& layout, size_t count, int limit) const {
    Request request;
    int excess = 0;
    for (size_t i = 0; i < std::min(count, requests_.size()) && excess <= limit; ++i) {
      if (!place(tile_, layout, *requests_[i].first, *requests_[i].second, request)) return kMisaligned;
      excess += cost_of(request, tile_.arch).excess();
    }
    return excess;
  }

  // A sample orders the layouts, and the budget decides how many are then rated in full. Those that the
  // sample does not fault always are, so a conflict-free one is never missed.
  Candidate best_of(const std::vector<Layout>& layouts) {
    tried_ += layouts.size();
    std::multiset<Candidate> sampled;
    for (const Layout& layout : layouts) {
      sampled.insert({layout, excess_of(layout, kSampledRequests, INT_MAX), layout.elements(tile_.rows)});
    }

    Candidate best{.excess = kMisaligned};
    size_t budget = std::max(kFewestRated, kRequestBudget / requests_.size());
    for (Candidate candidate : sampled) {
      if (!(candidate < best) || (candidate.excess > 0 && budget == 0)) break;
      candidate.excess = excess_of(candidate.layout, requests_.size(), best.excess);
      if (candidate.excess != kMisaligned && budget > 0) --budget;
      if (candidate < best) best = std::move(candidate);
    }
    return best;
  }

  const Tile& tile_;
  uint32_t vector_;      // the widest, in elements
  uint32_t period_ = 0;  // elements after which the banks repeat
  std::vector<std::pair<const Access*, const TileRequest*>> requests_;
  size_t tried_ = 0;
};

}  // namespace

LayoutRanking rank_layouts(const Tile& tile) {
  Search search(tile);
  std::multiset<Candidate> kept;
  const auto is_matched = [&](int excess, uint64_t elements) {
    return std::ranges::any_of(kept, [&](const Candidate& simpler) {
      return simpler.excess <= excess && simpler.elements <= elements;
    });
  };
  const auto offer = [&](const Candidate& candidate) {
    if (candidate.excess == kMisaligned || is_matched(candidate.excess, candidate.elements)) return;
    kept.insert(candidate);
  };
  const auto is_perfect = [&] { return is_matched(0, uint64_t{tile.rows} * tile.cols); };

  LayoutRanking ranking;
  offer(search.row_major());
  if (!kept.empty()) ranking.before = rate(tile, *kept.begin());
  if (!is_perfect()) offer(search.padding());
  if (!is_perfect()) std::ranges::for_each(search.swizzles(Layout::Key::offset), offer);
  // With a power of two of columns, the offset's swizzles include the row's.
  if (!is_perfect() && !std::has_single_bit(tile.cols)) {
    std::ranges::for_each(search.swizzles(Layout::Key::row), offer);
  }

  for (const Candidate& candidate : kept) ranking.layouts.push_back(rate(tile, candidate));
  ranking.tried = search.tried();
  return ranking;
}

}  // namespace gpumem::model
