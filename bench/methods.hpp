// The cost model's choice of a method of convolution, against each method forced.
#pragma once

#include <cstdint>

#include "papilio/device.hpp"
#include "table.hpp"

namespace papilio::bench {

struct MethodSweep {
  Device device;
  Stream stream = nullptr;
  Clock clock;
  /// Which of a timing's figures counts.
  double Timing::* figure;
  /// Of the large image, whose cells the large line has too, and of the large volume.
  std::int64_t side;
  std::int64_t cube_side = 0;
  /// Direct sums of more real terms are not forced.
  double most_terms = 0;
};

/// A row for each size, whose peer is the better forced method.
void sweep_methods(const Options& options, Table& table, const MethodSweep& sweep);

}  // namespace papilio::bench
