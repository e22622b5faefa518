// The constants of all cost models, in one table for each kind of machine. bench/rates.cpp fits them to
// measured times. A rate changes which recipe is chosen, and so the last bits of an inexact result, but never
// an exact one.
#pragma once

namespace papilio {

/// For exact convolution, in nanoseconds on one core or on one multiprocessor.
struct ExactRates {
  /// For a cell of a tile: reading it and taking its statistics.
  double stats;
  /// For a cell, there and back: a level of the transform in doubles, a level modulo one prime, and the rest
  /// of the work for that prime.
  double fourier_level;
  double prime_level;
  double prime_rest;
  /// For each trip of 8 bytes through memory.
  double trip;
  /// For a cell of the result: rounding and writing it, and each pair of its primes in Garner's algorithm.
  double rounding;
  double prime_pair;
  /// For direct sums of a tile: listing a cell; and a term in a chain that never rounds, in any chain, and in
  /// double-double.
  double listing;
  double exact_chain_term;
  double chain_term;
  double double_double_term;
  /// For a cell that is summed by itself: its start, a row of the filter, and a term at each precision.
  double cell;
  double cell_row;
  double cell_chain_term;
  double cell_double_double_term;
  double cell_kulisch_term;
  /// For each tile, and for each run.
  double tile;
  double run;
};

/// For the tiles that repair pending cells, in units of one level of butterflies on one cell.
struct RepairRates {
  /// For a cell, beside its levels; and for each doubling of a plane beyond the cache.
  double cell;
  double far_cell;
  double tile;
  /// How many terms of a cell that is summed by itself take as long as a round does for one cell of a tile.
  double round_terms;
};

struct CpuRates {
  /// Nanoseconds on one core.
  struct DirectSums {
    /// A term on a packet of up to 32 bytes, and on one of 64, whose loads cross lines of the cache.
    double packet_term;
    double wide_packet_term;
    /// Copying a byte of a cell into or out of a tile, and starting a row of that.
    double copied_byte;
    double copied_row;
    /// Preparing a tap, and a piece of the filter, for a tile.
    double tap;
    double piece;
    /// How many times slower copies are that take one cell from each line of the cache.
    double strided_factor;
  } direct;

  /// Nanoseconds on one core.
  struct OverlapSave {
    /// For a packet of 64 bytes of complex points, there and back: a step of each radix; the last step, with
    /// its transposes; and the product with the spectrum, reading and writing.
    double radix_2;
    double radix_3;
    double radix_4;
    double radix_5;
    double radix_8;
    double leaf;
    double product;
    /// What those are multiplied by on narrower packets, of which a processor issues more in a cycle.
    double narrow_factor;
    /// For 128 bytes of a step whose block has outgrown L1, L2, and a core's share of L3.
    double beyond_l1;
    double beyond_l2;
    double beyond_l3;
    /// For 128 bytes of a tile that fills L2, which it shares with the spectrum and the arrays. It grows to
    /// this from a quarter of L2. Smaller tiles read more margin, and prefetching the spectrum only moves the
    /// wait.
    double crowded_l2;
    /// For a byte of the result with one of the signal, for a row of a tile, for a tile, and for an exact
    /// one.
    double array_byte;
    double row;
    double tile;
    double exact_tile;
    /// How many times slower tiles are whose rows take one cell from each line of the cache.
    double strided_factor;
  } overlap_save;

  /// Nanoseconds on one core.
  struct Guard {
    /// Clearing cells by their terms: a run of taps, and a term on a packet.
    double run;
    double packet_term;
    /// Finding the zeros among 64 cells of the signal.
    double marked_word;
    /// Starting the direct sums of a box.
    double box;
    /// How many times as long a tile takes in float64 as in float32, and exactly as in float64.
    double doubles_factor;
    double exact_factor;
  } guard;

  /// Nanoseconds on one core, beside the two convolutions: for a byte of a cell, and for a row.
  struct Interpolation {
    double byte;
    double row;
  } interpolation;

