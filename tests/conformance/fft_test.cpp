// Fourier transforms of every length, kind and layout, against long double.
#include <gtest/gtest.h>

#include "conformance/checks.hpp"

namespace papilio::test {
namespace {

using enum Type;
using enum FftKind;

constexpr std::array every_kind{complex, real_input, real_output};
constexpr std::array every_norm{Norm::backward, Norm::ortho, Norm::forward};

Type input_type(FftKind kind, bool single) {
  return kind == real_input ? (single ? float32 : float64) : (single ? complex64 : complex128);
}

/// Transforms of length n along one axis of `shape`, whose own length there is ignored.
testing::AssertionResult along(Extents shape, int axis, std::int64_t n, FftKind kind, bool single,
                               FftCall call = {}) {
  shape[axis] = kind == real_output ? n / 2 + 1 : n;
  call.options.axes = {axis};
  call.options.shape = {n};
  call.options.kind = kind;
  return fft_holds(Random(n).array(input_type(kind, single), shape), call);
}

/// CUDA compiles a kernel for each length, so it takes only some, unless slow tests are wanted.
bool is_sampled(std::int64_t n) {
  if (device().is_cpu() || slow_tests_wanted()) return true;
  return n <= 20 || (device_name().starts_with("sycl") ? n % 7 == 0 : n % 47 == 0);
}

constexpr int length_groups = 32;
using FftLengths = testing::TestWithParam<int>;

TEST_P(FftLengths, UpTo1024) {
  for (std::int64_t n = GetParam() + 1; n <= 1024; n += length_groups) {
    if (!is_sampled(n)) continue;
    Random random(n);
    for (const FftKind kind : every_kind) {
      for (const bool single : {false, true}) {
        if (!device().is_cpu() && single != ((n + int(kind)) % 2 == 0)) continue;
        EXPECT_TRUE(along({0}, 0, n, kind, single, {.inverse = random.one_in(2)}));
      }
    }
  }
}

/// Batches with lanes or threads across them: as columns, and as short rows.
TEST_P(FftLengths, UpTo160InBatches) {
  for (std::int64_t n = GetParam() + 1; n <= 160; n += length_groups) {
    if (!is_sampled(n)) continue;
    Random random(n);
    for (const int axis : {0, 1}) {
      const std::int64_t lines = random.between(2, 70);
      const FftKind kind = random.one_in(2) ? complex : random.pick(every_kind);
      EXPECT_TRUE(along({lines, lines}, axis, n, kind, random.one_in(2),
                        {.options = {.norm = random.pick(every_norm)}, .inverse = random.one_in(2)}));
    }
  }
}
INSTANTIATE_TEST_SUITE_P(, FftLengths, testing::Range(0, length_groups));

using LongFfts = testing::TestWithParam<std::int64_t>;

TEST_P(LongFfts, AreRightInAndOutOfPlace) {
  const std::int64_t n = GetParam();
  if (n > scaled(1 << 21, 70000)) GTEST_SKIP() << "slow on this device: set PAPILIO_TEST_SLOW=1";
  for (const bool single : {false, true}) {
    const Array x = Random(n).array(input_type(complex, single), {n});
    const FftReference expected = fft_reference(x, {}, single);
    for (const bool in_place : {false, true})
      EXPECT_TRUE(fft_holds(x, expected, {.inverse = single, .in_place = in_place}));
  }
  if (n > 300000) return;
  EXPECT_TRUE(along({0}, 0, n, real_input, n % 3 == 0));
  EXPECT_TRUE(along({0}, 0, n, real_output, n % 3 != 0, {.inverse = true}));
}
INSTANTIATE_TEST_SUITE_P(, LongFfts,
                         testing::Values(2048, 2187, 2 * 1009, 4096, 4099, 8192, 10000, 127 * 127, 15625,
                                         16384, 17 * 19 * 64, 30030, 32768, 44100, 65536, 65537, 1 << 18,
                                         262147, 9 * 7681, 3 * 5 * 7 * 9 * 11 * 3, 531441, 1 << 19, 1 << 20));

using RandomFfts = testing::TestWithParam<int>;

TEST_P(RandomFfts, OfAnyRankAxesShapeAndStrides) {
  const int rounds = device().is_cpu() ? 40 : 2;
  for (int round = 0; round < rounds; ++round) {
    const std::uint64_t seed = GetParam() * 1000 + round;
    Random random(seed);
    const auto rank = static_cast<int>(random.between(1, 6));
    Extents shape;
    for (std::int64_t room = scaled(20000, 3000); std::ssize(shape) < rank; room /= shape[shape.size() - 1])
      shape.push_back(random.length(std::min<std::int64_t>(room, 3000 / rank / rank)));

    FftCall call{.options = {.kind = random.pick(every_kind), .norm = random.pick(every_norm)},
                 .inverse = random.one_in(2),
                 .placement = {.seed = seed}};
    bool same_shape = true;
    const std::int64_t start = random.between(0, rank - 1);
    for (int index = 0; index < rank; ++index) {
      if (index > 0 && random.one_in(2)) continue;
      const std::int64_t axis = (start + index) % rank;
      const std::int64_t n = random.one_in(4) ? random.between(1, 2 * shape[axis]) : shape[axis];
      same_shape = same_shape && n == shape[axis];
      call.options.axes.push_back(random.one_in(2) ? axis : axis - rank);
      call.options.shape.push_back(n);
    }
    Type type = input_type(call.options.kind, random.one_in(2));
    if (random.one_in(6)) type = random.pick(std::array{boolean, int8, uint16, int64, float32, float64});
    call.in_place = same_shape && call.options.kind == complex && type >= complex64 && random.one_in(2);
    EXPECT_TRUE(fft_holds(random.array(type, shape, 20), call)) << "seed " << seed;
  }
}
INSTANTIATE_TEST_SUITE_P(, RandomFfts, testing::Range(0, 24));

TEST(Fft, TakesManyAxesOfABatchThatDoNotJoin) {
  const Array x = Random(1).array(complex64, {2, 3, 2, 8, 2, 3, 2});
  EXPECT_TRUE(fft_holds(x, {.options = {.axes = {3}}, .placement = {.seed = 2}}));
}

// Only a large result whose rows are whole lines of the cache is written past it.
TEST(Fft, OfALargeArrayHasTheSameBitsAtAnyAlignment) {
  PAPILIO_NEED_CPU();
  for (const Extents& shape : {Extents{5 << 19}, {1280, 2048}}) {
    const Layout layout(complex128, shape);
    const Array x = Random(1).array(complex128, shape);
    Buffer<std::complex<double>> aligned(device(), shape);
    Buffer<std::complex<double>> shifted(device(), {layout.size() + 1});
    const FftPlan plan(device(), layout);
    plan.forward(x.view(), aligned);
    plan.forward(x.view(), View<std::complex<double>>(shifted.data() + 1, layout));
    EXPECT_TRUE(std::equal(aligned.data(), aligned.data() + layout.size(), shifted.data() + 1));
  }
}

TEST(Fft, OfAViewHasTheBitsOfItsCopys) {
  PAPILIO_NEED_CPU();
  for (const FftKind kind : every_kind) {
    for (const Extents& shape : {Extents{8, 7, 13}, {40, 64, 34}, {3, 5000}}) {
      const Array x = Random(1).array(input_type(kind, true), shape);
      const Array dense = run_fft(x, {.options = {.kind = kind}});
      for (std::uint64_t seed = 0; seed < 8; ++seed)
        EXPECT_TRUE(identical(run_fft(x, {.options = {.kind = kind}, .placement = {.seed = seed}}), dense));
    }
  }
}

TEST(Fft, OfImagesAndVolumes) {
  for (const FftKind kind : every_kind) {
    const FftCall call{.options = {.kind = kind}, .inverse = kind == real_output};
    EXPECT_TRUE(fft_holds(Random(1).array(input_type(kind, true), {scaled(480, 60), 129}), call));
    EXPECT_TRUE(fft_holds(Random(2).array(input_type(kind, false), {scaled(40, 4), 32, 33}), call));
  }
}

// Primes by Rader's algorithm, their multiples by a chirp, and halves that are such; as rows, columns and
// channels.
TEST(Fft, OfBatchesWithLargePrimeFactors) {
  for (const std::int64_t n : {193, 3 * 131, 2 * 337, 683}) {
    for (const FftKind kind : every_kind) {
      if (!device().is_cpu() && (n + int(kind)) % 3 != 0) continue;
      EXPECT_TRUE(along({35, 0}, 1, n, kind, n % 4 == 1, {.inverse = n % 3 == 0}));
      EXPECT_TRUE(along({0, 35}, 0, n, kind, n % 4 != 1));
      EXPECT_TRUE(along({18, 0, 3}, 1, n, kind, true));
    }
  }
}

// These outgrow L2, so a CPU takes them slab by slab, and the last slab is shorter.
TEST(Fft, OfManySmallBlocks) {
  for (const FftKind kind : every_kind) {
    const Array x = Random(1).array(input_type(kind, false), {scaled(2111, 70), 8, 9});
    EXPECT_TRUE(fft_holds(x, {.options = {.axes = {1, 2}, .kind = kind}, .inverse = kind == real_output}));
  }
  EXPECT_TRUE(fft_holds(Random(2).array(float64, {scaled(1500, 50), 6, 10}), {.options = {.axes = {1, 2}}}));
}

TEST(Fft, GivesTheWholeSpectrumOfRealInput) {
  for (const Extents& shape : {Extents{scaled(1 << 17, 1 << 16)}, {2 * 1009}, {35, 33}, {7, 12, 20}}) {
    for (const Extents& axes : {Extents{}, {0}}) {
      EXPECT_TRUE(
          fft_holds(Random(1).array(float32, shape), {.options = {.axes = axes}, .inverse = axes.empty()}));
    }
  }
}

/// Runs a real transform in place, on rows that are padded to 2 (n / 2 + 1) reals.
testing::AssertionResult holds_in_padded_rows(const Extents& shape, const Extents& axes, FftKind kind,
                                              bool planned) {
  Extents half = shape;
  half[shape.size() - 1] = shape[shape.size() - 1] / 2 + 1;
  const Layout terms(complex128, half);
  Extents strides = terms.strides();
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) strides[axis] *= 2;
  const Layout reals(float64, shape, strides);

