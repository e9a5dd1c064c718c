// C = A B in fp32 without tensor cores. The kernels differ only in how the next slice of A and B reaches
// shared memory while this one is multiplied. All add along K in order, so they agree with the reference bit
// for bit.

#include <type_traits>

#include "async_copy.cuh"
#include "gemm/block.cuh"
#include "instantiate.cuh"
#include "ring.cuh"

namespace gemm {

// Calls body(is_whole) with a compile-time flag: only the blocks at C's edges pay for bounds checks.
template <class G, class Body>
__device__ void by_position(const G& tile, Body body) {
  if (tile.is_whole()) return body(std::true_type{});
  body(std::false_type{});
}

// A load that stays where it is written. Behind an `if`, the compiler may move it down to its use; and a
// read-only one (__ldg, or const __restrict__) may cross a barrier, which makes single_buffer prefetch by
// itself.
__device__ inline void load_if(bool wanted, float& to, const float* from) {
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.f32 %0, [%1]; }"
               : "+f"(to)
               : "l"(from), "r"(int{wanted}));
}

// A slice on its way from global to shared memory.
template <class G>
struct Registers {
  template <bool kWhole, bool kFirst = false>
  __device__ void load(Feed<G>& feed, typename G::Slice& slice, bool exists = true) {
    feed.template visit<kWhole, kFirst>(slice, [&](int word, float&, const float* from, bool inside) {
      load_if(exists && inside, words[word], from);
    });
    feed.advance();
  }

  __device__ void store(const Feed<G>& feed, typename G::Slice& slice) const {
    feed.template visit<true>(slice, [&](int word, float& to, const float*, bool) { to = words[word]; });
  }

  float words[Feed<G>::kWords] = {};
};

// Load, wait, multiply, wait. While a block waits for its loads, only the SM's other block can compute.
template <int kShape>
__global__ void __launch_bounds__(Geometry<kShape>::kThreads, Geometry<kShape>::kSmBlocks)
    single_buffer(float* c, const float* a, const float* b, int m, int n, int k) {
  const Product p{c, a, b, m, n, k};
  using G = Geometry<kShape>;
  auto& slice = *G::slices();
  const G tile(p);
  Feed<G> feed(p, tile);
  Registers<G> next;
  Results<G> results;
  next.template load<false, true>(feed, slice);
  by_position(tile, [&](auto whole) {
    for (int left = feed.slices - 1; left >= 0; --left) {
      next.store(feed, slice);
      __syncthreads();
#pragma unroll
      for (int depth = 0; depth < G::kDepth; ++depth) results.add(results.operands(slice, depth));
      __syncthreads();
      if (left > 0) next.template load<decltype(whole)::value>(feed, slice);
    }
  });
  results.store(p, tile);
}

// Multiplies one slice, reading each step's operands while the last step's are multiplied. `turn` gives the
// next slice, and is called one step early, so that even its first operands arrive behind arithmetic.
template <class G, class Turn>
__device__ void multiply_ahead(Results<G>& results, typename Results<G>::Operands& ahead,
                               const typename G::Slice& slice, Turn turn) {
#pragma unroll
  for (int depth = 1; depth <= G::kDepth; ++depth) {
    const auto now = ahead;
    ahead = depth < G::kDepth ? results.operands(slice, depth) : results.operands(turn(), 0);
    results.add(now);
  }
}

// Two slices: the next one's loads are in flight, into registers, while this one is multiplied. One barrier a
// slice.
template <int kShape>
__global__ void __launch_bounds__(Geometry<kShape>::kThreads, Geometry<kShape>::kSmBlocks)
    ping_pong(float* c, const float* a, const float* b, int m, int n, int k) {
  const Product p{c, a, b, m, n, k};
  using G = Geometry<kShape>;
  auto* slices = G::slices();
  const G tile(p);
  Feed<G> feed(p, tile);
  Registers<G> next;
  Results<G> results;
  next.template load<false, true>(feed, slices[0]);
  next.store(feed, slices[0]);
  __syncthreads();
  auto ahead = results.operands(slices[0], 0);
  by_position(tile, [&](auto whole) {
    int left = feed.slices;
    go_round<2>(feed.slices, [&](int stage, int /*round*/) {
      const int other = 1 - stage;
      next.template load<decltype(whole)::value>(feed, slices[other], --left > 0);
      multiply_ahead(results, ahead, slices[stage], [&]() -> auto& {
        next.store(feed, slices[other]);
        __syncthreads();
        return slices[other];
      });
    });
  });
  results.store(p, tile);
}

// cp.async needs no registers for the words in flight, so there can be more slices, or more results a thread.
template <int kShape>
__global__ void __launch_bounds__(Geometry<kShape>::kThreads, Geometry<kShape>::kSmBlocks)
    cp_async(float* c, const float* a, const float* b, int m, int n, int k) {
  const Product p{c, a, b, m, n, k};
  using G = Geometry<kShape>;
  auto* slices = G::slices();
  const G tile(p);
  Feed<G> feed(p, tile);
  Results<G> results;

  // Past the last slice the group is empty, which keeps the count of pending groups the same in every round.
  const auto fetch = [&](auto whole, auto first, int stage, bool exists) {
    feed.template visit<decltype(whole)::value, decltype(first)::value>(
        slices[stage],
        [&](int, float& to, const float* from, bool inside) { copy_async(to, from, exists && inside); });
    feed.advance();
    commit_copies();
  };
  const auto await = [&](int stage) -> auto& {
    await_copies<G::kStages - 2>();
    __syncthreads();
    return slices[stage];
  };

  fetch(std::false_type{}, std::true_type{}, 0, true);
#pragma unroll
  for (int stage = 1; stage < G::kStages - 1; ++stage)
    fetch(std::false_type{}, std::false_type{}, stage, stage < feed.slices);
  auto ahead = results.operands(await(0), 0);
  by_position(tile, [&](auto whole) {
    for (int left = feed.slices, current = 0, free = G::kStages - 1; left > 0; --left) {
      fetch(whole, std::false_type{}, free, left >= G::kStages);
      free = current;
      current = current + 1 == G::kStages ? 0 : current + 1;
      multiply_ahead(results, ahead, slices[free], [&]() -> auto& { return await(current); });
    }
  });
  results.store(p, tile);
}

// What every variant is checked against: one thread for each element of C.
__global__ void reference(float* c, const float* a, const float* b, int m, int n, int k) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x, row = i / n, col = i % n;
  if (row >= m) return;
  float sum = 0;
  for (int64_t step = 0; step < k; ++step) sum = fmaf(a[row * k + step], b[step * n + col], sum);
  c[i] = sum;
}

void instantiate_all() {
  instantiate(single_buffer<0>, ping_pong<0>, cp_async<0>, cp_async<1>, cp_async<2>, cp_async<3>);
}

}  // namespace gemm
