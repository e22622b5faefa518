// Loads the inputs of exact tiles, and makes their lists and spectra.
#include "convolve/exact/cpu/input.hpp"

namespace papilio::cpu {
namespace {

namespace exact = math::exact;

/// This many points are read at a time, so that they are still in L1 when their statistics are taken.
constexpr i64 run_points = 2048;

const ModularRoutines& modular_routines(Isa isa, RingId ring) {
  return ring == rings::word31 ? PAPILIO_ROUTINES(isa, exact_word_routines())
                               : PAPILIO_ROUTINES(isa, exact_float_routines());
}

}  // namespace

ExactPlan::ExactPlan(const Processor& processor, recipe::ExactTiles convolution)
    : processor(processor),
      recipe(std::move(convolution)),
      policy(recipe.policy),
      memory(recipe),
      format(processor, rings::complex128, TileFormat::Kind::real),
      fourier_format(processor, rings::complex128,
                     recipe.fourier.right_angle ? TileFormat::Kind::right_angle : TileFormat::Kind::complex),
      routines(PAPILIO_ROUTINES(processor.isa, exact_routines())),
      residues(modular_routines(processor.isa, recipe.tiling.network.ring).residues),
      transforms_(1 + recipe.max_primes) {}

const RoundTrip& ExactPlan::transform(int index) const {
  Slot& slot = transforms_[index];
  std::call_once(slot.once, [&] {
    if (index == 0) {
      slot.transform = std::make_unique<RoundTrip>(processor, recipe.fourier);
    } else {
      const recipe::Network& network = recipe.tiling.network;
      const auto prime = [&](bool inverse) {
        return recipe.list->for_network(index - 1, network.longest_axis(), inverse);
      };
      const RoundTrip::InField field{modular_routines(processor.isa, network.ring).tile, prime(false),
                                     prime(true)};
      slot.transform = std::make_unique<RoundTrip>(processor, recipe.tiling, &field);
    }
    table_bytes_ += slot.transform->table_bytes();
  });
  return *slot.transform;
}

template <class Use>
void Input::read(const Threads& threads, const math::Tile& tile, math::Role role, int index, const Use& use) {
  const bool rests = index == 1 && range.has_rest;
  const Window window(plan_.format, tile, role, {.part = rests ? 0 : index, .rests = rests});
  std::ranges::copy(window.ends(), ends_.begin());
  extent = 0;
  for (int axis = 0; axis < tile.job.rank; ++axis)
    extent = extent * tile.cuts[axis].tile + std::clamp<i64>(ends_[axis], 1, tile.cuts[axis].tile) - 1;
  ++extent;
  const i64 cells = plan_.memory.cells;
  if (is_laid_out_) {
    planes_.at_least<double>(plan_.memory.planes * (cells + 2 * margin), tally_);
    std::fill_n(plane(index) - margin, margin, 0);
    std::fill_n(plane(index) + cells, margin, 0);
  }
  const i64 run = std::min(cells, run_points);
  threads.for_each({cells / run, task_time::exact_reading * static_cast<double>(run)}, {},
                   [&](i64 number, int /*worker*/) {
                     if (number * run >= extent) {
                       if (is_laid_out_) std::fill_n(plane(index) + number * run, run, 0);
                       return;
                     }
                     alignas(64) double passing[run_points];
                     double* const numbers = is_laid_out_ ? plane(index) + number * run : passing;
                     window.fill(reinterpret_cast<std::byte*>(numbers), number * run, run, run);
                     if (!rests) use(numbers, run);
                   });
}

void Input::find_range(const Threads& threads, const math::Tile& tile, math::Role role, bool lays_out) {
  std::mutex mutex;
  exact::InputStats<double> stats = exact::empty_stats<double>();
  const auto take = [&](double* numbers, i64 count) {
    const bool fine = !tile.job.has_integers;
    exact::InputStats<double> found = plan_.routines.stats(numbers, count, fine);
    const bool cleaned = !math::is_finite(found.sum) && plan_.routines.clean(numbers, count);
    if (cleaned) found = plan_.routines.stats(numbers, count, fine);
    const std::scoped_lock lock(mutex);
    stats = exact::join(stats, found);
    is_finite_ = is_finite_ && !cleaned;
  };
  is_laid_out_ = lays_out;
  is_finite_ = true;
  read(threads, tile, role, 0, take);
  range = exact::exponent_range_of(stats, tile.job, role);
  if (!has_second_plane()) return;
  read(threads, tile, role, 1, take);
  range = exact::exponent_range_of(stats, tile.job, role);
}

void Input::lay_out(const Threads& threads, const math::Tile& tile, math::Role role) {
  if (std::exchange(is_laid_out_, true)) return;
  for (int index = 0; index < (has_second_plane() ? 2 : 1); ++index) {
    read(threads, tile, role, index, [&](double* numbers, i64 count) {
      if (!is_finite_) plan_.routines.clean(numbers, count);
    });
  }
}

void Input::list() {
  const i64 room = plan_.memory.listed;
  auto* const lists = lists_.at_least<i64>(2 * plan_.memory.parts * room, tally_);
  for (int part = 0; part < plan_.memory.parts; ++part) {
    i64* const offsets = lists + 2 * part * room;
    auto* const weights = reinterpret_cast<double*>(offsets + room);
    const double* const numbers = plane(part);
    i64 count = 0;
    for (i64 point = 0; point < extent && range.nonzeros > 0; ++point) {
      if (numbers[point] == 0) continue;
      offsets[count] = point;
      weights[count++] = numbers[point];
    }
    counts_[part] = count;
  }
}

// A tile's sums are those of a cyclic convolution of its flat planes. A term that wraps round, on any axis,
// meets a zero; so it may as well be left out.
Terms Input::terms(int part, const Input& other, int other_part, i64 point, i64 count) const {
  const i64 room = plan_.memory.listed;
  const i64* const offsets = lists_.get<i64>() + 2 * part * room;
  const i64* const first = std::upper_bound(offsets, offsets + counts_[part], point - other.extent);
  const i64* const end = std::lower_bound(first, offsets + counts_[part], point + count);
  return {other.plane(other_part) + point, first, reinterpret_cast<const double*>(first + room), end - first,
          part + other_part == 2 ? -1.0 : 1.0};
}

Filter::Filter(const ExactPlan& plan, std::atomic<i64>& tally)
    : Input(plan, tally),
      spectra_(1 + plan.memory.parts * (plan.recipe.max_primes + plan.policy.cut_primes)) {}

void Filter::take(const Threads& threads, const math::Tile& tile, i64 number) {
  const std::scoped_lock lock(mutex_);
  if (number_ == number) return;
  number_ = -1;
  find_range(threads, tile, math::Role::filter, true);
  is_listed_ = has_weights_ = false;
  const math::Convolution& job = tile.job;
  i64* const rows = rows_.at_least<i64>(plan_.memory.filter_rows(), tally_);
  rows[0] = 0;
  row_count_ = 1;
  i64 unit = tile.cuts[job.rank - 1].tile;
  for (int axis = job.rank - 2; axis >= 0; unit *= tile.cuts[axis--].tile) {
    const std::size_t inner = row_count_;
    for (row_count_ = inner; row_count_ < inner * job.axes[axis].filter; ++row_count_)
      rows[row_count_] = rows[row_count_ - inner] + unit;
  }
  number_ = number;
}

void Filter::list_once() {
  const std::scoped_lock lock(mutex_);
  if (!is_listed_) list();
  is_listed_ = true;
}

const double* Filter::weights(int part) {
  const i64 pitch = plan_.memory.filter_pitch();
  const i64 count = plan_.memory.filter_rows() * pitch;
  const std::scoped_lock lock(mutex_);
  double* const weights = weights_.at_least<double>(plan_.memory.parts * count, tally_);
  for (int each = 0; each < plan_.memory.parts && !has_weights_; ++each) {
    double* to = weights + each * count;
    for (const i64 row : rows()) to = std::reverse_copy(plane(each) + row, plane(each) + row + pitch, to);
  }
  has_weights_ = true;
  return weights + part * count;
}

const std::byte* Filter::fourier_spectrum(const RoundTrip::TileWorkers& workers) {
  Spectrum& spectrum = spectra_[0];
  const std::scoped_lock lock(spectrum.mutex);
  std::byte* const data = spectrum.room.at_least(plan_.recipe.fourier.bytes(), tally_);
  if (spectrum.filter != number_)
    with_doubles(
        [&](const RoundTrip::Source& source) { plan_.fourier().find_spectrum(workers, source, data); });
  spectrum.filter = number_;
  return data;
}

const std::byte* Filter::spectrum(const RoundTrip::TileWorkers& workers, const std::byte* primes,
                                  const exact::Reading& reading, int channel) {
  const int parts = plan_.memory.parts;
  const int index = channel + (reading.is_cut ? parts * plan_.recipe.max_primes : 0);
  Spectrum& spectrum = spectra_[1 + (plan_.memory.retains ? index : 0)];
  const std::scoped_lock lock(spectrum.mutex);
  std::byte* const data = spectrum.room.at_least(plan_.recipe.tiling.bytes(), tally_);
  if (spectrum.filter == number_ && plan_.memory.retains) return data;
  with_residues(primes + channel / parts * recipe::ExactPrimes::table_bytes, reading, channel % parts,
                [&](const RoundTrip::Source& source) {
                  plan_.modulo(channel / parts).find_spectrum(workers, source, data);
                });
  spectrum.filter = number_;
  return data;
}

}  // namespace papilio::cpu
