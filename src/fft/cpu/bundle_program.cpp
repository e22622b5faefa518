// Builds and runs the program of a bundle. Permutations cost nothing here, since each map takes its places
// from a table. So an inverse transform is a forward one whose outputs are read in reverse.
#include "fft/cpu/bundle_program.hpp"

#include <numeric>

#include "base/primes.hpp"
#include "fft/chirp.hpp"

namespace papilio::cpu {
namespace {

using math::i32;
using recipe::Precise;

/// The powers of a generator modulo a prime n, from 0 to n - 1, where they are 1 again.
std::vector<i64> generator_powers(i64 n) {
  const auto generator = static_cast<i64>(least_generator(n));
  std::vector<i64> powers(n, 1);
  for (i64 q = 1; q < n; ++q) powers[q] = powers[q - 1] * generator % n;
  return powers;
}

/// The spectrum, over its length, of Rader's kernel w^(g^-u) for u in [first, end), wrapped round `length`.
recipe::ComplexTable rader_spectrum(const std::vector<i64>& powers, i64 first, i64 end, i64 length) {
  const i64 order = std::ssize(powers) - 1;
  const recipe::Roots roots(order + 1);
  recipe::ComplexTable kernel(rings::complex128, length);
  for (i64 u = first; u < first + length; ++u)
    kernel.set((u + length) % length, u < end ? roots(powers[(order - u) % order]) : Precise{});
  recipe::transform_kernel(kernel, length);
  return kernel;
}

Precise precise(math::Complex<double> x) { return {x.re, x.im}; }

}  // namespace

void BundleProgram::Map::add(std::initializer_list<i32> at, std::initializer_list<Precise> values) {
  places.insert(places.end(), at);
  for (const Precise& value : values) {
    factors.push_back(value.re);
    factors.push_back(value.im);
  }
  ++count;
}

BundleProgram::BundleProgram(const FftContext& context, const BundleRoutines& routines)
    : context_{context.routines, context.machine, context.ring, false, false, &routines},
      routines_(routines),
      cleared_{{}, Reals(context.ring)} {}

BundleProgram::Map& BundleProgram::add_map(BundleRoutines::Map routine, bool before) {
  Map& map = maps_.emplace_back(Map{{}, Reals(context_.ring)});
  actions_.insert(before ? actions_.begin() : actions_.end(), {routine, &map, nullptr, 0});
  return map;
}

i32 BundleProgram::allocate(i64 count) { return std::exchange(packets_, static_cast<i32>(packets_ + count)); }

i32 BundleProgram::zero() {
  if (zero_ < 0) clear(zero_ = 2 * allocate(1));
  return zero_;
}

void BundleProgram::clear_packet(i32 packet) {
  clear(2 * packet);
  clear(2 * packet + 1);
}

BundleProgram::Packets BundleProgram::add_steps(const recipe::FftStage& stage, Steps::Use use) {
  if (steps_ == nullptr) steps_ = std::make_unique<Steps>(context_, stage.passes[0], use, 1);
  const i64 n = steps_->length();
  const bool real = use == Steps::Use::real_bundle;
  const i32 packet = allocate(real ? divide_up(n, 2) : n);
  if (n > 1)
    actions_.push_back({nullptr, nullptr, steps_.get(), packet * routines_.lanes * context_.point_bytes()});
  const i32 first = real ? 2 * packet : packet;
  Packets packets{std::vector<i32>(n), std::vector<i32>(n)};
  for (i64 j = 0; j < n; ++j) packets.in[j] = static_cast<i32>(first + steps_->place_of(j));
  std::iota(packets.out.begin(), packets.out.end(), first);
  return packets;
}

BundleProgram::Packets BundleProgram::add_complex_transform(const recipe::FftStage& stage) {
  if (stage.padded == 0) return add_steps(stage, Steps::Use::bundle);
  return stage.rader ? add_rader(stage) : add_bluestein(stage, false);
}

BundleProgram::Wires BundleProgram::add_real_transform(const recipe::FftStage& stage) {
  if (stage.rader) return add_real_rader(stage);
  const i64 n = stage.length;
  const bool convolves = stage.padded > 0;
  const Packets core = convolves ? add_bluestein(stage, true) : add_steps(stage, Steps::Use::real_bundle);
  Wires wires{core.in, {}};
  for (i64 j = 0; convolves && j < n; ++j) clear((wires.in[j] *= 2) + 1);
  for (i64 k = 0; k <= n / 2; ++k) {
    wires.out.push_back({convolves ? 2 * core.out[k] : core.out[k]});
    wires.out.push_back({k == 0 ? zero() : convolves ? 2 * core.out[k] + 1 : core.out[n - k]});
  }
  return wires;
}

// recipe::Chirp explains the algorithm, and the shift of a real input.
BundleProgram::Packets BundleProgram::add_bluestein(const recipe::FftStage& stage, bool real) {
  const i64 n = stage.points();
  const i64 length = stage.padded;
  const i64 shift = real ? recipe::Chirp::shift_of(n) : 0;
  Map& before = append(routines_.multiply);
  const Packets first = add_steps(stage, Steps::Use::bundle);
  Map& between = append(routines_.multiply);
  const Packets second = add_steps(stage, Steps::Use::bundle);
  Map& after = append(routines_.multiply);

  Packets packets;
  for (i64 j = 0; j < n; ++j) {
    const bool wraps = j >= n - shift;
    const i32 packet = packets.in.emplace_back(first.in[wraps ? j + length - n : j]);
    before.add({packet, packet}, {precise(stage.chirp->factor(wraps ? n - j : j, false))});
  }
  for (i64 j = n - shift; j < length - shift; ++j) clear_packet(first.in[j]);
  for (i64 k = 0; k < length; ++k) between.add({first.out[k], second.in[k]}, {precise(stage.chirp->term(k))});
  for (i64 k = 0; k < (real ? n / 2 + 1 : n); ++k) {
    const i32 packet = packets.out.emplace_back(second.out[k == 0 ? 0 : length - k]);
    after.add({packet, packet}, {precise(stage.chirp->factor(k, false))});
  }
  return packets;
}

// Rader's algorithm. With a generator g modulo the prime n, term g^-p is x[0] plus term p of the cyclic
// convolution of x[g^q] with w^(g^-q). Adding x[0] to term 0 of that convolution's spectrum adds it to all.
BundleProgram::Packets BundleProgram::add_rader(const recipe::FftStage& stage) {
  const i64 order = stage.padded;
  const std::vector<i64> powers = generator_powers(order + 1);
  const recipe::ComplexTable spectrum = rader_spectrum(powers, 0, order, order);
  const i32 origin = allocate(1);
  const Packets first = add_steps(stage, Steps::Use::bundle);
  Map& sums = append(routines_.mix);
  Map& between = append(routines_.multiply);
  const Packets second = add_steps(stage, Steps::Use::bundle);

  for (const int part : {0, 1}) {
    sums.add({2 * origin + part, 2 * first.out[0] + part, 2 * origin + part, 2 * second.in[0] + part},
             {{1, 1}, {1, -1.0L / order}});
  }
  Packets packets{std::vector(order + 1, origin), std::vector(order + 1, origin)};
  for (i64 q = 0; q < order; ++q) {
    if (q > 0) between.add({first.out[q], second.in[q]}, {precise(recipe::entry_of(spectrum, q))});
    packets.in[powers[q]] = first.in[q];
    packets.out[powers[q]] = second.out[q];
  }
  return packets;
}

// For real data, g^(q + h) = -g^q with h = (n - 1) / 2 folds that convolution into two real ones of h terms:
// of x[g^q] + x[-g^q] with the kernel's real part, and of x[g^q] - x[-g^q] with its imaginary part. One
// complex convolution does both. Let Z be the spectrum of x[g^q] + i x[-g^q], P the kernel's term k, and Q
// the conjugate of its term -k. Then the result's spectrum is Z[k] (P - i Q) / 2 + conj(Z[-k]) (P + i Q) / 2.
BundleProgram::Wires BundleProgram::add_real_rader(const recipe::FftStage& stage) {
  const i64 n = stage.length;
  const i64 half = n / 2;
  const i64 length = stage.padded;
  const std::vector<i64> powers = generator_powers(n);
  const recipe::ComplexTable spectrum = rader_spectrum(powers, 1 - half, half, length);
  const i32 origin = 2 * allocate(1);
  const Packets first = add_steps(stage, Steps::Use::bundle);
  Map& between = append(routines_.mix_conjugates);
  Map& sums = append(routines_.mix);
  const Packets second = add_steps(stage, Steps::Use::bundle);

  const auto factor = [&](i64 k, int sign) {
    const math::Complex<double> p = recipe::entry_of(spectrum, k);
    const math::Complex<double> mirrored = recipe::entry_of(spectrum, (length - k) % length);
    return Precise{(p.re + sign * mirrored.im) / 2, (p.im + sign * mirrored.re) / 2};
  };
  for (i64 k = 0; k <= length / 2; ++k) {
    const i64 mirrored = (length - k) % length;
    between.add({first.out[k], first.out[mirrored], second.in[k], second.in[mirrored]},
                {factor(k, -1), factor(k, 1), factor(mirrored, -1), factor(mirrored, 1)});
  }
  // The slot after x[0] takes the sum of all other points.
  const i32 total = origin + 1;
  sums.add({2 * first.out[0], 2 * first.out[0] + 1, total, total}, {{1, 1}, {1, 1}});
  sums.add({origin, 2 * second.in[0], 2 * second.in[0], 2 * second.in[0]}, {{1, 1}, {1, 1}});
  sums.add({origin, total, total, total}, {{1, 1}, {1, 1}});

  Wires wires{std::vector(n, origin), std::vector(2 * half + 2, Wire{total})};
  wires.out[1] = {zero()};
  for (i64 q = 0; q < half; ++q) {
    wires.in[powers[q]] = 2 * first.in[q];
    wires.in[n - powers[q]] = 2 * first.in[q] + 1;
    const i64 k = powers[n - 1 - q];
    const i32 packet = second.out[q == 0 ? 0 : length - q];
    wires.out[2 * std::min(k, n - k)] = {2 * packet};
    wires.out[2 * std::min(k, n - k) + 1] = {2 * packet + 1, k <= half ? 1 : -1};
  }
  for (i64 q = half; q < length; ++q) clear_packet(first.in[q]);
  return wires;
}

i64 BundleProgram::table_bytes() const {
  i64 bytes = steps_->table_bytes() + cleared_.count * i64{sizeof(i32)};
  for (const Map& map : maps_) bytes += std::ssize(map.places) * i64{sizeof(i32)} + map.factors.bytes();
  return bytes;
}

void BundleProgram::run(std::byte* tile) const {
  if (cleared_.count > 0) routines_.clear({cleared_.places.data(), nullptr, cleared_.count}, tile);
  for (const Action& action : actions_) {
    if (action.steps != nullptr) {
      action.steps->run_in_place(tile + action.offset);
    } else if (action.map->count > 0) {
      action.routine({action.map->places.data(), action.map->factors.data(), action.map->count}, tile);
    }
  }
}

}  // namespace papilio::cpu