  /// Cycles.
  struct Fft {
    /// For a packet of points: loading and storing it, and a shuffle.
    double access;
    double shuffle;
    /// The share that a step's arithmetic grows by, for each point that its registers cannot hold.
    double spill;
    /// How many times slower the arithmetic of a radix above 16 is, whose butterfly is a loop.
    double looped_radix_factor;
    /// For a point that is copied by itself.
    double gather;
    /// For a byte on a trip beyond L1, and beyond L2.
    double beyond_l1;
    double beyond_l2;
    /// For a call of a routine.
    double call;
  } fft;

  ExactRates exact;
};

struct GpuRates {
  /// Nanoseconds for a launch.
  double launch;

  /// Nanoseconds on one multiprocessor.
  struct DirectSums {
    /// Where a thread sums a cell by itself: for a row of the filter, a term, and an exact term.
    double thread_row;
    double thread_term;
    double exact_thread_term;
    /// In a stencil, for a byte of a cell: reading and writing it, a term, and a load from shared memory.
    double stencil_byte;
    double stencil_term;
    double stencil_load;
    /// How many times slower rows are that take one cell from each sector.
    double strided_factor;
  } direct;

  /// Nanoseconds on one multiprocessor for 8 bytes of a tile.
  struct OverlapSave {
    /// A step there and back, and a read and a write of global memory.
    double step;
    double trip;
    /// What a trip takes more in a block that fills its multiprocessor, and so waits for its own loads.
    double lone_block;
    /// How many times slower several passes are, which have little arithmetic to hide their trips behind.
    double passes_factor;
    /// How many times slower tiles are whose rows take one cell from each sector.
    double strided_factor;
  } overlap_save;

  /// Where the guard's ways to a pending cell take equally long.
  struct Guard {
    /// The stencil and tiles in float64: with a filter of this many taps on several axes.
    double doubles_taps;
    /// The stencil and the repair: with a filter of this many taps.
    double stencil_taps;
    /// A review's own sums and the stencil: for this many cells of a chunk.
    double stencil_cells;
    /// A review's own sums and the repair: for this many terms to each cell of a chunk.
    double repair_terms;
    /// A review's own sums and tiles in float64: for this many terms to each cell of a tile.
    double doubles_terms;
    /// A thread's attempts to clear cells and the stencil: for this many runs, and this many more to a tap.
    double launch_runs;
    double tap_runs;
  } guard;

  /// Trips through global memory.
  struct Fft {
    /// What a trip takes more with rows of half a cache line, with rows of one sector, and in a block that
    /// fills its multiprocessor.
    double half_line;
    double sector;
    double lone_block;
    /// For a step, and for each of its operations on a point.
    double step;
    double operation;
  } fft;