  Buffer<std::complex<double>> memory(device(), half);
  const View<void> in(memory.data(), kind == real_input ? reals : terms, device());
  const View<void> out(memory.data(), kind == real_input ? terms : reals, device());
  const Array x = Random(1).array(in.layout().type(), in.shape());
  FftOptions options{.axes = axes, .kind = kind};
  for (const std::int64_t axis : axes) options.shape.push_back(shape[axis]);
  if (planned) options.out_strides = out.layout().strides();
  copy(x.view(), in);
  FftPlan(device(), planned ? in.layout() : x.layout(), options).inverse(in, out);
  Array result(out.layout().type(), out.shape());
  copy(out, result.view());
  return near(result, fft_reference(x, options, true));
}

TEST(Fft, OfRealDataWorksInPlaceOnPaddedRows) {
  for (const auto& [shape, axes] : {std::pair<Extents, Extents>{{64}, {0}},
                                    {{1009}, {0}},
                                    {{3, 1 << 15}, {1}},
                                    {{40, 21}, {1}},
                                    {{12, 10, 30}, {0, 1, 2}},
                                    {{scaled(900, 5), 10, 15}, {1, 2}}}) {
    for (const FftKind kind : {real_input, real_output}) {
      for (const bool planned : {false, true})
        EXPECT_TRUE(holds_in_padded_rows(shape, axes, kind, planned)) << shape.size();
    }
  }
}

TEST(Fft, RefusesRealRowsInPlaceThatAreNotPadded) {
  Buffer<double> memory(device(), {64});
  const View<void> in(memory.data(), Layout(float64, {4, 8}), device());
  const View<void> out(memory.data(), Layout(complex128, {4, 5}), device());
  const FftPlan plan(device(), in.layout(), {.kind = real_input});
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"overlaps"}, [&] { plan.forward(in, out); }));
}

