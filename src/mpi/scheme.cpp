// Builds the rounds of a convolution through the distributed transform, from the statistics of its inputs.
//
// Finite floats take one round, scaled to about 1. An exact result takes one for each channel of
// convolve/exact/residue_sums.hpp. Infinities and NaNs take the rounds of convolve/repair/rounds.hpp.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "convolve/exact/residue_sums.hpp"
#include "convolve/guard/noise.hpp"
#include "mpi/convolution.hpp"
#include "mpi/input_stats.hpp"

namespace papilio::mpi {
namespace {

/// Unscaled inputs under 2^17 give products of spectra under 2^114 for any 2^40 points, which a float holds.
constexpr int max_unscaled_exponent = 16;

/// A conversion that reads each cell, and writes the Word that `make` gives for its value.
template <class Word, class Make>
Convert reading(const Reader& reader, const Make& make) {
  return [=](const Row& row) {
    row.for_each<char, Word>([&](const char* cell, Word* to) { *to = make(reader(cell)); });
  };
}

std::optional<Value> fill_of(const ConvolutionOptions& options, Taking taking) {
  if (options.boundary != Boundary::constant) return std::nullopt;
  return std::visit(
      [=]<class T>(const T& fill) {
        return Reader{type_of<T>, false, false, taking}(reinterpret_cast<const char*>(&fill));
      },
      options.fill);
}

/// Counts a cell that was saturated, and throws at a NaN. Any thread may call it.
void note_fit(Report& report, math::Fit fit, Type result) {
  if (fit == math::Fit::nan) recipe::fail_clipped_nan(result);
  if (fit == math::Fit::saturated) ++std::atomic_ref(report.saturated);
}

class SchemeBuilder {
 public:
  SchemeBuilder(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b,
                Type result, Taking taking)
      : runner_(runner),
        result_(result),
        flushes_(problem.options.subnormals == Subnormals::flush),
        parts_(math::is_complex(result_) ? 2 : 1),
        read_a_{a.type, flushes_, false, taking},
        read_b_{b.type, flushes_, problem.options.correlate},
        fill_(fill_of(problem.options, taking)),
        a_(stats_of(runner, a, read_a_, problem.is_exact())),
        b_(stats_of(runner, b, read_b_, problem.is_exact())) {
    if (fill_) a_.take(*fill_, parts_, problem.is_exact());
    job_.result.type = result_;
    job_.flushes = flushes_;
    job_.exact = problem.is_exact();
    job_.clips = problem.options.clip && math::is_integer(result_);
    // The sums on the way to an interpolated cell are rounded to nearest.
    job_.rounding = problem.interpolates() ? kernel::Rounding::nearest
                                           : static_cast<kernel::Rounding>(problem.options.rounding);
    job_.guards = is_guarded(problem);
    job_.harmless_error = problem.options.clip ? math::harmless_in_integers : 0;
    job_.limbs = problem.options.limbs;
    job_.limb_stride = sizeof(u64);
    std::ranges::copy(a_.parts, found_.signal);
    std::ranges::copy(b_.parts, found_.filter);
    math::set_exponents(found_);
    a_cells_ = static_cast<double>(cells_of(a.bounds));
    taps_ = static_cast<double>(cells_of(b.bounds));
    // A boundary may repeat the signal as far as the filter reaches.
    for (std::size_t axis = 0; axis < a.bounds.shape.size(); ++axis) {
      const i64 margin = problem.options.boundary == Boundary::zero ? 0 : b.bounds.shape[axis] - 1;
      cells_ *= static_cast<double>(a.bounds.shape[axis] + 2 * margin);
    }
    found_.noise = math::noise_for(parts_ * cells_, parts_ * taps_);
  }

