// out[c][r] = in[r][c], from naive to tuned. Elements are moved as unsigned integers of their size.
//
// The kernels of this file take a block of 32x8 threads for each 32x32 tile. The grid is one-dimensional
// because gridDim.y stops at 65,535.

#include <cstdint>

#include "instantiate.cuh"
#include "transpose/aligned.cuh"
#include "transpose/narrow.cuh"
#include "transpose/ragged.cuh"

namespace transpose {

constexpr int kTile = 32;
constexpr int kTileThreadsDown = 8;

// Calls move(y, x) for each place in the tile, with a warp's lanes along x.
template <class Move>
__device__ void for_each_in_tile(Move move) {
#pragma unroll
  for (int step = 0; step < kTile; step += kTileThreadsDown) move(step + threadIdx.y, threadIdx.x);
}

__device__ inline TileCorner tile_corner(int64_t cols) {
  const auto tiles_across = static_cast<uint32_t>((cols + kTile - 1) / kTile);
  return {int64_t{blockIdx.x / tiles_across} * kTile, int64_t{blockIdx.x % tiles_across} * kTile};
}

// A warp reads 32 neighbours (4 sectors of floats) and writes them to 32 rows (32 sectors).
template <class T>
__global__ void naive(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols) {
  const TileCorner corner = tile_corner(cols);
  for_each_in_tile([&](int y, int x) {
    const int64_t r = corner.top + y, c = corner.left + x;
    if (r < rows && c < cols) out[c * rows + r] = in[r * cols + c];
  });
}

// The other way round. L1 keeps the rest of each sector for the next warp, which it cannot do for writes.
template <class T>
__global__ void scattered_reads(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols) {
  const TileCorner corner = tile_corner(cols);
  for_each_in_tile([&](int y, int x) {
    const int64_t r = corner.top + x, c = corner.left + y;
    if (r < rows && c < cols) out[c * rows + r] = in[r * cols + c];
  });
}

// Both sides coalesce if the turn happens in shared memory. `slot(row, col)` is where an element waits.
template <class T, class Slot>
__device__ void through_tile(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols,
                             Slot slot) {
  const TileCorner corner = tile_corner(cols);
  for_each_in_tile([&](int y, int x) {
    const int64_t r = corner.top + y, c = corner.left + x;
    if (r < rows && c < cols) slot(y, x) = in[r * cols + c];
  });
  __syncthreads();
  for_each_in_tile([&](int y, int x) {
    const int64_t r = corner.top + x, c = corner.left + y;
    if (r < rows && c < cols) out[c * rows + r] = slot(x, y);
  });
}

// A column of floats is 32 words in one bank: reading it takes 32 wavefronts.
template <class T>
__global__ void tiled(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols) {
  __shared__ T tile[kTile][kTile];
  through_tile(out, in, rows, cols, [&](int row, int col) -> T& { return tile[row][col]; });
}

// One more word a row moves each row on by a bank.
template <class T>
__global__ void padded(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols) {
  __shared__ T tile[kTile][kTile + kPerWord<T>];
  through_tile(out, in, rows, cols, [&](int row, int col) -> T& { return tile[row][col]; });
}

// XOR spreads a column over the banks as well, with no extra bytes.
template <class T>
__global__ void swizzled(T* __restrict__ out, const T* __restrict__ in, int64_t rows, int64_t cols) {
  __shared__ T tile[kTile][kTile];
  through_tile(out, in, rows, cols, [&](int row, int col) -> T& { return tile[row][col ^ row]; });
}

// What every variant is checked against: one thread for each element of the output.
template <class T>
__global__ void reference(T* out, const T* in, int64_t rows, int64_t cols) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < rows * cols) out[i] = in[i % rows * cols + i / rows];
}

template <class T>
void instantiate_for() {
  instantiate(naive<T>, scattered_reads<T>, tiled<T>, padded<T>, swizzled<T>, reference<T>);
  instantiate(aligned<T, 0>, aligned<T, 1>, ragged<T>);
  instantiate(tall<T, 0>, tall<T, 1>, wide<T, 0>, wide<T, 1>);
  if constexpr (kPerWord<T> > 1) instantiate(tall<T, 2>, wide<T, 2>);
}

template void instantiate_for<uint8_t>();
template void instantiate_for<uint16_t>();
template void instantiate_for<uint32_t>();
template void instantiate_for<uint64_t>();

}  // namespace transpose