TEST(Fft, WritesTheLayoutThatItWasPlannedFor) {
  const Array x = Random(1).array(complex64, {20, 48, 5});
  const Layout transposed(complex64, x.shape(), {1, 20, 20 * 48});
  const FftOptions options{.axes = {1, 2}, .out_strides = transposed.strides()};
  Buffer<std::complex<float>> in(device(), x.shape());
  Buffer<std::complex<float>> memory(device(), x.shape());
  const View<void> out(memory.data(), transposed, device());
  copy(x.view(), in);
  FftPlan(device(), x.layout(), options).forward(in, out);
  Array result(complex64, x.shape());
  copy(out, result.view());
  EXPECT_TRUE(near(result, fft_reference(x, options, false)));
}

TEST(Fft, GivesAKnownSpectrumExactly) {
  const Array spectrum = run_fft(Array::of(int32, {1, 2, 3, 4}));
  ASSERT_EQ(spectrum.layout(), Layout(complex128, {4}));
  const std::array<Complex, 4> expected{{{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}}};
  for (int k = 0; k < 4; ++k) EXPECT_EQ(spectrum.complex_at(k), expected[k]);
}

TEST(Fft, ToARealOutputIgnoresTheImaginaryPartsOfItsRealTerms) {
  for (const std::int64_t n : {1, 2, 15, 16, 101, 202, 1 << 15}) {
    for (const Extents& shape : {Extents{n / 2 + 1, 1}, {n / 2 + 1, n > 1000 ? 2 : 20}}) {
      Array x = Random(n).array(complex128, shape);
      const FftCall call{.options = {.axes = {0}, .shape = {n}, .kind = real_output}, .inverse = true};
      const FftReference expected = fft_reference(x, call.options, true);
      for (std::int64_t line = 0; line < shape[1]; ++line) {
        for (const std::int64_t k : {std::int64_t{0}, n % 2 == 0 ? n / 2 : 0})
          x.set_complex(k * shape[1] + line, {x.complex_at(k * shape[1] + line).real(), nan});
      }
      EXPECT_TRUE(fft_holds(x, expected, call));
    }
  }
}

