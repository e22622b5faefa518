// Convolution pipelines on FFTW's real transforms.
#include "fftw_peer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <memory>

#include "fftw.hpp"

#ifdef __x86_64__
#define PAPILIO_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define PAPILIO_WIDEST_VECTORS
#endif

namespace papilio::bench {
namespace {

using Shape = ConvolutionProblem::Shape;

/// Complex cells, in memory of the same alignment and page size as ours.
template <class T>
class Spectrum {
 public:
  explicit Spectrum(std::int64_t size) : buffer_(Device(), {size}) {}

  std::complex<T>* at(std::int64_t index = 0) { return buffer_.data() + index; }
  T* parts() { return reinterpret_cast<T*>(at()); }
  auto* cells(std::int64_t index = 0) { return reinterpret_cast<typename Fftw<T>::Cell*>(at(index)); }

 private:
  Buffer<std::complex<T>> buffer_;
};

template <class T>
[[gnu::always_inline]] inline void multiply_cells(T* __restrict x, const T* __restrict y,
                                                  std::int64_t count) {
  for (std::int64_t index = 0; index < 2 * count; index += 2) {
    const T real = (x[index] * y[index]) - (x[index + 1] * y[index + 1]);
    x[index + 1] = (x[index] * y[index + 1]) + (x[index + 1] * y[index]);
    x[index] = real;
  }
}

PAPILIO_WIDEST_VECTORS void multiply(float* x, const float* y, std::int64_t count) {
  multiply_cells(x, y, count);
}
PAPILIO_WIDEST_VECTORS void multiply(double* x, const double* y, std::int64_t count) {
  multiply_cells(x, y, count);
}

/// Overlap-save, each tile by FFTW's own two-axis real transform.
template <class T>
class Tiled {
 public:
  Tiled(ConvolutionData& data, Shape tile)
      : data_(&data),
        tile_(tile),
        bins_(tile.rows * ((tile.columns / 2) + 1)),
        cells_(Device(), {tile.size()}),
        spectrum_(bins_),
        kernel_(bins_),
        forward_(measured<T>(Fftw<T>::plan_real, tile.rows, tile.columns, cells_.data(), spectrum_.cells())),
        inverse_(measured<T>(Fftw<T>::plan_real_inverse, tile.rows, tile.columns, spectrum_.cells(),
                             cells_.data())) {}

  void run() {
    const ConvolutionProblem& problem = data_->problem;
    gather(static_cast<const T*>(data_->b.data()), problem.b, 0, 0);
    for (std::int64_t row = 0; row < problem.b.rows; ++row) {
      T* first = cells_.data() + (row * tile_.columns);
      std::for_each_n(first, problem.b.columns, [scale = T{1} / tile_.size()](T& cell) { cell *= scale; });
    }
    Fftw<T>::execute_real(forward_.get(), cells_.data(), kernel_.cells());

    const Shape full = problem.full();
    const Shape halo{problem.b.rows - 1, problem.b.columns - 1};
    const Shape step{tile_.rows - halo.rows, tile_.columns - halo.columns};
    T* out = static_cast<T*>(data_->out.data());
    for (std::int64_t top = 0; top < full.rows; top += step.rows) {
      for (std::int64_t left = 0; left < full.columns; left += step.columns) {
        gather(static_cast<const T*>(data_->a.data()), problem.a, top - halo.rows, left - halo.columns);
        Fftw<T>::execute(forward_.get());
        multiply(spectrum_.parts(), kernel_.parts(), bins_);
        Fftw<T>::execute(inverse_.get());
        for (std::int64_t row = 0; row < std::min(step.rows, full.rows - top); ++row) {
          std::copy_n(cells_.data() + ((halo.rows + row) * tile_.columns) + halo.columns,
                      std::min(step.columns, full.columns - left), out + ((top + row) * full.columns) + left);
        }
      }
    }
  }

 private:
  void gather(const T* source, Shape shape, std::int64_t top, std::int64_t left) {
    const std::int64_t first = std::clamp<std::int64_t>(-left, 0, tile_.columns);
    const std::int64_t end = std::clamp(shape.columns - left, first, tile_.columns);
    for (std::int64_t row = 0; row < tile_.rows; ++row) {
      T* line = cells_.data() + (row * tile_.columns);
      const bool inside = top + row >= 0 && top + row < shape.rows;
      std::fill(line, line + first, T{0});
      if (inside)
        std::copy_n(source + ((top + row) * shape.columns) + left + first, end - first, line + first);
      std::fill(line + (inside ? end : first), line + tile_.columns, T{0});
    }
  }

