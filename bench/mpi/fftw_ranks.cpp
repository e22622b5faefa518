// Plans FFTW-MPI by measurement, and keeps its wisdom from run to run.
#include "fftw_ranks.hpp"

#include <fftw3-mpi.h>

#include <algorithm>
#include <vector>

#include "common.hpp"

namespace papilio::bench {
namespace {

using FftwPlan = std::shared_ptr<fftw_plan_s>;
using Spectrum = std::shared_ptr<Buffer<std::complex<double>>>;

FftwPlan measured(MPI_Comm communicator, const std::function<fftw_plan()>& make) {
  const char* const wisdom = PAPILIO_WISDOM_DIR "/fftw-mpi.wisdom";
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  if (rank == 0) fftw_import_wisdom_from_filename(wisdom);
  fftw_mpi_broadcast_wisdom(communicator);
  FftwPlan plan(make(), fftw_destroy_plan);
  fftw_mpi_gather_wisdom(communicator);
  if (rank == 0) fftw_export_wisdom_to_filename(wisdom);
  return plan;
}

Spectrum spectrum_of(std::ptrdiff_t cells) {
  return std::make_shared<Spectrum::element_type>(Device(), Extents{cells});
}
fftw_complex* terms(const Spectrum& spectrum) { return reinterpret_cast<fftw_complex*>(spectrum->data()); }
double* reals(const Spectrum& spectrum) { return reinterpret_cast<double*>(spectrum->data()); }

/// The rows from `first` on, as far as the shape has them.
mpi::Box rows_of(const Extents& shape, std::int64_t first, std::int64_t count) {
  mpi::Box box = mpi::share_of(shape, 0, 1);
  box.begin[0] = std::min(first, shape[0]);
  box.shape[0] = std::min(count, shape[0] - box.begin[0]);
  return box;
}

}  // namespace

FftwRanks fftw_transform(MPI_Comm communicator, const Extents& shape, const Sampler& sample) {
  const std::vector<std::ptrdiff_t> lengths(shape.begin(), shape.end());
  const auto rank = static_cast<int>(lengths.size());
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t out_rows = 0;
  std::ptrdiff_t out_first = 0;
  const std::ptrdiff_t cells =
      rank == 1 ? fftw_mpi_local_size_1d(lengths[0], communicator, FFTW_FORWARD, FFTW_MEASURE, &rows, &first,
                                         &out_rows, &out_first)
                : fftw_mpi_local_size(rank, lengths.data(), communicator, &rows, &first);
  const mpi::Box box = rows_of(shape, first, rows);
  const mpi::Box out_box = rank == 1 ? rows_of(shape, out_first, out_rows) : box;
  const Spectrum in = spectrum_of(cells);
  const Spectrum out = spectrum_of(cells);
  const FftwPlan plan = measured(communicator, [&] {
    return fftw_mpi_plan_dft(rank, lengths.data(), terms(in), terms(out), communicator, FFTW_FORWARD,
                             FFTW_MEASURE);
  });
  copy(sample(0, box), View(in->data(), box.shape));
  return {[in, out, plan] { fftw_execute(plan.get()); }, out_box, View(out->data(), out_box.shape)};
}

FftwRanks fftw_convolution(MPI_Comm communicator, const Extents& shape, const Sampler& sample) {
  const Extents full{2 * shape[0] - 1, 2 * shape[1] - 1};
  const std::ptrdiff_t height = fast_length(full[0]);
  const std::ptrdiff_t width = fast_length(full[1]);
  const std::ptrdiff_t pitch = 2 * (width / 2 + 1);
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t columns = 0;
  std::ptrdiff_t first_column = 0;
  const std::ptrdiff_t cells = fftw_mpi_local_size_2d_transposed(height, pitch / 2, communicator, &rows,
                                                                 &first, &columns, &first_column);
  const std::array spectra{spectrum_of(cells), spectrum_of(cells)};
  const FftwPlan forward = measured(communicator, [&] {
    return fftw_mpi_plan_dft_r2c_2d(height, width, reals(spectra[0]), terms(spectra[0]), communicator,
                                    FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
  });
  const FftwPlan back = measured(communicator, [&] {
    return fftw_mpi_plan_dft_c2r_2d(height, width, terms(spectra[0]), reals(spectra[0]), communicator,
                                    FFTW_MEASURE | FFTW_MPI_TRANSPOSED_IN);
  });
  const mpi::Box box = rows_of(shape, first, rows);
  const auto inputs =
      std::make_shared<std::array<Buffer<void>, 2>>(std::array{sample(0, box), sample(1, box)});
  const Work run = [=] {
    for (const int input : {0, 1}) {
      const auto* const from = static_cast<const double*>((*inputs)[input].data());
      for (std::ptrdiff_t row = 0; row < rows; ++row) {
        double* const to = reals(spectra[input]) + row * pitch;
        std::fill(row < box.shape[0] ? std::copy_n(from + row * shape[1], shape[1], to) : to, to + pitch, 0);
      }
      fftw_mpi_execute_dft_r2c(forward.get(), reals(spectra[input]), terms(spectra[input]));
    }
    const double scale = 1 / static_cast<double>(height * width);
    double* const x = reals(spectra[0]);
    const double* const y = reals(spectra[1]);
    for (std::ptrdiff_t at = 0; at < 2 * columns * height; at += 2) {
      const double re = scale * (x[at] * y[at] - x[at + 1] * y[at + 1]);
      x[at + 1] = scale * (x[at] * y[at + 1] + x[at + 1] * y[at]);
      x[at] = re;
    }
    fftw_execute(back.get());
  };
  const mpi::Box out_box = rows_of(full, first, rows);
  return {run, out_box, View<double>(reals(spectra[0]), out_box.shape, {pitch, 1})};
}

}  // namespace papilio::bench
