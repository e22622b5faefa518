// The rounds of a convolution of two large inputs, from a survey of their values.
//
// Finite floats take one round, scaled to about 1. Exact results take one for each prime, or two if they are
// complex. Infinities and NaNs are set aside, and marked by the rounds of convolve/repair/rounds.hpp.
#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "base/primes.hpp"
#include "convolve/exact/prime_list.hpp"
#include "convolve/methods.hpp"
#include "mpi/convolution.hpp"
#include "mpi/input_stats.hpp"
#include "runtime/backend.hpp"

namespace papilio::mpi {
namespace {

namespace exact = math::exact;
using Modulo = exact::FloatModulo<double>;

/// The primes have roots for axes up to this long.
constexpr int root_bits = 32;

/// Writes a Word for each cell.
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

/// Counts a cell that was clipped, on any thread.
void note_fit(Report& report, math::Fit fit, Type result) {
  if (fit == math::Fit::nan) recipe::fail_clipped_nan(result);
  if (fit == math::Fit::saturated) ++std::atomic_ref(report.saturated);
}

/// The sum of limbs[k] 2^(k limb_bits + exponent), rounded to a whole number, as math::write_clipped needs
/// it.
exact::IntegerSum integer_sum_of(std::span<const double> limbs, int exponent, exact::Rounding rounding) {
  exact::KulischAccumulator sum{};
  for (const double limb : limbs) {
    if (limb != 0) {
      exact::add_product({static_cast<u64>(std::abs(limb)), 0, limb < 0}, {1, exponent, false},
                         [&](int k, i64 amount) { sum.limbs[k] += amount; });
    }
    exponent += Modulo::limb_bits;
  }
  return math::round_to_integer(sum, 0, exact::KulischAccumulator::count, rounding);
}

class Designer {
 public:
  Designer(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b, Type result,
           Taking taking)
      : runner_(runner),
        problem_(problem),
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
    job_.rounding = static_cast<exact::Rounding>(problem.options.rounding);
    job_.limbs = problem.options.limbs;
    job_.limb_stride = sizeof(u64);
    std::ranges::copy(a_.parts, found_.signal);
    std::ranges::copy(b_.parts, found_.filter);
    found_.signal_exponent = math::exponent_of(found_.signal);
    found_.filter_exponent = math::exponent_of(found_.filter);
    // As in math::mend. A boundary may repeat the signal as far as the filter reaches.
    taps_ = static_cast<double>(cells_of(b.bounds));
    found_.noise =
        0x1p-46 * parts_ * std::sqrt((static_cast<double>(cells_of(a.bounds)) + 8 * taps_) * taps_);
  }

  [[nodiscard]] Scheme scheme() const {
    Scheme scheme{.planes = parts_};
    if (problem_.is_exact()) {
      if (a_.is_finite() && b_.is_finite()) scheme.planes = 0;
      add_real_rounds(scheme, 1);
      add_residues(scheme);
      return scheme;
    }
    scheme.finish = [job = job_, found = found_](const Row& row) {
      row.for_each<double>([&](const double* sums, char* cell) {
        math::finish_cell(job, found, cell, [&](int plane) { return sums[plane]; });
      });
    };
    a_.is_finite() && b_.is_finite() ? add_plain_round(scheme) : add_real_rounds(scheme, 0);
    return scheme;
  }

 private:
  void add_plain_round(Scheme& scheme) const {
    // Scaled values are under 2, so a part of a sum is under 8 for each tap. Near either end of the result's
    // range, math::finish_cell scales it back.
    const int exponent = found_.signal_exponent + found_.filter_exponent;
    const bool is_moderate =
        exponent > -1000 && std::ldexp(16 * taps_, exponent) < math::range_of(result_).greatest;
    const bool is_single = is_moderate && math::part_of(result_) != Type::float64;
    const Type wide = parts_ == 2 ? Type::complex128 : Type::float64;
    const Type type = !is_single ? wide : parts_ == 2 ? Type::complex64 : Type::float32;
    const double a_factor = std::ldexp(1, -found_.signal_exponent);
    const auto add = [type, parts = parts_](const Row& row) {
      row.for_each<char, double>([&](const char* cell, double* sums) {
        const math::Complex<double> x = math::read_float_cell(cell, type);
        sums[0] += x.re;
        if (parts == 2) sums[1] += x.im;
      });
    };
    Scheme::Round round{
        type,
        {},
        scaled(read_a_.type, type, {a_factor, false, flushes_}),
        scaled(read_b_.type, type, {std::ldexp(1, -found_.filter_exponent), read_b_.conjugates, flushes_}),
        {},
        add};
    if (fill_) {
      math::write_cell(reinterpret_cast<char*>(round.fill.bytes.data()), type,
                       {fill_->re * a_factor, fill_->im * a_factor}, false);
    }
    scheme.rounds.push_back(round);
    if (is_moderate)
      scheme.direct = scaled(type, result_, {.factor = std::ldexp(1, exponent), .flushes_result = flushes_});
  }