TEST(Fft, OfRealInputHasRealTermsThatAreExactlyReal) {
  for (const std::int64_t n : {8, 15, 193, 3 * 131}) {
    for (const std::int64_t lines : {1, 32}) {
      const Array terms = run_fft(Random(n).array(float64, {lines, n}),
                                  {.options = {.axes = {1}, .kind = real_input}, .inverse = true});
      EXPECT_EQ(terms.complex_at(0).imag(), 0) << n;
      EXPECT_FALSE(device().is_cpu() && std::signbit(terms.complex_at(0).imag())) << n;
    }
  }
}

TEST(Fft, PadsAnEmptyInputThatHasTheAddressOfTheOutput) {
  Buffer<std::complex<double>> memory(device(), {1 << 15});
  const View<void> empty(memory.data(), Layout(complex128, {0}), device());
  FftPlan(device(), empty.layout(), {.shape = memory.shape()}).forward(empty, memory);
  Array result(complex128, memory.shape());
  copy(memory, result.view());
  EXPECT_EQ(result.complex_at(12345), Complex{});
}

TEST(Fft, KeepsTheLinesOfABatchApart) {
  for (const FftKind kind : every_kind) {
    for (const int axis : {0, 1}) {
      Array x = Random(1).array(input_type(kind, true), {22, 22});
      const FftCall call{.options = {.axes = {axis}, .kind = kind}};
      const Array clean = run_fft(x, call);
      x.set_complex(5 * 22 + 5, nan);
      const Array spoilt = run_fft(x, call);
      const std::int64_t columns = clean.shape()[1];
      for (std::int64_t index = 0; index < clean.size(); ++index) {
        if ((axis == 0 ? index % columns : index / columns) == 5) continue;
        ASSERT_EQ(spoilt.complex_at(index), clean.complex_at(index)) << index;
      }
    }
  }
}