  ConvolutionData* data_;
  Shape tile_;
  std::int64_t bins_;
  Buffer<T> cells_;
  Spectrum<T> spectrum_;
  Spectrum<T> kernel_;
  typename Fftw<T>::Plan forward_;
  typename Fftw<T>::Plan inverse_;
};

/// One whole transform. Rows of zeros are skipped, and a block of columns goes forward, through the product
/// and back while it is in cache.
template <class T>
class Whole {
 public:
  Whole(ConvolutionData& data, Shape padded, int block)
      : data_(&data),
        padded_(padded),
        block_(block),
        bins_((padded.columns / 2) + 1),
        // Odd multiples of a cache line or more, so that a column does not fall into one cache set.
        pitch_((((bins_ + block - 1) / block) | 1) * block),
        column_pitch_(((padded.rows / 8) + 1) * 8),
        line_(Device(), {padded.columns}),
        a_rows_(data.problem.full().rows * pitch_),
        b_rows_(data.problem.b.rows * pitch_),
        columns_(block * column_pitch_),
        a_columns_(block * column_pitch_),
        b_columns_(block * column_pitch_),
        row_forward_(measured<T>(Fftw<T>::plan_real, 1, padded.columns, line_.data(), a_rows_.cells())),
        row_inverse_(
            measured<T>(Fftw<T>::plan_real_inverse, 1, padded.columns, a_rows_.cells(), line_.data())),
        a_forward_(plan_columns(columns_, a_columns_, FFTW_FORWARD)),
        b_forward_(plan_columns(columns_, b_columns_, FFTW_FORWARD)),
        column_inverse_(plan_columns(a_columns_, columns_, FFTW_BACKWARD)) {
    // The last block reads past the bins of a row.
    std::fill_n(a_rows_.at(), data.problem.full().rows * pitch_, T{0});
    std::fill_n(b_rows_.at(), data.problem.b.rows * pitch_, T{0});
    std::fill_n(a_columns_.at(), block * column_pitch_, T{0});
    std::fill_n(b_columns_.at(), block * column_pitch_, T{0});
  }

  void run() {
    const ConvolutionProblem& problem = data_->problem;
    const Shape full = problem.full();
    transform_rows(static_cast<const T*>(data_->a.data()), problem.a, 1, a_rows_);
    transform_rows(static_cast<const T*>(data_->b.data()), problem.b, T{1} / padded_.size(), b_rows_);
    for (std::int64_t left = 0; left < bins_; left += block_) {
      gather_columns(a_rows_.at(left), problem.a.rows);
      Fftw<T>::execute(a_forward_.get());
      gather_columns(b_rows_.at(left), problem.b.rows);
      Fftw<T>::execute(b_forward_.get());
      multiply(a_columns_.parts(), b_columns_.parts(), block_ * column_pitch_);
      Fftw<T>::execute(column_inverse_.get());
      for (std::int64_t row = 0; row < full.rows; ++row) {
        std::complex<T>* to = a_rows_.at((row * pitch_) + left);
        if (row + rows_ahead < full.rows) prefetch(to + (rows_ahead * pitch_));
        for (int column = 0; column < block_; ++column)
          to[column] = *columns_.at((column * column_pitch_) + row);
      }
    }
    for (std::int64_t row = 0; row < full.rows; ++row) {
      Fftw<T>::execute_real_inverse(row_inverse_.get(), a_rows_.cells(row * pitch_), line_.data());
      std::copy_n(line_.data(), full.columns, static_cast<T*>(data_->out.data()) + (row * full.columns));
    }
  }

 private:
  static constexpr int rows_ahead = 16;

  void prefetch(const std::complex<T>* cells) const {
    for (int column = 0; column < block_; column += 64 / sizeof(*cells)) __builtin_prefetch(cells + column);
  }

  typename Fftw<T>::Plan plan_columns(Spectrum<T>& from, Spectrum<T>& to, int sign) {
    const int length = static_cast<int>(padded_.rows);
    return measured<T>(Fftw<T>::plan_many, 1, &length, block_, from.cells(), nullptr, 1, column_pitch_,
                       to.cells(), nullptr, 1, column_pitch_, sign);
  }

