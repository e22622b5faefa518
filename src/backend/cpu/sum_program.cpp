// Runs convolution by direct sums.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "backend/cpu/programs.hpp"
#include "math/integer_sum.hpp"

namespace papilio::cpu {
namespace {

// Rough nanoseconds for one term: in a vector, and alone.
constexpr double vector_term_time = 0.1;
constexpr double scalar_term_time = 2;
/// Cells in a task of scalar sums. Few, so that progress is reported often even where the filter is large.
constexpr i64 scalar_cells = 16;

double most_terms(const math::Convolution& job) {
  return static_cast<double>(std::min(job.signal.extent[0], job.filter.extent[0])) *
         static_cast<double>(std::min(job.signal.extent[1], job.filter.extent[1]));
}

template <class Body>
void for_each_run(const Team& team, const math::Convolution& job, i64 most_cells, double term_time,
                  const recipe::Progress& progress, const Body& body) {
  const i64 columns = job.result.extent[1];
  const i64 runs = divide_up(columns, most_cells);
  const double time = static_cast<double>(std::min(columns, most_cells)) * (1 + term_time * most_terms(job));
  team.for_each({job.result.extent[0] * runs, time}, progress, [&](i64 task, int /*worker*/) {
    const i64 begin = task % runs * most_cells;
    body(Cells{task / runs, begin, std::min(columns, begin + most_cells)});
  });
}

double largest_magnitude(const math::Grid& grid) {
  double largest = 0;
  for (i64 y = 0; y < grid.extent[0]; ++y) {
    for (i64 x = 0; x < grid.extent[1]; ++x) {
      const i64 index = y * grid.stride[0] + x * grid.stride[1];
      largest = std::max(largest, std::abs(math::read_as<double>(grid.data, grid.type, index)));
    }
  }
  return largest;
}

class SumProgram final : public recipe::ConvolutionProgram {
 public:
  SumProgram(const Processor& processor, bool integers) : processor_(processor), integers_(integers) {}

  [[nodiscard]] i64 workspace_bytes() const override { return 0; }
  [[nodiscard]] i64 table_bytes() const override { return 0; }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    const math::Grid& result = job.result;
    std::atomic<bool> fits = true;
    if (!integers_) {
      in_doubles(job, run.progress, [&](i64 y, i64 x, i64 index, double sum) {
        if (std::isfinite(sum)) {
          math::write_real(result.data, result.type, index, sum);
        } else {
          math::write_float_cell(job, y, x);
        }
      });
    } else if (largest_magnitude(job.signal) * largest_magnitude(job.filter) * most_terms(job) < 0x1p52) {
      // Every partial sum is an integer that a double holds.
      in_doubles(job, run.progress, [&](i64 /*y*/, i64 /*x*/, i64 index, double sum) {
        if (!math::IntegerSum::of(static_cast<i64>(sum)).write(result.data, result.type, index)) fits = false;
      });
    } else {
      for_each_run(processor_.team, job, scalar_cells, scalar_term_time, run.progress,
                   [&](const Cells& cells) {
                     for (i64 x = cells.begin; x < cells.end && fits; ++x) {
                       if (!math::write_integer_cell(job, cells.y, x)) fits = false;
                     }
                   });
    }
    if (!fits) recipe::fail_overflow(result.type);
  }

 private:
  template <class Write>
  void in_doubles(const math::Convolution& job, const recipe::Progress& progress, const Write& write) const {
    for_each_run(processor_.team, job, SumRoutines::most_cells, vector_term_time, progress,
                 [&](const Cells& cells) {
                   double sums[SumRoutines::most_cells];
                   processor_.routines.sums.sum(job, cells, sums);
                   for (i64 x = cells.begin; x < cells.end; ++x) {
                     write(cells.y, x, cells.y * job.result.stride[0] + x * job.result.stride[1],
                           sums[x - cells.begin]);
                   }
                 });
  }

  const Processor& processor_;
  bool integers_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> sum_program(const Processor& processor,
                                                        const recipe::Convolution& convolution) {
  return std::make_unique<SumProgram>(processor,
                                      convolution.method == recipe::Convolution::Method::integer_sums);
}

void mend(const Team& team, const math::Convolution& job, const recipe::Progress& progress) {
  for_each_run(team, job, scalar_cells, scalar_term_time, progress, [&](const Cells& cells) {
    for (i64 x = cells.begin; x < cells.end; ++x) {
      if (!math::is_finite_cell(job.result, cells.y, x)) math::write_float_cell(job, cells.y, x);
    }
  });
}

}  // namespace papilio::cpu
