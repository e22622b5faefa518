// Convolution on cuFFT. In overlap-save two real tiles share one complex tile, which is faster than real
// transforms.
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

/// Without `Volume` every plane is the constant 0, and costs nothing.
template <bool Volume>
struct Tiling {
  Size halo;
  Size step;
  int down;
  int across;
  int log_columns;
  int log_plane;
  int log_cells;

  /// Where a cell lies in its tile.
  __device__ Size place_of(int cell) const {
    return {Volume ? (cell & ((1 << log_cells) - 1)) >> log_plane : 0,
            (cell & ((1 << log_plane) - 1)) >> log_columns, cell & ((1 << log_columns) - 1)};
  }

  /// Where a tile's first cell lies, in the input and in the output alike.
  __device__ Size corner(int tile) const {
    const int line = tile / across;
    return {Volume ? line / down * step.planes - halo.planes : 0,
            (Volume ? line % down : line) * step.rows - halo.rows,
            tile % across * step.columns - halo.columns};
  }

  /// The index of a tile's cell in an array, or -1 outside it. Tiles past the last one lie wholly outside.
  __device__ static int locate(Size corner, Size place, Size array) {
    const unsigned z = corner.planes + place.planes;
    const unsigned y = corner.rows + place.rows;
    const unsigned x = corner.columns + place.columns;
    const bool inside = (!Volume || z < array.planes) && y < array.rows && x < array.columns;
    return inside ? static_cast<int>((z * array.rows + y) * array.columns + x) : -1;
  }
};

template <bool Volume>
__global__ void gather(const float* __restrict__ a, Size size, float2* __restrict__ tiles,
                       Tiling<Volume> tiling, int first_pair) {
  const int first = blockIdx.x * cells_per_block;
  const int pair = first_pair + (first >> tiling.log_cells);
  const Size even = tiling.corner(2 * pair);
  const Size odd = tiling.corner(2 * pair + 1);
#pragma unroll
  for (int offset = 0; offset < cells_per_block; offset += threads) {
    const int cell = first + offset + threadIdx.x;
    const int real = tiling.locate(even, tiling.place_of(cell), size);
    const int imaginary = tiling.locate(odd, tiling.place_of(cell), size);
    tiles[cell] = {real < 0 ? 0.0F : a[real], imaginary < 0 ? 0.0F : a[imaginary]};
  }
}

template <bool Volume>
__global__ void scatter(const float2* __restrict__ tiles, float* __restrict__ out, Size size,
                        Tiling<Volume> tiling, int first_pair) {
  const int first = blockIdx.x * cells_per_block;
  const int pair = first_pair + (first >> tiling.log_cells);
  const Size even = tiling.corner(2 * pair);
  const Size odd = tiling.corner(2 * pair + 1);
#pragma unroll
  for (int offset = 0; offset < cells_per_block; offset += threads) {
    const int cell = first + offset + threadIdx.x;
    const Size place = tiling.place_of(cell);
    if ((Volume && place.planes < tiling.halo.planes) || place.rows < tiling.halo.rows ||
        place.columns < tiling.halo.columns)
      continue;
    const float2 value = tiles[cell];
    if (const int real = tiling.locate(even, place, size); real >= 0) out[real] = value.x;
    if (const int imaginary = tiling.locate(odd, place, size); imaginary >= 0) out[imaginary] = value.y;
  }
}

template <bool Volume>
__global__ void pad_and_scale(const float* __restrict__ b, Size size, float2* __restrict__ tile,
                              Tiling<Volume> tiling) {
  const int cell = blockIdx.x * threads + threadIdx.x;
  const int index = tiling.locate({0, 0, 0}, tiling.place_of(cell), size);
  tile[cell] = {index < 0 ? 0.0F : b[index] / static_cast<float>(1 << tiling.log_cells), 0.0F};
}

/// Scales the cells of `box` from the corner of one array to that of another. A warp takes a row.
__global__ void copy_box(const float* __restrict__ from, Size from_size, float* __restrict__ to, Size to_size,
                         Size box, float scale) {
  const int line = blockIdx.x * blockDim.y + threadIdx.y;
  if (line >= box.planes * box.rows) return;
  from += (line / box.rows * from_size.rows + line % box.rows) * from_size.columns;
  to += (line / box.rows * to_size.rows + line % box.rows) * to_size.columns;
#pragma unroll 4
  for (int column = threadIdx.x; column < box.columns; column += 32) to[column] = from[column] * scale;
}

/// Two complex cells for each thread.
__global__ void multiply(float4* __restrict__ tiles, const float4* __restrict__ spectrum, int mask) {
  const int index = blockIdx.x * threads + threadIdx.x;
  const float4 a = tiles[index];
  const float4 b = spectrum[index & mask];
  tiles[index] = {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z};
}

int divide_up(int a, int b) { return (a + b - 1) / b; }
int cells_of(Size size) { return size.planes * size.rows * size.columns; }

Size full_size(const CufftConvolution& convolution) {
  const Size a = convolution.a_size;
  const Size b = convolution.b_size;
  return {a.planes + b.planes - 1, a.rows + b.rows - 1, a.columns + b.columns - 1};
}