TEST(Fft, OfOnePointIsACopy) {
  EXPECT_TRUE(fft_holds(Random(1).array(float32, {})));
  EXPECT_TRUE(
      fft_holds(Random(2).array(complex128, {3, 1, 50}), {.options = {.axes = {1}}, .inverse = true}));
}

TEST(Fft, TakesAnEmptyBatchAndPadsAnEmptyAxis) {
  EXPECT_EQ(run_fft(Array(float32, {0, 8}), {.options = {.axes = {1}}}).layout(), Layout(complex64, {0, 8}));
  for (const Extents& shape : {Extents{0, 8}, {8, 0}}) {
    const Array padded = run_fft(Array(float32, shape), {.options = {.shape = {4, 4}}});
    ASSERT_EQ(padded.size(), 16);
    for (int index = 0; index < 16; ++index) EXPECT_EQ(padded.complex_at(index), Complex{});
  }
}

TEST(Fft, TakesComplexNumbersThatAreAlignedAsTheirParts) {
  const Array x = Random(1).array(complex64, {3, 64});
  Buffer<float> memory(device(), {4 * x.size() + 1});
  const View<void> in(memory.data() + 1, x.layout(), device());
  const View<void> out(memory.data() + 1 + 2 * x.size(), x.layout(), device());
  copy(x.view(), in);
  FftPlan(device(), x.layout()).forward(in, out);
  Array result(complex64, x.shape());
  copy(out, result.view());
  EXPECT_TRUE(near(result, fft_reference(x, {}, false)));
}

TEST(Fft, InOneCall) {
  const Array x = Random(1).array(float64, {6, 10});
  Buffer<double> resident(device(), x.shape());
  copy(x.view(), resident);
  Array back(float64, x.shape());
  copy(irfft<double>(rfft<std::complex<double>>(resident)), back.view());
  Array again(complex128, x.shape());
  copy(ifft<void>(fft<void>(resident)), again.view());
  for (std::int64_t index = 0; index < x.size(); ++index) {
    EXPECT_LT(std::abs(back.at(index) - x.at(index)), 1e-15);
    EXPECT_LT(std::abs(again.complex_at(index) - x.at(index)), 1e-15);
  }
}

TEST(Fft, OfAPowerOfTwoInPlaceNeedsLittleMemory) {
  PAPILIO_NEED_CPU();
  for (int bits = 10; bits <= 27; ++bits) {
    const std::int64_t n = std::int64_t{1} << bits;
    const FftPlan plan(Device::cpu({.threads = 1}), Layout(complex128, {n}));
    EXPECT_LT(plan.workspace_bytes() + plan.table_bytes(), n * 16 / 20 + (8 << 20)) << plan.describe();
  }
}