  void transform_rows(const T* source, Shape shape, T scale, Spectrum<T>& rows) {
    for (std::int64_t row = 0; row < shape.rows; ++row, source += shape.columns) {
      T* end =
          std::transform(source, source + shape.columns, line_.data(), [=](T cell) { return cell * scale; });
      std::fill(end, line_.data() + padded_.columns, T{0});
      Fftw<T>::execute_real(row_forward_.get(), line_.data(), rows.cells(row * pitch_));
    }
  }

  void gather_columns(const std::complex<T>* from, std::int64_t rows) {
    for (std::int64_t row = 0; row < rows; ++row, from += pitch_) {
      if (row + rows_ahead < rows) prefetch(from + (rows_ahead * pitch_));
      for (int column = 0; column < block_; ++column)
        *columns_.at((column * column_pitch_) + row) = from[column];
    }
    for (int column = 0; column < block_; ++column) {
      std::fill_n(columns_.at((column * column_pitch_) + rows), padded_.rows - rows, T{0});
    }
  }

  ConvolutionData* data_;
  Shape padded_;
  int block_;
  std::int64_t bins_;
  std::int64_t pitch_;
  std::int64_t column_pitch_;
  Buffer<T> line_;
  Spectrum<T> a_rows_;
  Spectrum<T> b_rows_;
  Spectrum<T> columns_;
  Spectrum<T> a_columns_;
  Spectrum<T> b_columns_;
  typename Fftw<T>::Plan row_forward_;
  typename Fftw<T>::Plan row_inverse_;
  typename Fftw<T>::Plan a_forward_;
  typename Fftw<T>::Plan b_forward_;
  typename Fftw<T>::Plan column_inverse_;
};

/// The least 2^k times 1, 3, 5, 9 or 15 that is at least `length`.
std::int64_t fast_length(std::int64_t length) {
  std::int64_t best = 2 * length;
  for (const std::int64_t odd : {1, 3, 5, 9, 15}) {
    best = std::min<std::int64_t>(best,
                                  odd * std::bit_ceil(static_cast<std::uint64_t>((length + odd - 1) / odd)));
  }
  return best;
}

template <class Pipeline, class... Arguments>
Tuning tuning(const std::string& name, ConvolutionData& data, Arguments... arguments) {
  return [=, &data] {
    return Peer{name, [made = std::make_shared<Pipeline>(data, arguments...)] { made->run(); }};
  };
}

template <class T>
std::vector<Tuning> tunings_of(ConvolutionData& data) {
  const ConvolutionProblem& problem = data.problem;
  const std::int64_t kernel = std::max(problem.b.rows, problem.b.columns);
  std::vector<Tuning> tunings;
  if (problem.full().rows == 1) {
    for (std::int64_t tile = 256; tile <= std::clamp<std::int64_t>(32 * kernel, 4096, 1 << 18); tile *= 2) {
      if (tile >= 2 * kernel)
        tunings.push_back(tuning<Tiled<T>>(fmt::format("FFTW tiles {}", tile), data, Shape{1, tile}));
    }
    return tunings;
  }
  for (const std::int64_t side : {32, 64, 96, 128, 192, 256, 320, 384, 512, 640, 768, 1024}) {
    if (side < 2 * kernel || side > std::max<std::int64_t>(20 * kernel, 128)) continue;
    tunings.push_back(tuning<Tiled<T>>(fmt::format("FFTW tiles {}^2", side), data, Shape{side, side}));
  }
  if (kernel > 100) {
    const Shape padded{fast_length(problem.full().rows), fast_length(problem.full().columns)};
    for (const int block : {8, 16}) {
      tunings.push_back(tuning<Whole<T>>(fmt::format("FFTW whole, {} columns", block), data, padded, block));
    }
  }
  return tunings;
}

}  // namespace

std::vector<Tuning> fftw_convolutions(ConvolutionData& data) {
  return data.problem.type == Type::float32 ? tunings_of<float>(data) : tunings_of<double>(data);
}

Work fftw_yardstick() {
  constexpr int length = 1024;
  const auto memory = std::make_shared<Spectrum<double>>(2 * length);
  const auto plan =
      measured<double>(fftw_plan_dft_1d, length, memory->cells(), memory->cells(length), FFTW_FORWARD);
  // Zeros stay finite if the plan overwrites its input, and take as long as other values.
  std::fill_n(memory->at(), length, 0.0);
  return [memory, plan] { fftw_execute(plan.get()); };
}

}  // namespace papilio::bench
