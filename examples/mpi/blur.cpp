// Blurs an image that no rank holds whole. Run it with: mpirun -n 4 ./blur
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

#include "papilio/mpi.hpp"

namespace pp = papilio;

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int status = 0;
  try {
    // Each rank holds its share of the image, and the whole kernel.
    const pp::Extents shape{1000, 1000};
    const pp::mpi::Input a{pp::Type::uint8, shape, pp::mpi::share_of(shape, rank, ranks)};
    const pp::mpi::Input b{pp::Type::uint8, {3, 3}, {{0, 0}, {3, 3}}};
    pp::Buffer<std::uint8_t> image(pp::Device(), a.box.shape);
    std::fill_n(image.data(), image.layout().size(), 1);
    const std::vector<std::uint8_t> kernel(9, 1);

    const pp::mpi::ConvolutionPlan plan({MPI_COMM_WORLD, pp::Device::cpu({.threads = 1})}, a, b,
                                        {.mode = pp::Mode::same, .boundary = pp::Boundary::reflect});
    pp::Buffer<std::int64_t> result(pp::Device(), plan.result_box().shape);
    plan.run(image, pp::View<const std::uint8_t>(kernel.data(), b.shape), result);

    long long sum = std::accumulate(result.data(), result.data() + result.layout().size(), 0LL);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) std::printf("%sthe result sums to %lld\n", plan.describe().c_str(), sum);
  } catch (const pp::Error& error) {
    // Every rank gets the same error.
    if (rank == 0) std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}
