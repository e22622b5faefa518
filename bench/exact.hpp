// The cost of exact convolution on each kind of data, beside each method forced and the inexact result.
#pragma once

#include <string>

#include "methods.hpp"
#include "papilio/convolve.hpp"
#include "table.hpp"

namespace papilio::bench {

/// How an exact run went: "direct sums", "a float FFT" or "3 primes".
std::string way_of(const Report& report);

/// A row for each kind, on images of the sweep's side. Its peer is the better forced method that was run.
void sweep_kinds(const Options& options, Table& table, const MethodSweep& sweep);

}  // namespace papilio::bench