  [[nodiscard]] Scheme scheme() const {
    Scheme scheme{.planes = parts_};
    if (job_.exact) {
      if (math::all_finite(found_)) scheme.planes = 0;
      add_repair_rounds(scheme);
      add_residues(scheme);
      return scheme;
    }
    scheme.finish = [job = job_, found = found_](const Row& row) {
      row.for_each<double>([&](const double* sums, char* cell) {
        math::finish_cell(job, found, cell, {sums[0], math::parts_of(job) == 2 ? sums[1] : 0});
      });
    };
    scheme.is_noisy = job_.guards;
    math::all_finite(found_) ? add_plain_round(scheme) : add_repair_rounds(scheme);
    return scheme;
  }

 private:
  void add_plain_round(Scheme& scheme) const {
    // Scaled values are under 2, or under 4 in an input whose exponent was clamped, so a part of a sum is
    // under 16 for each tap. If that may pass the result's range, or the scale is near underflow, only
    // math::finish_cell can scale it back.
    const int exponent = found_.signal_exponent + found_.filter_exponent;
    const bool is_moderate =
        exponent > -1000 && std::ldexp(16 * taps_, exponent) < math::range_of(result_).greatest;
    const bool is_single = is_moderate && !job_.guards && math::part_of(result_) != Type::float64;
    const Type wide = parts_ == 2 ? Type::complex128 : Type::float64;
    const Type type = !is_single ? wide : parts_ == 2 ? Type::complex64 : Type::float32;
    // Values of an ordinary size need no scaling, and so go to and from the transforms by plain copies.
    const bool is_ordinary =
        is_moderate &&
        std::max(std::abs(found_.signal_exponent), std::abs(found_.filter_exponent)) <= max_unscaled_exponent;
    const double a_factor = is_ordinary ? 1 : std::ldexp(1, -found_.signal_exponent);
    const double b_factor = is_ordinary ? 1 : std::ldexp(1, -found_.filter_exponent);
    const double sum_factor = is_ordinary ? std::ldexp(1, -exponent) : 1;
    const auto add = [type, sum_factor, parts = parts_](const Row& row) {
      row.for_each<char, double>([&](const char* cell, double* sums) {
        const math::Complex<double> x = math::read_float_cell(cell, type);
        sums[0] += sum_factor * x.re;
        if (parts == 2) sums[1] += sum_factor * x.im;
      });
    };
    Scheme::Round round{type,
                        {},
                        scaled(read_a_.type, type, {a_factor, false, flushes_}),
                        scaled(read_b_.type, type, {b_factor, read_b_.conjugates, flushes_}),
                        {},
                        add};
    if (fill_) {
      math::write_cell(reinterpret_cast<char*>(round.fill.bytes.data()), type,
                       {fill_->re * a_factor, fill_->im * a_factor}, false);
    }
    scheme.rounds.push_back(round);
    if (is_moderate)
      scheme.direct = scaled(
          type, result_, {.factor = is_ordinary ? 1 : std::ldexp(1, exponent), .flushes_result = flushes_});
    if (is_moderate && job_.guards) add_guard(scheme);
  }