template <class T>
std::shared_ptr<T> zeros(int cells, cudaStream_t stream) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, cells * sizeof(T)));
  check(cudaMemsetAsync(memory, 0, cells * sizeof(T), stream));
  return {memory, cudaFree};
}

std::shared_ptr<cufftHandle> plan_batch(Size size, cufftType type, int batch, cudaStream_t stream) {
  int lengths[] = {size.planes, size.rows, size.columns};
  const int rank = size.planes > 1 ? 3 : (size.rows > 1 ? 2 : 1);
  cufftHandle plan = 0;
  check(cufftPlanMany(&plan, rank, lengths + 3 - rank, nullptr, 1, 0, nullptr, 1, 0, type, batch));
  check(cufftSetStream(plan, stream));
  return {new cufftHandle(plan), [](const cufftHandle* handle) {
            cufftDestroy(*handle);
            delete handle;
          }};
}

/// The graph points into the memory and the plans that `enqueue` holds, so that lives as long as it does.
std::function<void()> as_graph(cudaStream_t stream, const std::function<void()>& enqueue) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  enqueue();
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiateWithFlags(&instance, graph, 0));
  check(cudaGraphDestroy(graph));
  const std::shared_ptr<CUgraphExec_st> launchable(instance, cudaGraphExecDestroy);
  return [launchable, stream, enqueue] { check(cudaGraphLaunch(launchable.get(), stream)); };
}

template <bool Volume>
std::function<void()> plan_tiles(const CufftConvolution& convolution, Size tile, int parts,
                                 cudaStream_t stream) {
  const Size halo{convolution.b_size.planes - 1, convolution.b_size.rows - 1, convolution.b_size.columns - 1};
  const Size step{tile.planes - halo.planes, tile.rows - halo.rows, tile.columns - halo.columns};
  const Size full = full_size(convolution);
  const int tile_cells = cells_of(tile);
  const Tiling<Volume> tiling{halo,
                              step,
                              divide_up(full.rows, step.rows),
                              divide_up(full.columns, step.columns),
                              __builtin_ctz(tile.columns),
                              __builtin_ctz(tile.rows * tile.columns),
                              __builtin_ctz(tile_cells)};
  const int pairs = divide_up(divide_up(full.planes, step.planes) * tiling.down * tiling.across, 2);
  const int batch = divide_up(pairs, parts);
  const int cells = batch * tile_cells;

  const auto spectrum = zeros<float2>(tile_cells, stream);
  const auto tiles = zeros<float2>(cells, stream);
  const auto one = plan_batch(tile, CUFFT_C2C, 1, stream);
  const auto many = plan_batch(tile, CUFFT_C2C, batch, stream);
  return as_graph(stream, [=] {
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
  });
}

}  // namespace

std::function<void()> plan_cufft_tiles(const CufftConvolution& convolution, Size tile, int parts,
                                       cudaStream_t stream) {
  return tile.planes > 1 ? plan_tiles<true>(convolution, tile, parts, stream)
                         : plan_tiles<false>(convolution, tile, parts, stream);
}

std::function<void()> plan_cufft_whole(const CufftConvolution& convolution, Size padded,
                                       cudaStream_t stream) {
  const int cells = cells_of(padded);
  const int blocks = divide_up(padded.planes * padded.rows * (padded.columns / 2 + 1), 2 * threads);
  // The forward transforms leave their inputs alone, so the padding is written only here.
  const auto a = zeros<float>(cells, stream);
  const auto b = zeros<float>(cells, stream);
  const auto result = zeros<float>(cells, stream);
  const auto a_spectrum = zeros<float4>(blocks * threads, stream);
  const auto b_spectrum = zeros<float4>(blocks * threads, stream);
  const auto forward = plan_batch(padded, CUFFT_R2C, 1, stream);
  const auto inverse = plan_batch(padded, CUFFT_C2R, 1, stream);
  return as_graph(stream, [=] {
    const auto copy = [&](const float* from, Size from_size, float* to, Size to_size, Size box, float scale) {
      copy_box<<<divide_up(box.planes * box.rows, threads / 32), dim3(32, threads / 32), 0, stream>>>(
          from, from_size, to, to_size, box, scale);
    };
    const Size full = full_size(convolution);
    copy(convolution.a, convolution.a_size, a.get(), padded, convolution.a_size, 1);
    copy(convolution.b, convolution.b_size, b.get(), padded, convolution.b_size, 1.0F / cells);
    check(cufftExecR2C(*forward, a.get(), reinterpret_cast<float2*>(a_spectrum.get())));
    check(cufftExecR2C(*forward, b.get(), reinterpret_cast<float2*>(b_spectrum.get())));
    multiply<<<blocks, threads, 0, stream>>>(a_spectrum.get(), b_spectrum.get(), -1);
    check(cufftExecC2R(*inverse, reinterpret_cast<float2*>(a_spectrum.get()), result.get()));
    copy(result.get(), padded, convolution.out, full, full, 1);
  });
}

}  // namespace papilio::bench