  ExactRates exact;
};

/// For AVX2, AVX-512 and NEON. They were fitted with AVX-512.
inline constexpr CpuRates vector_cpu_rates{.direct = {.packet_term = 0.3,
                                                      .wide_packet_term = 0.62,
                                                      .copied_byte = 0.1,
                                                      .copied_row = 15,
                                                      .tap = 4,
                                                      .piece = 250,
                                                      .strided_factor = 8},
                                           .overlap_save = {.radix_2 = 4.2,
                                                            .radix_3 = 6.0,
                                                            .radix_4 = 5.0,
                                                            .radix_5 = 7.5,
                                                            .radix_8 = 7.0,
                                                            .leaf = 10,
                                                            .product = 12,
                                                            .narrow_factor = 0.55,
                                                            .beyond_l1 = 1.0,
                                                            .beyond_l2 = 3.5,
                                                            .beyond_l3 = 8,
                                                            .crowded_l2 = 20,
                                                            .array_byte = 0.08,
                                                            .row = 30,
                                                            .tile = 400,
                                                            .exact_tile = 3000,
                                                            .strided_factor = 4},
                                           .guard = {.run = 20,
                                                     .packet_term = 0.4,
                                                     .marked_word = 12,
                                                     .box = 1000,
                                                     .doubles_factor = 2.2,
                                                     .exact_factor = 6},
                                           .interpolation = {.byte = 0.1, .row = 50},
                                           .fft = {.access = 1.6,
                                                   .shuffle = 0.6,
                                                   .spill = 0.06,
                                                   .looped_radix_factor = 1.3,
                                                   .gather = 2.5,
                                                   .beyond_l1 = 0.03,
                                                   .beyond_l2 = 0.2,
                                                   .call = 25},
                                           .exact = {.stats = 1.2,
                                                     .fourier_level = 0.19,
                                                     .prime_level = 0.32,
                                                     .prime_rest = 1.2,
                                                     .trip = 1.0,
                                                     .rounding = 1.8,
                                                     .prime_pair = 0.22,
                                                     .listing = 0,
                                                     .exact_chain_term = 0.07,
                                                     .chain_term = 0.10,
                                                     .double_double_term = 0.32,
                                                     .cell = 120,
                                                     .cell_row = 6,
                                                     .cell_chain_term = 0.22,
                                                     .cell_double_double_term = 0.45,
                                                     .cell_kulisch_term = 11,
                                                     .tile = 2000,
                                                     .run = 8000}};

/// For x86's baseline, which has no fused multiply-add.
inline constexpr CpuRates baseline_cpu_rates{.direct = vector_cpu_rates.direct,
                                             .overlap_save = vector_cpu_rates.overlap_save,
                                             .guard = vector_cpu_rates.guard,
                                             .interpolation = vector_cpu_rates.interpolation,
                                             .fft = vector_cpu_rates.fft,
                                             .exact = {.stats = 3,
                                                       .fourier_level = 0.45,
                                                       .prime_level = 1.9,
                                                       .prime_rest = 6,
                                                       .trip = 0.5,
                                                       .rounding = 14,
                                                       .prime_pair = 1.5,
                                                       .listing = 0,
                                                       .exact_chain_term = 0.22,
                                                       .chain_term = 0.45,
                                                       .double_double_term = 2.4,
                                                       .cell = 150,
                                                       .cell_row = 6,
                                                       .cell_chain_term = 0.6,
                                                       .cell_double_double_term = 2.6,
                                                       .cell_kulisch_term = 11,
                                                       .tile = 2000,
                                                       .run = 8000}};

/// For GPUs whose doubles are about half as fast as floats. They were fitted on an H100.
inline constexpr GpuRates fast_double_gpu_rates{
    .launch = 3000,
    .direct = {.thread_row = 1.1,
               .thread_term = 0.5,
               .exact_thread_term = 2,
               .stencil_byte = 0.095,
               .stencil_term = 0.0011,
               .stencil_load = 0.003,
               .strided_factor = 8},
    .overlap_save =
        {.step = 0.12, .trip = 0.50, .lone_block = 0.25, .passes_factor = 1.2, .strided_factor = 6},
    .guard = {.doubles_taps = 4096,
              .stencil_taps = 1 << 20,
              .stencil_cells = 16,
              .repair_terms = 512,
              .doubles_terms = 0.01,
              .launch_runs = 16,
              .tap_runs = 0.012},
    .fft = {.half_line = 0.1, .sector = 0.25, .lone_block = 0.2, .step = 0.04, .operation = 0.002},
    .exact = {.stats = 0.3,
              .fourier_level = 0.035,
              .prime_level = 0.085,
              .prime_rest = 1.4,
              .trip = 0.6,
              .rounding = 1.4,
              .prime_pair = 0.1,
              .listing = 0.6,
              .exact_chain_term = 0.125,
              .chain_term = 0.125,
              .double_double_term = 0.16,
              .cell = 250,
              .cell_row = 0,
              .cell_chain_term = 0.25,
              .cell_double_double_term = 0.35,
              .cell_kulisch_term = 4,
              .tile = 0,
              .run = 60000}};

/// For the same GPUs under SYCL, where shapes are data and a step costs more. They were fitted on an H200.
inline constexpr GpuRates sycl_gpu_rates{
    .launch = 6000,
    .direct = {.thread_row = 1.0,
               .thread_term = 0.69,
               .exact_thread_term = 2.6,
               .stencil_byte = 0.12,
               .stencil_term = 0.0017,
               .stencil_load = 0.0034,
               .strided_factor = 3.7},
    .overlap_save =
        {.step = 0.29, .trip = 0.38, .lone_block = 0.15, .passes_factor = 1.3, .strided_factor = 6},
    .guard = fast_double_gpu_rates.guard,
    .fft = {.half_line = 0.2, .sector = 0.27, .lone_block = 0.26, .step = 0.25, .operation = 0.0023},
    .exact = {.stats = 0.2,
              .fourier_level = 0.025,
              .prime_level = 0.074,
              .prime_rest = 1.4,
              .trip = 0.39,
              .rounding = 1.5,
              .prime_pair = 0.081,
              .listing = 1.15,
              .exact_chain_term = 0.19,
              .chain_term = 0.18,
              .double_double_term = 0.135,
              .cell = 490,
              .cell_row = 0,
              .cell_chain_term = 0.54,
              .cell_double_double_term = 1.1,
              .cell_kulisch_term = 4,
              .tile = 0,
              .run = 126000}};

/// For GPUs with few units for doubles, and for SYCL's CPU device.
inline constexpr GpuRates slow_double_gpu_rates{.launch = fast_double_gpu_rates.launch,
                                                .direct = fast_double_gpu_rates.direct,
                                                .overlap_save = fast_double_gpu_rates.overlap_save,
                                                .guard = fast_double_gpu_rates.guard,
                                                .fft = fast_double_gpu_rates.fft,
                                                .exact = {.stats = 3,
                                                          .fourier_level = 0.6,
                                                          .prime_level = 0.05,
                                                          .prime_rest = 0.9,
                                                          .trip = 0.6,
                                                          .rounding = 20,
                                                          .prime_pair = 0.2,
                                                          .listing = 0.6,
                                                          .exact_chain_term = 0.4,
                                                          .chain_term = 1.0,
                                                          .double_double_term = 3.6,
                                                          .cell = 600,
                                                          .cell_row = 0,
                                                          .cell_chain_term = 1.2,
                                                          .cell_double_double_term = 4,
                                                          .cell_kulisch_term = 3,
                                                          .tile = 0,
                                                          .run = 60000}};

/// For sliding sums: nanoseconds on one core with vectors of 64 bytes.
struct CpuSlidingRates {
  /// For a vector: a term that shares its load with others, one that does not, and a box.
  double term;
  double lone_term;
  double box;
  /// Reading or writing a vector; and a cell, where those of a line are transposed, or lie apart.
  double move;
  double transposed_cell;
  double strided_cell;
  /// Starting a row, a tile and a run, and preparing a tap.
  double row;
  double tile;
  double run;
  double tap;
};
inline constexpr CpuSlidingRates cpu_sliding_rates{.term = 0.16,
                                                   .lone_term = 0.3,
                                                   .box = 3,
                                                   .move = 1,
                                                   .transposed_cell = 0.3,
                                                   .strided_cell = 0.6,
                                                   .row = 10,
                                                   .tile = 150,
                                                   .run = 100,
                                                   .tap = 15};

/// For sliding sums and Toeplitz products: nanoseconds on one multiprocessor.
struct GpuSlidingRates {
  /// For a cell: a byte that is read or written, a term for each of its bytes, and all the rest.
  double byte;
  double term;
  double cell;
  /// What a block waits for the cells of a plane.
  double wait;
  /// A product of matrices.
  double matrices;
};
inline constexpr GpuSlidingRates gpu_sliding_rates{
    .byte = 0.04, .term = 0.0014, .cell = 0.1, .wait = 1000, .matrices = 1};

/// For sums in the spectrum: nanoseconds on one core or one multiprocessor.
struct SpectralSumRates {
  /// A byte of a spectrum that the products read or write, and a term on a byte. On a CPU that is times the
  /// bytes of a vector.
  double byte;
  double term;
};
inline constexpr SpectralSumRates cpu_spectral_sum_rates{.byte = 0.05, .term = 0.6};
inline constexpr SpectralSumRates gpu_spectral_sum_rates{.byte = 0.04, .term = 0.005};

/// For threads that walk with a window in registers: nanoseconds on one multiprocessor.
struct GpuWalkRates {
  /// For a thread: starting a walk, a step, a load, a term in float32 and in float64, and adding up a sum.
  double walk;
  double step;
  double load;
  double term;
  double double_term;
  double reduction;
  /// The latency of a step.
  double wait;
  /// How many walks a multiprocessor should have, so that all end at about the same time.
  double busy_threads;
};
inline constexpr GpuWalkRates gpu_walk_rates{.walk = 0.7,
                                             .step = 0.07,
                                             .load = 0.025,
                                             .term = 0.005,
                                             .double_term = 0.012,
                                             .reduction = 0.15,
                                             .wait = 150,
                                             .busy_threads = 4096};

/// For every machine.
inline constexpr RepairRates repair_rates{.cell = 12, .far_cell = 4, .tile = 20000, .round_terms = 4};

/// Rough nanoseconds on one core. They choose no recipe: only how many threads a loop is worth, and how often
/// it reports its progress.
namespace task_time {

/// An FFT: a point of a line, and a step on one packet.
inline constexpr double fft_point = 2;
inline constexpr double fft_packet_step = 2.5;
inline constexpr double fft_slot = 4;
inline constexpr double fft_mirrored_point = 0.5;
/// A step of an NTT on 8 bytes, and on a wide element; a step of a convolution's tile on one byte.
inline constexpr double ntt_step = 0.6;
inline constexpr double wide_ntt_step = 8;
inline constexpr double tile_step = 0.03;
/// A product of residues of one word, and of four.
inline constexpr double word_product = 2;
inline constexpr double wide_product = 50;
/// The part of that which it takes in a packet.
inline constexpr double packed_share = 0.15;
/// A term of a direct sum in packets, and in a Kulisch accumulator.
inline constexpr double packet_term = 0.05;
inline constexpr double kulisch_term = 10;
/// A cell of sliding sums, and each of its terms; and a cell in a step of template matching.
inline constexpr double sliding_cell = 0.15;
inline constexpr double sliding_term = 0.012;
inline constexpr double matched_cell = 1;
/// A cell of an exact tile: reading it, and all the rest.
inline constexpr double exact_reading = 1;
inline constexpr double exact_cell = 10;
/// Reviewing a cell of a tile, and splitting or dividing one for an interpolation.
inline constexpr double reviewed_cell = 0.2;
inline constexpr double interpolated_cell = 0.4;
/// Writing a point of a repaired tile.
inline constexpr double repaired_point = 10;
/// Clipping: the start of a row, a cell in a packet, and a cell by itself.
inline constexpr double clipped_row = 30;
inline constexpr double clipped_packet_cell = 0.4;
inline constexpr double clipped_cell = 8;

}  // namespace task_time

/// Nanoseconds of the parts of a product of polynomials.
struct ProductRates {
  /// One level of a transform, on a point of 4, 8 and 32 bytes.
  double level[3];
  /// Reducing an input, and joining a prime's digit into a coefficient.
  double digit;
  /// A term of schoolbook sums: in packets, for each pair of limbs; and by itself, of one word and of four.
  double limb_term;
  double term[2];
  /// A term that waits for the one before, as each of a GPU's thread does.
  double serial_term;
  /// Starting a transform on a CPU, or a launch on a GPU.
  double start;
};
/// On Zen 5 with AVX-512, and on an H200.
inline constexpr ProductRates cpu_product_rates{.level = {0.045, 0.075, 1.3},
                                                .digit = 0.15,
                                                .limb_term = 0.04,
                                                .term = {3, 60},
                                                .serial_term = 0,
                                                .start = 50};
inline constexpr ProductRates gpu_product_rates{.level = {0.0003, 0.0006, 0.01},
                                                .digit = 0.005,
                                                .limb_term = 0,
                                                .term = {0.006, 0.06},
                                                .serial_term = 150,
                                                .start = 3000};

/// The time of a point of a convolution through the distributed transform, over that of a point of a local
/// one with halos. Every rank must choose alike, so these are for every machine.
struct MpiRates {
  double point;
  double exact_point;
  /// For a guarded result, for which the distributed transform also searches its inputs, and redoes its rim.
  double guarded_point;
  /// For interpolation, which the distributed transform does with two exact convolutions. Halos lose to that
  /// only under a memory limit that leaves them thin blocks.
  double interpolated_point;
};
inline constexpr MpiRates mpi_rates{
    .point = 1.3, .exact_point = 2.5, .guarded_point = 1.5, .interpolated_point = 256};

}  // namespace papilio