  /// The noise is the derived bound on a transform in doubles. The square of a 2-norm is at most the largest
  /// size times the sum of the sizes.
  void add_guard(Scheme& scheme) const {
    const auto size = [](const InputStats& stats) {
      return std::max(stats.parts[0].largest, stats.parts[1].largest);
    };
    const auto mean = [&](const InputStats& stats, double cells) {
      return std::min(stats.sum / cells, size(stats));
    };
    const auto largest = [](const InputStats& stats) {
      return std::hypot(stats.parts[0].largest, stats.parts[1].largest);
    };
    const auto full_cells = [&](const InputStats& stats, double cells) {
      return size(stats) > 0 ? std::min(stats.sum / size(stats), cells) : 0;
    };
    const double norms = largest(a_) * largest(b_) *
                         std::sqrt((full_cells(a_, a_cells_) + cells_ - a_cells_) * full_cells(b_, taps_));
    const double noise = 2 * std::log2(cells_ + taps_ + 2) * 0x1p-52 * parts_ * norms;
    scheme.is_noisy = noise > job_.harmless_error;
    if (!scheme.is_noisy) return;
    const double floor = noise / math::tolerance_of(result_) + noise;
    const auto size_over = [](int exponent) {
      return [factor = std::ldexp(1, -exponent)](const Value& x) {
        return math::modulus_of({x.re * factor, x.im * factor});
      };
    };
    const double scaled_floor = std::ldexp(floor, -found_.signal_exponent - found_.filter_exponent);
    const auto mark = [=, type = result_](const Row& row) {
      row.for_each<double, char>([&](const double* terms, char* cell) {
        if (*terms <= scaled_floor && math::modulus_of(math::read_float_cell(cell, type)) <= floor)
          math::mark_pending(cell, type);
      });
    };
    scheme.guard = {floor,
                    {Type::float64,
                     {},
                     reading<double>(read_a_, size_over(found_.signal_exponent)),
                     reading<double>(read_b_, size_over(found_.filter_exponent)),
                     Cell::of(fill_ ? size_over(found_.signal_exponent)(*fill_) : 0.0),
                     mark},
                    {mean(a_, a_cells_), mean(b_, taps_)}};
  }

  void add_repair_rounds(Scheme& scheme) const {
    const auto taker = [](const math::Reading& taken) {
      return
          [taken](const Value& x) { return math::take(taken, x.part(taken.part) * math::factor_for(taken)); };
    };
    for (int index = 0; index < math::rounds_of(job_); ++index) {
      math::Round round{};
      if (!math::find_round(job_, found_, index, round)) continue;
      const auto add = [round](const Row& row) {
        row.for_each<double, double>([&](const double* x, double* sums) {
          sums[round.plane] = math::add_round(round, sums[round.plane], *x);
        });
      };
      scheme.rounds.push_back({Type::float64,
                               {},
                               reading<double>(read_a_, taker(round.signal)),
                               reading<double>(read_b_, taker(round.filter)),
                               Cell::of(fill_ ? taker(round.signal)(*fill_) : 0.0),
                               add});
    }
  }

  /// Adds a round and a plane of residues for each channel, after the planes that mark non-finite sums.
  void add_residues(Scheme& scheme) const {
    const math::exact::ResidueSums residues(job_, a_.bits, b_.bits);
    const i64 marks = scheme.planes;
    for (int channel = 0; channel < residues.channels(); ++channel) {
      const u64 prime = residues.prime_of(channel);
      const auto point = [&](math::Role input) {
        return [read = residues.reader(input, channel)](const Value& x) { return read(x.re, x.im, x.rest); };
      };
      const auto add = [prime, plane = marks + channel](const Row& row) {
        row.for_each<u64, u64>([&](const u64* x, u64* sums) {
          const u64 sum = sums[plane] + *x;
          sums[plane] = sum < prime ? sum : sum - prime;
        });
      };
      scheme.rounds.push_back(
          {Type::uint64, *runner_.plans().get(PlanKey("field", prime), [&] { return Field::of(prime); }),
           reading<u64>(read_a_, point(math::Role::signal)), reading<u64>(read_b_, point(math::Role::filter)),
           Cell::of(fill_ ? point(math::Role::signal)(*fill_) : 0), add});
    }
    scheme.planes = std::max(marks + residues.channels(), i64{1});
    scheme.primes = residues.primes();
    scheme.max_length = power_of_two(math::exact::ResidueSums::root_bits);
    scheme.finish = [residues, marks, parts = parts_, type = result_,
                     &report = runner_.report()](const Row& row) {
      row.for_each<u64>([&](const u64* words, char* cell) {
        for (int part = 0; part < parts; ++part) {
          const double mark = marks > 0 ? std::bit_cast<double>(words[part]) : 0;
          note_fit(report, residues.write(cell, part, words + marks, mark), type);
        }
      });
    };
  }

