// Convolution pipelines on FFTW's real transforms.
#include "fftw_peer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <complex>
#include <memory>

#include "common.hpp"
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

/// A real transform of this shape. FFTW leaves out axes of one cell.
template <class T, class Planner, class From, class To>
typename Fftw<T>::Plan plan_shape(Planner planner, Shape shape, From* from, To* to) {
  const std::array lengths{static_cast<int>(shape.planes), static_cast<int>(shape.rows),
                           static_cast<int>(shape.columns)};
  return measured<T>(planner, 3, lengths.data(), from, to);
}

/// Overlap-save, each tile by FFTW's own real transform of all its axes.
template <class T>
class Tiled {
 public:
  Tiled(ConvolutionData& data, Shape tile)
      : data_(&data),
        tile_(tile),
        bins_(tile.planes * tile.rows * ((tile.columns / 2) + 1)),
        cells_(Device(), {tile.size()}),
        spectrum_(bins_),
        kernel_(bins_),
        forward_(plan_shape<T>(Fftw<T>::plan_from_real, tile, cells_.data(), spectrum_.cells())),
        inverse_(plan_shape<T>(Fftw<T>::plan_to_real, tile, spectrum_.cells(), cells_.data())) {}

  void run() {
    const ConvolutionProblem& problem = data_->problem;
    gather(static_cast<const T*>(data_->b.data()), problem.b, {0, 0, 0});
    for (std::int64_t row = 0; row < problem.b.planes * problem.b.rows; ++row) {
      std::for_each_n(line(row / problem.b.rows, row % problem.b.rows), problem.b.columns,
                      [scale = T{1} / tile_.size()](T& cell) { cell *= scale; });
    }
    Fftw<T>::execute_real(forward_.get(), cells_.data(), kernel_.cells());

    const Shape full = problem.full();
    const Shape halo{problem.b.planes - 1, problem.b.rows - 1, problem.b.columns - 1};
    const Shape step{tile_.planes - halo.planes, tile_.rows - halo.rows, tile_.columns - halo.columns};
    T* out = static_cast<T*>(data_->out.data());
    for (std::int64_t front = 0; front < full.planes; front += step.planes) {
      for (std::int64_t top = 0; top < full.rows; top += step.rows) {
        for (std::int64_t left = 0; left < full.columns; left += step.columns) {
          gather(static_cast<const T*>(data_->a.data()), problem.a,
                 {front - halo.planes, top - halo.rows, left - halo.columns});
          Fftw<T>::execute(forward_.get());
          multiply(spectrum_.parts(), kernel_.parts(), bins_);
          Fftw<T>::execute(inverse_.get());
          for (std::int64_t plane = 0; plane < std::min(step.planes, full.planes - front); ++plane) {
            for (std::int64_t row = 0; row < std::min(step.rows, full.rows - top); ++row) {
              std::copy_n(line(halo.planes + plane, halo.rows + row) + halo.columns,
                          std::min(step.columns, full.columns - left),
                          out + ((((front + plane) * full.rows) + top + row) * full.columns) + left);
            }
          }
        }
      }
    }
  }

 private:
  T* line(std::int64_t plane, std::int64_t row) {
    return cells_.data() + (((plane * tile_.rows) + row) * tile_.columns);
  }

