// The C++ example of the manual's page on MPI.
#include <algorithm>
#include <complex>

#include "papilio/mpi.hpp"

namespace {

bool transforms_ones(int rank, int ranks) {
  papilio::Buffer<std::complex<double>> my_cells(papilio::Device(),
                                                 papilio::mpi::share_of({1024, 1024}, rank, ranks).shape);
  std::fill_n(my_cells.data(), my_cells.layout().size(), 1);

  namespace pp =
      papilio;  // #include <papilio/mpi.hpp>; find_package(papilio COMPONENTS mpi), and link papilio::mpi

  const pp::Extents shape{1024, 1024};
  const pp::mpi::Input x{pp::Type::complex128, shape, pp::mpi::share_of(shape, rank, ranks)};
  const pp::mpi::FftPlan plan({MPI_COMM_WORLD, pp::Device::cpu({.threads = 4})}, x);
  pp::Buffer<std::complex<double>> y(pp::Device(), plan.result_box().shape);
  const pp::mpi::Report report = plan.forward(my_cells, y);

  return report.workspace_bytes > 0 && std::abs(y.data()[0] - (rank == 0 ? 1024.0 * 1024 : 0)) < 1e-6;
}

}  // namespace

int main(int count, char** arguments) {
  int threading = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool is_right = transforms_ones(rank, ranks);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
