// Hopper's products by four warps, whose factors lie in shared memory.

#include "trace/machine/grid.hpp"
#include "trace/machine/tensor_descriptor.hpp"
#include "trace/ops/access.hpp"
#include "trace/ops/fragment.hpp"

namespace gpumem::trace {
namespace {

constexpr int kWarpRows = 16;
constexpr int kDepthBytes = 32;  // of a row, in every shape
constexpr int kSlot = model::kWidestLane;

// A factor as its 64-bit descriptor lays it out: rows of A or columns of B, each 32 bytes deep.
class SharedFactor {
 public:
  SharedFactor(uint64_t descriptor, FactorType type, bool is_transposed)
      : type_(type),
        is_transposed_(is_transposed),
        start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        first_row_((descriptor >> 49 & 7) * model::kLineBytes),
        span_(std::array{16, 128, 64, 32}[descriptor >> 62]) {}

  // Reads `rows` rows from `first` on, in the name of `warp`, and calls `put(row, depth, value)` for each
  // element. Gives what Fragment::origins_by_row() does, or nothing if all is defined.
  std::vector<Origin> read(Warp& warp, Warpgroup& group, int first, int rows, const auto& put) const {
    std::vector<Origin> origins;
    const int size = static_cast<int>(size_of(type_.type)), slots = rows * kDepthBytes / kSlot;
    for (int done = 0; done < slots; done += kLanes) {
      const int count = std::min(kLanes, slots - done);
      PerLane<Address> addresses;
      for (int lane = 0; lane < kLanes; ++lane)
        addresses[lane] = address_of(first, slot(done + lane % count));
      const Targets targets =
          warp.block.memory.locate(warp, {.space = Space::shared, .bytes = kSlot, .alignment = kSlot},
                                   addresses, model::first_lanes(count));
      for (int lane = 0; lane < count; ++lane) {
        const bool is_in_doubt = start_reading(warp, group, targets.host[lane]);
        const auto [row, depth] = slot(done + lane);
        for (int i = 0; i * size < kSlot; ++i) {
          uint64_t bits = 0;
          std::memcpy(&bits, targets.host[lane] + i * size, size);
          const int at = is_transposed_ ? row + i : row;
          put(at, is_transposed_ ? depth : depth + i, type_.value_of(bits));
          if (!is_in_doubt) continue;
          origins.resize(rows);
          origins[at] = std::max(origins[at], origin_of_load(warp, 0, targets.host[lane] + i * size, size));
        }
      }
    }
    return origins;
  }

 private:
  // Where 16 bytes start: they go along the depth, or if transposed across 8 rows.
  struct Slot {
    int row, depth;
  };

  static uint64_t field(uint64_t descriptor, int shift) { return (descriptor >> shift & 0x3FFF) * kSlot; }

  Slot slot(int index) const {
    if (is_transposed_) return {index / 16 * kRows, index % 16};
    return {index / 2, index % 2 * kSlot / static_cast<int>(size_of(type_.type))};
  }

  // The layouts are made of blocks of 8 lines, each line as long as the swizzle's span.
  Address address_of(int first, Slot at) const {
    const uint64_t row = first + at.row, size = size_of(type_.type);
    const uint64_t line = is_transposed_ ? at.depth : row, along = (is_transposed_ ? row : at.depth) * size;
    const bool swaps_strides = is_transposed_ && span_ == kSlot;
    const uint64_t plain = start_ + line / kRows * (swaps_strides ? leading_ : stride_) +
                           line % kRows * span_ + along / span_ * (swaps_strides ? stride_ : leading_) +
                           along % span_;
    return swizzled(plain - first_row_, span_) + first_row_;
  }

  static bool start_reading(Warp& warp, Warpgroup& group, std::byte* host) {
    const Region region{static_cast<Address>(host - warp.block.memory.shared()), kSlot};
    group.add_read(warp, region);
    return warp.block.shadow.read_for_product(warp, region);
  }