  void gather(const T* source, Shape shape, Shape corner) {
    const auto [front, top, left] = corner;
    const std::int64_t first = std::clamp<std::int64_t>(-left, 0, tile_.columns);
    const std::int64_t end = std::clamp(shape.columns - left, first, tile_.columns);
    T* to = cells_.data();
    for (std::int64_t plane = front; plane < front + tile_.planes; ++plane) {
      for (std::int64_t row = top; row < top + tile_.rows; ++row, to += tile_.columns) {
        const bool inside = plane >= 0 && plane < shape.planes && row >= 0 && row < shape.rows;
        std::fill(to, to + first, T{0});
        if (inside)
          std::copy_n(source + (((plane * shape.rows) + row) * shape.columns) + left + first, end - first,
                      to + first);
        std::fill(to + (inside ? end : first), to + tile_.columns, T{0});
      }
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

/// An image as a volume whose planes have one row each.
Shape as_volume(const ConvolutionProblem& problem, Shape shape) {
  return problem.rank() == 2 ? Shape{shape.rows, 1, shape.columns} : shape;
}

/// One whole transform. Each plane's spectrum is a row of a matrix, and rows of zeros are skipped. A block of
/// its columns goes forward, through the product and back while it is in cache.
template <class T>
class Whole {
 public:
  Whole(ConvolutionData& data, int block)
      : data_(&data),
        a_(as_volume(data.problem, data.problem.a)),
        b_(as_volume(data.problem, data.problem.b)),
        full_(as_volume(data.problem, data.problem.full())),
        padded_{fast_length(full_.planes), fast_length(full_.rows), fast_length(full_.columns)},
        block_(block),
        bins_(padded_.rows * ((padded_.columns / 2) + 1)),
        // Odd multiples of a cache line or more, so that a column does not fall into one cache set.
        pitch_((((bins_ + block - 1) / block) | 1) * block),
        column_pitch_(((padded_.planes / 8) + 1) * 8),
        plane_(Device(), {padded_.rows, padded_.columns}),
        a_rows_(full_.planes * pitch_),
        b_rows_(b_.planes * pitch_),
        columns_(block * column_pitch_),
        a_columns_(block * column_pitch_),
        b_columns_(block * column_pitch_),
        plane_forward_(plan_shape<T>(Fftw<T>::plan_from_real, {1, padded_.rows, padded_.columns},
                                     plane_.data(), a_rows_.cells())),
        plane_inverse_(plan_shape<T>(Fftw<T>::plan_to_real, {1, padded_.rows, padded_.columns},
                                     a_rows_.cells(), plane_.data())),
        a_forward_(plan_columns(columns_, a_columns_, FFTW_FORWARD)),
        b_forward_(plan_columns(columns_, b_columns_, FFTW_FORWARD)),
        column_inverse_(plan_columns(a_columns_, columns_, FFTW_BACKWARD)) {
    // The last block reads past the bins of a row.
    std::fill_n(a_rows_.at(), full_.planes * pitch_, T{0});
    std::fill_n(b_rows_.at(), b_.planes * pitch_, T{0});
    std::fill_n(a_columns_.at(), block * column_pitch_, T{0});
    std::fill_n(b_columns_.at(), block * column_pitch_, T{0});
  }

  void run() {
    transform_planes(static_cast<const T*>(data_->a.data()), a_, 1, a_rows_);
    transform_planes(static_cast<const T*>(data_->b.data()), b_, T{1} / padded_.size(), b_rows_);
    for (std::int64_t left = 0; left < bins_; left += block_) {
      gather_columns(a_rows_.at(left), a_.planes);
      Fftw<T>::execute(a_forward_.get());
      gather_columns(b_rows_.at(left), b_.planes);
      Fftw<T>::execute(b_forward_.get());
      multiply(a_columns_.parts(), b_columns_.parts(), block_ * column_pitch_);
      Fftw<T>::execute(column_inverse_.get());
      for (std::int64_t row = 0; row < full_.planes; ++row) {
        std::complex<T>* to = a_rows_.at((row * pitch_) + left);
        if (row + rows_ahead < full_.planes) prefetch(to + (rows_ahead * pitch_));
        for (int column = 0; column < block_; ++column)
          to[column] = *columns_.at((column * column_pitch_) + row);
      }
    }
    T* out = static_cast<T*>(data_->out.data());
    for (std::int64_t plane = 0; plane < full_.planes; ++plane) {
      Fftw<T>::execute_real_inverse(plane_inverse_.get(), a_rows_.cells(plane * pitch_), plane_.data());
      for (std::int64_t row = 0; row < full_.rows; ++row)
        out = std::copy_n(plane_.data() + (row * padded_.columns), full_.columns, out);
    }
  }

 private:
  static constexpr int rows_ahead = 16;

  void prefetch(const std::complex<T>* cells) const {
    for (int column = 0; column < block_; column += 64 / sizeof(*cells)) __builtin_prefetch(cells + column);
  }

  typename Fftw<T>::Plan plan_columns(Spectrum<T>& from, Spectrum<T>& to, int sign) {
    const int length = static_cast<int>(padded_.planes);
    return measured<T>(Fftw<T>::plan_many, 1, &length, block_, from.cells(), nullptr, 1, column_pitch_,
                       to.cells(), nullptr, 1, column_pitch_, sign);
  }

  void transform_planes(const T* source, Shape shape, T scale, Spectrum<T>& rows) {
    for (std::int64_t plane = 0; plane < shape.planes; ++plane) {
      T* line = plane_.data();
      for (std::int64_t row = 0; row < shape.rows; ++row, source += shape.columns, line += padded_.columns) {
        T* end = std::transform(source, source + shape.columns, line, [=](T cell) { return cell * scale; });
        std::fill(end, line + padded_.columns, T{0});
      }
      std::fill(line, plane_.data() + plane_.layout().size(), T{0});
      Fftw<T>::execute_real(plane_forward_.get(), plane_.data(), rows.cells(plane * pitch_));
    }
  }

  void gather_columns(const std::complex<T>* from, std::int64_t rows) {
    for (std::int64_t row = 0; row < rows; ++row, from += pitch_) {
      if (row + rows_ahead < rows) prefetch(from + (rows_ahead * pitch_));
      for (int column = 0; column < block_; ++column)
        *columns_.at((column * column_pitch_) + row) = from[column];
    }
    for (int column = 0; column < block_; ++column) {
      std::fill_n(columns_.at((column * column_pitch_) + rows), padded_.planes - rows, T{0});
    }
  }

  ConvolutionData* data_;
  Shape a_;
  Shape b_;
  Shape full_;
  Shape padded_;
  int block_;
  std::int64_t bins_;
  std::int64_t pitch_;
  std::int64_t column_pitch_;
  Buffer<T> plane_;
  Spectrum<T> a_rows_;
  Spectrum<T> b_rows_;
  Spectrum<T> columns_;
  Spectrum<T> a_columns_;
  Spectrum<T> b_columns_;
  typename Fftw<T>::Plan plane_forward_;
  typename Fftw<T>::Plan plane_inverse_;
  typename Fftw<T>::Plan a_forward_;
  typename Fftw<T>::Plan b_forward_;
  typename Fftw<T>::Plan column_inverse_;
};

template <class Pipeline, class... Arguments>
Tuning tuning(const std::string& name, ConvolutionData& data, Arguments... arguments) {
  return [=, &data] {
    return Peer{name, [made = std::make_shared<Pipeline>(data, arguments...)] { made->run(); }};
  };
}

template <class T>
std::vector<Tuning> tunings_of(ConvolutionData& data) {
  const ConvolutionProblem& problem = data.problem;
  const std::int64_t kernel = problem.b.columns;
  std::vector<Tuning> tunings;
  if (problem.rank() == 1) {
    for (std::int64_t tile = 256; tile <= std::clamp<std::int64_t>(32 * kernel, 4096, 1 << 18); tile *= 2) {
      if (tile >= 2 * kernel)
        tunings.push_back(tuning<Tiled<T>>(fmt::format("FFTW tiles {}", tile), data, Shape{1, 1, tile}));
    }
    return tunings;
  }
  const bool volume = problem.rank() == 3;
  const std::vector<std::int64_t> sides =
      volume ? std::vector<std::int64_t>{16, 24, 32, 40, 48, 64, 80, 96, 128}
             : std::vector<std::int64_t>{32, 64, 96, 128, 192, 256, 320, 384, 512, 640, 768, 1024};
  for (const std::int64_t side : sides) {
    if (side < 2 * kernel || side > std::max<std::int64_t>(20 * kernel, 128)) continue;
    tunings.push_back(tuning<Tiled<T>>(fmt::format("FFTW tiles {}^{}", side, problem.rank()), data,
                                       Shape{volume ? side : 1, side, side}));
  }
  if (volume || kernel > 100) {
    for (const int block : {8, 16}) {
      tunings.push_back(tuning<Whole<T>>(fmt::format("FFTW whole, {} columns", block), data, block));
    }
  }
  return tunings;
}

}  // namespace

std::vector<Tuning> fftw_convolutions(ConvolutionData& data) {
  return data.problem.type == Type::float32 ? tunings_of<float>(data) : tunings_of<double>(data);
}

}  // namespace papilio::bench
