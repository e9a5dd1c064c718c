// What a level of memory is worth: how long one load takes when the next must wait for it, and how many bytes
// arrive when no load waits. The size of the array decides which level answers.

#include "hierarchy/paths.cuh"
#include "instantiate.cuh"

namespace hierarchy {

// (at + step) % count without a division: where the sum is less than `count`, the difference wraps round.
__device__ inline uint32_t advance(uint32_t at, uint32_t step, uint32_t count) {
  return min(at + step, at + step - count);
}

__device__ inline uint64_t nanoseconds_now() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// One thread would need a second for a lap of a large ring. So the whole block runs the lap that leaves each
// cache as an endless chase would, and then one thread starts the next lap against the clock.
template <class Path>
__global__ void __launch_bounds__(kThreads, 1)
    chase(uint32_t* sums, const Path ring, const Chase route, uint64_t* cycles, uint64_t* nanoseconds) {
  constexpr uint64_t kPerLine = kLineBytes / sizeof(ring[0]);
  stage(ring, route.lines * kPerLine);

  uint32_t sum = 0;
  uint32_t line = uint64_t{threadIdx.x} * route.step % route.lines;
  const uint32_t leap = uint64_t{kThreads} * route.step % route.lines;
#pragma unroll 8
  for (uint32_t hop = threadIdx.x; hop < route.lines; hop += kThreads) {
    sum += sum_of(ring[line * kPerLine]);
    line = advance(line, leap, route.lines);
  }
  sums[threadIdx.x] = sum;  // which waits for the loads
  __syncthreads();
  if (threadIdx.x != 0) return;

  const uint64_t start_ns = nanoseconds_now();
  const long long start = clock64();
#pragma unroll 16
  for (uint32_t hop = 0, next = 0; hop < route.hops; ++hop) {
    const auto link = ring[next * kPerLine];
    next = first_of(link);
    sum += sum_of(link);
  }
  *cycles = clock64() - start;
  *nanoseconds = nanoseconds_now() - start_ns;
  sums[0] = sum;
}

// Calls visit(i) for each element on this thread's way. A warp starts on a multiple of 32 elements.
template <int kUnroll, class Visit>
__device__ void sweep(Sweep route, Visit visit) {
  const uint32_t start = uint64_t{blockIdx.x} * route.elements / gridDim.x / 32 * 32;
  uint32_t at = (start + threadIdx.x) % route.elements;
#pragma unroll kUnroll
  for (uint32_t step = 0; step < route.steps; ++step) {
    visit(at);
    at = advance(at, kThreads % route.elements, route.elements);
  }
}

// A thread takes 16 bytes a step, in `parts` loads that are each coalesced. Their addresses differ by
// constants, or working them out would take longer than narrow loads do.
__device__ inline uint64_t part_of(uint32_t at, uint32_t part, uint32_t parts) {
  return uint64_t{at / 32 * 32 * parts + at % 32} + 32 * part;
}

// With one block for each SM, and 128 bytes a thread in flight.
template <class Path>
__global__ void __launch_bounds__(kThreads, 1) read(uint32_t* sums, const Path data, const Sweep route) {
  constexpr uint32_t kParts = 16 / sizeof(data[0]);
  stage(data, route.elements * kParts);
  uint32_t sum = 0;
  sweep<8>(route, [&](uint32_t at) {
#pragma unroll
    for (uint32_t part = 0; part < kParts; ++part) sum += sum_of(data[part_of(at, part, kParts)]);
  });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

// Load k of a warp's line takes another word from each of the line's four sectors.
__device__ inline uint64_t word_of_line(uint32_t at, uint32_t k) {
  return uint64_t{(at ^ k / 8 * 8) & ~7U} + k % 8;
}

// A warp loads from each line kLoads times, back to back: the first is still on its way when the last leaves.
template <class Path, int kLoads>
__global__ void __launch_bounds__(kThreads, 1) reread(uint32_t* sums, const Path data, const Sweep route) {
  uint32_t sum = 0;
  sweep<16 / kLoads>(route, [&](uint32_t at) {
#pragma unroll
    for (int k = 0; k < kLoads; ++k) sum += data[word_of_line(at, k)];
  });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

// What is stored depends on the place alone, so blocks that meet there agree.
__device__ inline uint32_t word_at(uint64_t i) { return static_cast<uint32_t>(i) * 0x9E3779B1U; }

__device__ inline uint4 vector_at(uint64_t i) {
  return {word_at(4 * i), word_at(4 * i + 1), word_at(4 * i + 2), word_at(4 * i + 3)};
}

// L1 passes every store on, so even the smallest array shows L2. __stwb is an ordinary store that the
// compiler cannot split into words.
__global__ void __launch_bounds__(kThreads) write(uint4* data, const Sweep route) {
  sweep<8>(route, [&](uint32_t at) { __stwb(data + at, vector_at(at)); });
}

// A thread goes round slots of its own, so that no two race. The first block shows what it wrote.
__global__ void __launch_bounds__(kThreads) write_shared(uint4* data, const Sweep route) {
  if (threadIdx.x >= route.elements) return;
#pragma unroll 8
  for (uint32_t step = 0, at = threadIdx.x; step < route.steps; ++step) {
    tile[at] = vector_at(at);
    at = at + kThreads < route.elements ? at + kThreads : threadIdx.x;
  }
  for (uint32_t at = threadIdx.x; blockIdx.x == 0 && at < route.elements; at += kThreads) data[at] = tile[at];
}

// The references load single words, of which one load of the variant has `words`.

__global__ void chase_reference(uint32_t* sums, const uint32_t* ring, const Chase route, uint32_t words) {
  const auto after = [&](uint64_t line) { return ring[line * (kLineBytes / 4)]; };
  uint32_t sum = 0;
  for (uint64_t hop = threadIdx.x; hop < route.lines; hop += kThreads)
    sum += after(hop * route.step % route.lines);
  for (uint32_t hop = 0, line = 0; threadIdx.x == 0 && hop < route.hops; ++hop) sum += line = after(line);
  sums[threadIdx.x] = sum * words;
}

__global__ void read_reference(uint32_t* sums, const uint32_t* data, const Sweep route, uint32_t words) {
  uint32_t sum = 0;
  sweep<1>(route, [&](uint32_t at) {
    for (uint32_t k = 0; k < 4; ++k) sum += data[part_of(at, k / words, 4 / words) * words + k % words];
  });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

__global__ void reread_reference(uint32_t* sums, const uint32_t* data, const Sweep route, uint32_t loads) {
  uint32_t sum = 0;
  sweep<1>(route, [&](uint32_t at) {
    for (uint32_t k = 0; k < loads; ++k) sum += data[word_of_line(at, k)];
  });
  sums[blockIdx.x * kThreads + threadIdx.x] = sum;
}

__global__ void write_reference(uint32_t* data, uint64_t words) {
  const uint64_t i = uint64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < words) data[i] = word_at(i);
}

template <class... Paths>
void instantiate_for() {
  instantiate(chase<Paths>..., read<Paths>...);
}

void instantiate_all() {
  instantiate_for<Plain<uint32_t>, ReadOnly<uint32_t>, Texture<uint32_t>>();
  instantiate_for<Plain<uint4>, ReadOnly<uint4>, Texture<uint4>>();
  instantiate(chase<Shared<uint32_t>>, read<Shared<uint4>>, read<Uncached<uint4>>);
  instantiate(reread<Plain<uint32_t>, 1>, reread<Plain<uint32_t>, 2>, reread<Plain<uint32_t>, 16>,
              reread<Uncached<uint32_t>, 16>);
}

}  // namespace hierarchy