  FactorType type_;
  bool is_transposed_;
  uint64_t start_, leading_, stride_, first_row_, span_;
};

// sums = a * b, plus the sums so far if `adds`.
class Product {
 public:
  explicit Product(Decoder& d)
      : shape_(take_shape(d)),
        sums_(Fragment::sums(d.take_type().element, d.results(), kWarpRows, shape_.n)),
        of_a_(take_factor_type(d)),
        of_b_(take_factor_type(d)),
        saturates_(d.take("satfinite")),
        b_(d.source(2)),
        adds_(d.source(3, {.predicate = true})) {
    const auto fits = [&](FactorType factor) {
      return shape_.k * size_of(factor.type) == kDepthBytes &&
             is_float(factor.type) == is_float(sums_.element.type);
    };
    if (shape_.m != kWarpRows * Warpgroup::kWarps || !fits(of_a_) || !fits(of_b_)) throw NotCovered{};
    if (d.operand(1).kind == ptx::Operand::Kind::list) {
      a_in_registers_ = Fragment::left(of_a_, d.sources(1), kWarpRows, shape_.k);
    } else {
      a_ = d.source(1);
    }
    size_t next = 4;
    if (is_float(of_a_.type)) sign_ = (d.literal(4) == 1) == (d.literal(5) == 1) ? 1 : -1, next = 6;
    if (size_of(of_a_.type) != 2) return;
    transposes_a_ = !a_in_registers_ && d.literal(next++) != 0;
    transposes_b_ = d.literal(next) != 0;
  }

  // `last` is the warp that came last. It answers for B, which all four share.
  void run(Warp& last, Warpgroup& group) const {
    Matrix right(shape_.k, shape_.n);
    const std::vector<Origin> of_columns =
        SharedFactor(last[b_].get<uint64_t>(0), of_b_, transposes_b_)
            .read(last, group, 0, shape_.n,
                  [&](int column, int depth, double value) { right.at(depth, column) = sign_ * value; });
    for (Warp& warp : group.warps) multiply(warp, group, right, of_columns);
    const int wavefronts = (shape_.n + (a_in_registers_ ? 0 : shape_.m)) * kDepthBytes / model::kLineBytes;
    last.block.tally.add(last, Tally::Kind::shared_wgmma, {wavefronts, wavefronts});
    last.block.grid.add_effort(uint64_t{8} * shape_.n);
  }

 private:
  void multiply(Warp& warp, Warpgroup& group, const Matrix& right, std::vector<Origin> of_columns) const {
    Matrix left(kWarpRows, shape_.k), sums(kWarpRows, shape_.n);
    std::vector<Origin> of_rows;
    if (a_in_registers_) {
      a_in_registers_->read(warp, left);
      if (warp.doubts.any()) of_rows = a_in_registers_->origins_by_row(warp);
    } else {
      of_rows = SharedFactor(warp[a_].get<uint64_t>(0), of_a_, transposes_a_)
                    .read(warp, group, static_cast<int>(&warp - group.warps.data()) * kWarpRows, kWarpRows,
                          [&](int row, int depth, double value) { left.at(row, depth) = value; });
    }
    const bool adds = warp[adds_].low[0] != 0;
    if (warp.doubts.any() || !of_rows.empty() || !of_columns.empty()) {
      of_rows.resize(kWarpRows), of_columns.resize(shape_.n);
      follow_doubts(warp, sums_, of_rows, of_columns, adds ? &sums_ : nullptr);
    }
    adds ? sums_.read(warp, sums)
         : static_cast<void>(std::fill_n(sums.values.begin(), kWarpRows * shape_.n, 0));
    add_product(sums, left, right);
    sums_.write(warp, sums, saturates_);
  }

  Shape shape_;
  Fragment sums_;
  FactorType of_a_, of_b_;
  bool saturates_;
  Reg a_ = kNoReg, b_, adds_;
  std::optional<Fragment> a_in_registers_;
  double sign_ = 1;
  bool transposes_a_ = false, transposes_b_ = false;
};

Warpgroup& group_of(Warp& warp) {
  const size_t index = warp.index / Warpgroup::kWarps;
  if (index < warp.block.warpgroups.size()) return warp.block.warpgroups[index];
  throw Defect(warp.describe(0, "runs wgmma without a whole warpgroup of 128 threads"));
}

void warpgroup_matrix(Decoder& d) {
  gather_whole_warp(d);
  if (d.take("fence"))
    return;  // it orders registers, which a product has written by the time it returns here
  if (d.take("commit_group")) return d.emit([](Warp& warp) { group_of(warp).commit(warp); });
  if (d.take("wait_group"))
    return d.emit([left = d.literal(0)](Warp& warp) { group_of(warp).wait(warp, left); });
  if (!d.take("mma_async")) throw NotCovered{};
  d.note_wgmma();
  d.emit([product = Product(d)](Warp& warp) {
    if (Warpgroup& group = group_of(warp); group.arrive(warp)) product.run(warp, group);
  });
}

}  // namespace

Opcodes wgmma_opcodes() { return {{"wgmma", warpgroup_matrix}}; }

}  // namespace gpumem::trace
