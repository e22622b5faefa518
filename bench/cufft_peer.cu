// Overlap-save on cuFFT. Two real tiles share one complex tile, which is faster than its real transforms.
#include <cufft.h>

#include <memory>

#include "cufft_peer.hpp"

namespace papilio::bench {
namespace {

using Size = CufftConvolution::Size;

constexpr int threads = 256;
constexpr int cells_per_block = 1024;

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(status));
}
using bench::check;

struct Tiling {
  Size halo;
  Size step;
  int across;
  int log_columns;
  int log_cells;

  /// Where the cells of a tile lie, from its first one.
  __device__ int row_of(int cell) const { return (cell & ((1 << log_cells) - 1)) >> log_columns; }
  __device__ int column_of(int cell) const { return cell & ((1 << log_columns) - 1); }

  /// Where a tile's first cell lies, in the input and in the output alike.
  __device__ Size corner(int tile) const {
    return {tile / across * step.rows - halo.rows, tile % across * step.columns - halo.columns};
  }
};

/// The index of a tile's cell in an array, or -1 outside it. Tiles past the last one lie wholly outside.
__device__ int locate(Size corner, int row, int column, Size array) {
  const unsigned y = corner.rows + row;
  const unsigned x = corner.columns + column;
  return y < array.rows && x < array.columns ? static_cast<int>(y * array.columns + x) : -1;
}

__global__ void gather(const float* __restrict__ a, Size size, float2* __restrict__ tiles, Tiling tiling,
                       int first_pair) {
  const int first = blockIdx.x * cells_per_block;
  const int pair = first_pair + (first >> tiling.log_cells);
  const Size even = tiling.corner(2 * pair);
  const Size odd = tiling.corner(2 * pair + 1);
#pragma unroll
  for (int offset = 0; offset < cells_per_block; offset += threads) {
    const int cell = first + offset + threadIdx.x;
    const int real = locate(even, tiling.row_of(cell), tiling.column_of(cell), size);
    const int imaginary = locate(odd, tiling.row_of(cell), tiling.column_of(cell), size);
    tiles[cell] = {real < 0 ? 0.0F : a[real], imaginary < 0 ? 0.0F : a[imaginary]};
  }
}

__global__ void scatter(const float2* __restrict__ tiles, float* __restrict__ out, Size size, Tiling tiling,
                        int first_pair) {
  const int first = blockIdx.x * cells_per_block;
  const int pair = first_pair + (first >> tiling.log_cells);
  const Size even = tiling.corner(2 * pair);
  const Size odd = tiling.corner(2 * pair + 1);
#pragma unroll
  for (int offset = 0; offset < cells_per_block; offset += threads) {
    const int cell = first + offset + threadIdx.x;
    const int row = tiling.row_of(cell);
    const int column = tiling.column_of(cell);
    if (row < tiling.halo.rows || column < tiling.halo.columns) continue;
    const float2 value = tiles[cell];
    if (const int real = locate(even, row, column, size); real >= 0) out[real] = value.x;
    if (const int imaginary = locate(odd, row, column, size); imaginary >= 0) out[imaginary] = value.y;
  }
}

__global__ void pad_and_scale(const float* __restrict__ b, Size size, float2* __restrict__ tile,
                              Tiling tiling) {
  const int cell = blockIdx.x * threads + threadIdx.x;
  const int index = locate({0, 0}, tiling.row_of(cell), tiling.column_of(cell), size);
  tile[cell] = {index < 0 ? 0.0F : b[index] / static_cast<float>(1 << tiling.log_cells), 0.0F};
}

/// Two complex cells for each thread.
__global__ void multiply(float4* __restrict__ tiles, const float4* __restrict__ spectrum, int mask) {
  const int index = blockIdx.x * threads + threadIdx.x;
  const float4 a = tiles[index];
  const float4 b = spectrum[index & mask];
  tiles[index] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z};
}

int divide_up(int a, int b) { return (a + b - 1) / b; }

std::shared_ptr<float2> allocate(int cells) {
  float2* memory = nullptr;
  check(cudaMalloc(&memory, cells * sizeof(float2)));
  return {memory, cudaFree};
}

std::shared_ptr<cufftHandle> plan_batch(Size tile, int batch, cudaStream_t stream) {
  int lengths[] = {tile.rows, tile.columns};
  const int rank = tile.rows == 1 ? 1 : 2;
  cufftHandle plan = 0;
  check(cufftPlanMany(&plan, rank, lengths + 2 - rank, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, batch));
  check(cufftSetStream(plan, stream));
  return {new cufftHandle(plan), [](const cufftHandle* handle) {
            cufftDestroy(*handle);
            delete handle;
          }};
}

}  // namespace

std::function<void()> plan_cufft(const CufftConvolution& convolution, cudaStream_t stream) {
  const Size tile = convolution.tile;
  const Size halo{convolution.b_size.rows - 1, convolution.b_size.columns - 1};
  const Size step{tile.rows - halo.rows, tile.columns - halo.columns};
  const Size full{convolution.a_size.rows + halo.rows, convolution.a_size.columns + halo.columns};
  const int tile_cells = tile.rows * tile.columns;
  const Tiling tiling{halo, step, divide_up(full.columns, step.columns), __builtin_ctz(tile.columns),
                      __builtin_ctz(tile_cells)};
  const int pairs = divide_up(tiling.across * divide_up(full.rows, step.rows), 2);
  const int batch = divide_up(pairs, convolution.parts);
  const int cells = batch * tile_cells;

  const auto spectrum = allocate(tile_cells);
  const auto tiles = allocate(cells);
  const auto one = plan_batch(tile, 1, stream);
  const auto many = plan_batch(tile, batch, stream);

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  pad_and_scale<<<tile_cells / threads, threads, 0, stream>>>(convolution.b, convolution.b_size,
                                                              spectrum.get(), tiling);
  check(cufftExecC2C(*one, spectrum.get(), spectrum.get(), CUFFT_FORWARD));
  for (int first = 0; first < pairs; first += batch) {
    gather<<<cells / cells_per_block, threads, 0, stream>>>(convolution.a, convolution.a_size, tiles.get(),
                                                            tiling, first);
    check(cufftExecC2C(*many, tiles.get(), tiles.get(), CUFFT_FORWARD));
    multiply<<<cells / 2 / threads, threads, 0, stream>>>(reinterpret_cast<float4*>(tiles.get()),
                                                          reinterpret_cast<const float4*>(spectrum.get()),
                                                          tile_cells / 2 - 1);
    check(cufftExecC2C(*many, tiles.get(), tiles.get(), CUFFT_INVERSE));
    scatter<<<cells / cells_per_block, threads, 0, stream>>>(tiles.get(), convolution.out, full, tiling,
                                                             first);
  }
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiateWithFlags(&instance, graph, 0));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> launchable(instance, cudaGraphExecDestroy);

  // The graph points into the memory and the plans, so they live as long as it does.
  return
      [launchable, stream, spectrum, tiles, one, many] { check(cudaGraphLaunch(launchable.get(), stream)); };
}

}  // namespace papilio::bench
