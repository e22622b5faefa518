// Lays a Fourier kernel's tile out on threads and in shared memory.
#include "fft/gpu/tile.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

namespace papilio::launch {
namespace {

constexpr int warp_threads = 32;
/// Shared memory serves this many bytes at once, if each comes from a bank of its own.
constexpr int bank_bytes = 128;
constexpr int processor_registers = 1 << 16;
/// Bank conflicts are counted on this many accesses of each phase.
constexpr int sampled_accesses = 12;

/// A thread's registers: room for a butterfly's points, and as much again to work in.
int registers_for(const gpu::FourierShape& shape, RingId ring) {
  const int words = static_cast<int>(point_bytes_of(ring) / 4);
  const bool is_large =
      std::ranges::any_of(shape.steps, [](const auto& step) { return step.radix.value > 16; });
  return std::min(256, (is_large ? 64 : 32) * words);
}

/// Sets the pitches, and returns the points that the tile then takes. `gaps[0]` is added to the pitch of the
/// columns, and `gaps[t + 1]` to that of digit t.
int set_pitches(gpu::FourierShape& shape, std::span<const int> gaps) {
  int size = 1;
  const auto add = [&](int& pitch, int extent, int gap) {
    pitch = size + gap;
    size = pitch * extent;
  };
  if (shape.source.across) add(shape.column_pitch, shape.width.value, 0);
  for (int step = 0; step < shape.step_count; ++step)
    add(shape.steps[step].pitch, shape.steps[step].radix.value, gaps[step + 1]);
  if (!shape.source.across) add(shape.column_pitch, shape.width.value, gaps[0]);
  return size;
}

/// The wavefronts (serialised accesses to shared memory) that a sample of each phase takes. An access takes
/// as many as its most used bank has points. A middle phase both reads and writes, and counts twice.
int wavefronts_of(const gpu::FourierShape& shape, int banks) {
  const gpu::Variable<gpu::FourierShape> form{shape};
  int wavefronts = 0;
  for (int index = 0; index < gpu::phase_count(shape); ++index) {
    const gpu::FourierPhase phase = gpu::phase_of(shape, index);
    const gpu::Duties does = gpu::duties_of(shape, index);
    const int items = std::min(phase.count.value * shape.width.value, sampled_accesses * banks);
    for (int first = 0; first < items; first += banks) {
      std::array<int, bank_bytes / 8> uses{};
      for (int item = first; item < std::min(items, first + banks); ++item) {
        const int column = phase.across ? item % shape.width.value : item / phase.count.value;
        const int butterfly = phase.across ? item / shape.width.value : item % phase.count.value;
        ++uses[(column * shape.column_pitch + gpu::place_of(form, phase.step, butterfly)) % banks];
      }
      wavefronts += std::ranges::max(uses) * (does.load || does.store ? 1 : 2);
    }
  }
  return wavefronts;
}

}  // namespace

gpu::Divisor divisor(i64 value) {
  return {static_cast<int>(value), static_cast<int>(std::numeric_limits<gpu::u32>::max() / value)};
}

void set_steps(gpu::FourierShape& shape, const recipe::FftPass& pass) {
  shape.length = static_cast<int>(pass.length);
  shape.width = divisor(pass.width);
  i64 span = 1;
  for (const int radix : pass.radices) {
    shape.steps[shape.step_count++] = {divisor(radix), divisor(span), divisor(pass.length / radix), 0};
    span *= radix;
  }
  // An even convolved line has at most half of the pass's points, and so has the spectrum of an odd real one.
  const i64 outputs = shape.sink.multiplied || shape.sink.bounded ? pass.length / 2 + 1 : pass.length;
  for (const auto& [index, end, points] :
       {std::tuple(0, shape.sink, outputs), {1, shape.source, pass.length}}) {
    if (end.staged)
      shape.steps[shape.step_count + index] = {
          divisor(1), divisor(span),
          divisor(end.packing == gpu::Packing::postprocessed ? points / 2 + 1 : points), 0};
  }
}

int max_threads(const gpu::FourierShape& shape, RingId ring, const Machine& machine) {
  return std::min(machine.block_threads, processor_registers / registers_for(shape, ring));
}

int threads_for(const gpu::FourierShape& shape, RingId ring, const Machine& machine) {
  const int limit = max_threads(shape, ring, machine);
  const int butterflies = shape.steps[0].count.value * shape.width.value;
  return static_cast<int>(round_up(divide_up(butterflies, divide_up(butterflies, limit)), warp_threads));
}

Kernel lay_out(gpu::FourierShape& shape, RingId ring, const Machine& machine) {
  const auto point_bytes = static_cast<int>(point_bytes_of(ring));
  const int banks = bank_bytes / point_bytes;
  const int points = shape.length * shape.width.value;
  // A chain takes a few words for itself.
  const i64 room = std::min<i64>(points + points / 4, (machine.near_bytes - 1024) / point_bytes);
  using Gaps = std::array<int, gpu::max_fourier_steps + 1>;
  const auto cost = [&](const Gaps& gaps) {
    const int size = set_pitches(shape, gaps);
    return std::pair(
        size > std::max<i64>(room, points) ? std::numeric_limits<int>::max() : wavefronts_of(shape, banks),
        size);
  };

  // Coordinate descent: change one gap at a time, starting once from no gaps and once from gaps of one.
  Gaps best{};
  auto best_cost = cost(best);
  for (Gaps gaps : {Gaps{}, Gaps{1, 0, 1, 1, 1, 1, 1}}) {
    auto now = cost(gaps);
    for (int visit = 0; gpu::phase_count(shape) > 1 && visit < 2 * (shape.step_count + 1); ++visit) {
      Gaps tried = gaps;
      for (int& gap = tried[visit % (shape.step_count + 1)] = 0; gap < banks; ++gap) {
        if (const auto found = cost(tried); found < now) std::tie(gaps, now) = std::tuple(tried, found);
      }
    }
    if (now < best_cost) std::tie(best, best_cost) = std::tuple(gaps, now);
  }
  const int size = set_pitches(shape, best);

  Kernel kernel{ring == rings::complex64
                    ? gpu::kind_of<gpu::Fourier<float, gpu::Variable<gpu::FourierShape>>>
                    : gpu::kind_of<gpu::Fourier<double, gpu::Variable<gpu::FourierShape>>>};
  kernel.threads = shape.threads;
  kernel.shared_bytes = gpu::phase_count(shape) > 1 ? size * point_bytes : 0;
  kernel.resident = static_cast<int>(
      std::clamp<i64>(std::min<i64>(processor_registers / registers_for(shape, ring) / shape.threads,
                                    machine.near_bytes / (kernel.shared_bytes + 1024)),
                      1, 16));
  kernel.constants = constants_of(shape);
  return kernel;
}

}  // namespace papilio::launch