TEST(Fft, RefusesWhatItCannotDo) {
  const auto plan = [](Type type, const Extents& shape, const FftOptions& options) {
    return [=] { const FftPlan made(device(), Layout(type, shape), options); };
  };
  constexpr ErrorCode value = ErrorCode::invalid_value;
  EXPECT_TRUE(fails(value, {"(0)", "axis 1", "(3, 0)"}, plan(float32, {3, 0}, {})));
  EXPECT_TRUE(fails(value, {"(0)", "axis 0"}, plan(float32, {3}, {.shape = {0}})));
  EXPECT_TRUE(fails(value, {"(-2)"}, plan(float32, {3}, {.shape = {-2}})));
  EXPECT_TRUE(fails(value, {"(0)"}, plan(complex64, {1}, {.kind = real_output})));
  EXPECT_TRUE(fails(value, {"axis 1 twice"}, plan(float32, {3, 4}, {.axes = {1, -1}})));
  EXPECT_TRUE(fails(value, {"axis 2", "-2 to 1"}, plan(float32, {3, 4}, {.axes = {2}})));
  EXPECT_TRUE(fails(value, {"same length"}, plan(float32, {3, 4}, {.axes = {0}, .shape = {2, 2}})));
  EXPECT_TRUE(fails(value, {"more axes"}, plan(float32, {3}, {.shape = {2, 2}})));
  EXPECT_TRUE(fails(value, {"out_strides", "(3, 4)"}, plan(float32, {3, 4}, {.out_strides = {1}})));
  EXPECT_TRUE(fails(value, {"kinds has 1", "2 axes"}, plan(float32, {3, 4}, {.kinds = {dct2}})));
  EXPECT_TRUE(
      fails(value, {"only the last", "real_input"}, plan(float32, {3, 4}, {.kinds = {real_input, dct2}})));
  EXPECT_TRUE(fails(value, {"kind 11 is unknown"}, plan(float32, {3}, {.kinds = {FftKind{11}}})));
  EXPECT_TRUE(fails(value, {"axis 0", "at least 2"}, plan(float32, {1}, {.kind = dct1})));
  EXPECT_TRUE(fails(value, {"no axis"}, plan(float64, {}, {.kind = dct2})));
  EXPECT_TRUE(fails(value, {"at most 31"},
                    plan(complex64, Extents(std::vector<std::int64_t>(32, 1)), {.kind = dst4})));
  EXPECT_TRUE(fails(value, {"no axis"}, plan(float32, {}, {.kind = real_input})));
  EXPECT_TRUE(
      fails(ErrorCode::invalid_type, {"complex64", "real"}, plan(complex64, {4}, {.kind = real_input})));
  EXPECT_TRUE(fails(ErrorCode::invalid_type, {"float16", "float32"}, plan(float16, {4}, {})));
}

TEST(Fft, RefusesAWrongOrOverlappingOutput) {
  Buffer<std::complex<float>> memory(device(), {32});
  const auto view = [&](int first, Type type, std::int64_t n) {
    return View<void>(memory.data() + first, Layout(type, {n}), device());
  };
  const View<void> in = view(0, complex64, 8);
  const FftPlan plan(device(), in.layout(), {.directions = Directions::forward});
  constexpr ErrorCode value = ErrorCode::invalid_value;
  EXPECT_TRUE(fails(value, {"out", "(7,)", "(8,)"}, [&] { plan.forward(in, view(8, complex64, 7)); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_type, {"out", "complex128", "complex64"},
                    [&] { plan.forward(in, view(8, complex128, 8)); }));
  EXPECT_TRUE(fails(value, {"overlaps"}, [&] { plan.forward(in, view(7, complex64, 8)); }));
  EXPECT_TRUE(fails(value, {"inverse"}, [&] { plan.inverse(in, in); }));
}

TEST(NextFastLen, IsTheNextSmoothLength) {
  const auto is_smooth = [](std::int64_t n, int largest) {
    for (int factor = 2; factor <= largest; ++factor) {
      while (n % factor == 0) n /= factor;
    }
    return n == 1;
  };
  for (const bool real : {false, true}) {
    std::int64_t next = 4096;
    for (std::int64_t n = next; n > 0; --n) {
      if (is_smooth(n, real ? 5 : 11)) next = n;
      ASSERT_EQ(next_fast_len(n, real), next) << n;
    }
  }
  EXPECT_EQ(next_fast_len((std::int64_t{1} << 62) - 1), std::int64_t{1} << 62);
  EXPECT_TRUE(fails(ErrorCode::invalid_value, {"-1"}, [] { next_fast_len(-1); }));
}

}  // namespace
}  // namespace papilio::test