  Runner& runner_;
  Type result_;
  bool flushes_;
  int parts_;
  Reader read_a_;
  Reader read_b_;
  std::optional<Value> fill_;
  InputStats a_;
  InputStats b_;
  double taps_ = 0;
  /// The cells of a, and those with what its boundary may add.
  double a_cells_ = 0;
  double cells_ = 1;
  math::Convolution job_{};
  math::Findings found_{};
};

/// Interpolation: the sum over the cells that are present, times the sum of b, over the part of that sum
/// which met present cells. That part may be tiny, so both convolutions are exact. Their planes lie one after
/// the other.
Scheme interpolating(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b,
                     Type result) {
  const bool flushes = problem.options.subnormals == Subnormals::flush;
  const math::KernelSums kernel = sums_of(runner, b, {b.type, flushes, problem.options.correlate});
  const math::Complex<double> kernel_sum = kernel.whole;
  const double min_weight = math::min_weight_of(problem.options.min_weight, kernel.magnitude, Type::float64);
  recipe::check_kernel_sum(kernel_sum);
  const bool is_complex = math::is_complex(result);
  const Type wide = is_complex ? Type::complex128 : Type::float64;
  Scheme scheme = SchemeBuilder(runner, problem, a, b, wide, Taking::numbers).scheme();
  const Scheme weights = SchemeBuilder(runner, problem, a, b, wide, Taking::presence).scheme();
  const i64 offset = scheme.planes * 8;
  for (Scheme::Round round : weights.rounds) {
    round.add = [add = round.add, offset](Row row) {
      row.to += offset;
      add(row);
    };
    scheme.rounds.push_back(round);
  }
  scheme.planes += weights.planes;
  scheme.primes = std::max(scheme.primes, weights.primes);
  scheme.finish = [=, finish_sum = scheme.finish, finish_part = weights.finish](const Row& row) {
    row.for_each<std::byte>([&](const std::byte* words, char* cell) {
      math::Complex<double> sum{};
      math::Complex<double> part{};
      finish_sum({words, 0, reinterpret_cast<std::byte*>(&sum), 0, 1});
      finish_part({words + offset, 0, reinterpret_cast<std::byte*>(&part), 0, 1});
      math::write_cell(cell, result,
                       math::size_of(part) > 0 && !(math::modulus_of(part) < min_weight)
                           ? math::reweighted(sum, kernel_sum, part, is_complex)
                           : math::Complex<double>{NAN, NAN},
                       flushes);
    });
  };
  return scheme;
}

/// Rounds and saturates the float64 cells of a scheme to the problem's integer type.
Scheme clipping(Scheme scheme, Runner& runner, const ConvolutionProblem& problem) {
  math::Convolution job{};
  job.result.type = problem.result.type();
  job.rounding = static_cast<kernel::Rounding>(problem.options.rounding);
  scheme.direct.reset();
  scheme.guard.reset();
  scheme.finish = [job, finish = scheme.finish, &report = runner.report()](const Row& row) {
    row.for_each<std::byte>([&](const std::byte* words, char* cell) {
      double sum = 0;
      finish({words, 0, reinterpret_cast<std::byte*>(&sum), 0, 1});
      note_fit(report, math::write_rounded(job, cell, sum), job.result.type);
    });
  };
  return scheme;
}

}  // namespace

Scheme scheme_of(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b) {
  const bool clips_floats = problem.options.clip && (problem.interpolates() || !problem.is_exact());
  const Type result = clips_floats ? Type::float64 : problem.result.type();
  const Scheme scheme = problem.interpolates()
                            ? interpolating(runner, problem, a, b, result)
                            : SchemeBuilder(runner, problem, a, b, result, Taking::values).scheme();
  return clips_floats ? clipping(scheme, runner, problem) : scheme;
}

}  // namespace papilio::mpi