  /// Kind 0 has the values, and the others mark.
  void add_real_rounds(Scheme& scheme, int first_kind) const {
    const auto taker = [](const math::Reading& taken) {
      return
          [taken](const Value& x) { return math::take(taken, x.part(taken.part) * math::factor_for(taken)); };
    };
    for (int pair = 0; pair < parts_ * parts_; ++pair) {
      for (int kind = first_kind; kind < math::round_kinds; ++kind) {
        math::Round round{};
        if (!math::find_round(job_, found_, kind, pair & 1, pair >> 1, round)) continue;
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
  }

  /// The same on every rank, whatever its device.
  [[nodiscard]] std::shared_ptr<recipe::ExactPrimes> primes() const {
    return *runner_.kept("primes", [] {
      std::vector<u64> primes;
      for (u64 number = (u64{1} << Modulo::limb_bits) + 1; primes.size() < exact::max_primes;) {
        number -= u64{1} << root_bits;
        if (is_prime(number)) primes.push_back(number);
      }
      return std::make_shared<recipe::ExactPrimes>(rings::float50, std::move(primes));
    });
  }

  /// As multiples of their lowest bits, a part of a sum is at most max |a| times the sum of |b|. The channels
  /// of a complex one give twice that, and it must be within 0.49 of the primes' product.
  void add_residues(Scheme& scheme) const {
    const std::shared_ptr<recipe::ExactPrimes> list = primes();
    const bool has_terms = a_.bits.nonzeros > 0 && b_.bits.nonzeros > 0;
    const int a_low = has_terms ? std::ilogb(a_.bits.finest) : 0;
    const int b_low = has_terms ? std::ilogb(b_.bits.finest) : 0;
    double bits = 0;
    if (has_terms) {
      bits = exact::log2_above(a_.bits.largest) +
             exact::exponent_range_of(b_.bits, job_, math::Role::filter).total - a_low - b_low + parts_ +
             0.05;
    }
    int count = 0;
    for (; bits > 0; ++count) bits -= std::log2(static_cast<double>(list->primes().at(count)));
    const auto* const tables = reinterpret_cast<const exact::Prime<double>*>(list->tables(count));
    const i64 marks = scheme.planes;
    for (int index = 0; index < count * parts_; ++index) {
      const u64 prime = list->primes()[index / parts_];
      // Any word stands for its residue, and these three are each within 0.75 of the prime.
      const auto point = [modulo = Modulo{tables[index / parts_]}, channel = index % parts_](int low) {
        return [=](const Value& x) {
          double sum = 3 * modulo.table.prime + modulo.residue(exact::finite_or_zero(x.re), low);
          if (x.rest != 0) sum += modulo.residue(x.rest, low);
          if (x.im != 0) {
            const double im = modulo.residue(exact::finite_or_zero(channel == 0 ? x.im : -x.im), low);
            sum += modulo.multiply(im, modulo.table.imaginary);
          }
          return static_cast<u64>(sum);
        };
      };
      const auto add = [prime, plane = marks + index](const Row& row) {
        row.for_each<u64, u64>([&](const u64* x, u64* sums) {
          const u64 sum = sums[plane] + *x;
          sums[plane] = sum < prime ? sum : sum - prime;
        });
      };
      scheme.rounds.push_back({Type::uint64,
                               *runner_.kept(concat("field ", prime), [&] { return Field::of(prime); }),
                               reading<u64>(read_a_, point(a_low)), reading<u64>(read_b_, point(b_low)),
                               Cell::of(fill_ ? point(a_low)(*fill_) : 0), add});
    }
    scheme.planes = std::max(marks + count * parts_, i64{1});
    scheme.primes = count;
    scheme.max_length = power_of_two(root_bits);
    math::Convolution job = job_;
    job.exact = true;
    job.clips = job.rounds_to_integer = problem_.options.clip && math::is_integer(result_);
    // The sums on the way to an interpolated cell are rounded to nearest.
    if (problem_.interpolates()) job.rounding = exact::Rounding::nearest;
    scheme.finish = [list, tables, count, marks, job, exponent = a_low + b_low - (parts_ - 1),
                     target = exact::target_of(job), &report = runner_.report()](const Row& row) {
      const Type type = job.result.type;
      const int parts = math::parts_of(job);
      double sums[1][exact::max_primes]{};
      const double* const limbs = sums[0];
      row.for_each<u64>([&](const u64* words, char* cell) {
        const auto point = [&](int /*sum*/, int prime, int channel) {
          return static_cast<double>(words[marks + prime * parts + channel]);
        };
        for (int part = 0; part < parts; ++part) {
          exact::find_limbs<Modulo, 0>(tables, count, parts, part, point, sums);
          if (math::is_integer(type) && !job.clips) {
            exact::IntegerSum sum;
            for (int k = 0; k < count; ++k)
              sum.add(limbs[k] * math::power_of_two(exponent + k * Modulo::limb_bits));
            if (!sum.write(job, cell)) recipe::fail_overflow(job);
            continue;
          }
          double value = marks > 0 ? std::bit_cast<double>(words[part]) : 0;
          if (value == 0 && count > 0)
            value = exact::rounded_limbs<Modulo::limb_bits, 0>(
                count, [&](int k) { return limbs[k]; }, exponent, 0, target);
          if (job.clips) {
            const auto again = [&] {
              return integer_sum_of(std::span(limbs, count), exponent, job.rounding);
            };
            note_fit(report, math::write_clipped(job, cell, value, again), type);
            continue;
          }
          exact::write_number(cell + part * math::part_bytes(type), math::part_of(type), value);
        }
      });
    };
  }

  Runner& runner_;
  const ConvolutionProblem& problem_;
  Type result_;
  bool flushes_;
  int parts_;
  Reader read_a_;
  Reader read_b_;
  std::optional<Value> fill_;
  InputStats a_;
  InputStats b_;
  double taps_ = 0;
  math::Convolution job_{};
  math::Findings found_{};
};

/// The sums of the numbers, times the sum of b over the part of it that met them. That part may be tiny, so
/// both are exact sums, whose planes lie one after the other.
Scheme interpolating(Runner& runner, const ConvolutionProblem& problem, const Array& a, const Array& b,
                     Type result) {
  const bool flushes = problem.options.subnormals == Subnormals::flush;
  const math::Complex<double> whole = sum_of(runner, b, {b.type, flushes, problem.options.correlate});
  if (const double size = math::size_of(whole); size == 0 || !std::isfinite(size)) {
    fail(ErrorCode::invalid_value, "the sum of b is ", size == 0 ? "zero" : "not finite",
         ", but nan interpolate needs a finite sum that is not zero; use propagate, or another kernel");
  }
  const bool is_complex = math::is_complex(result);
  const Type wide = is_complex ? Type::complex128 : Type::float64;
  Scheme scheme = Designer(runner, problem, a, b, wide, Taking::numbers).scheme();
  const Scheme weights = Designer(runner, problem, a, b, wide, Taking::presence).scheme();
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
                       math::size_of(part) > 0 ? math::reweighted(sum, whole, part, is_complex)
                                               : math::Complex<double>{NAN, NAN},
                       flushes);
    });
  };
  return scheme;
}

/// Takes the cells of a scheme whose result is float64 on to the request's integer type.
Scheme clipping(Scheme scheme, Runner& runner, const ConvolutionProblem& problem) {
  math::Convolution job{};
  job.result.type = problem.result.type();
  job.rounding = static_cast<exact::Rounding>(problem.options.rounding);
  scheme.direct = {};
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
                            : Designer(runner, problem, a, b, result, Taking::values).scheme();
  return clips_floats ? clipping(scheme, runner, problem) : scheme;
}

}  // namespace papilio::mpi
