// The distributed plans against oracles and the one-process plans, on teams of every size.
#include <cmath>

#include "support/clip_oracle.hpp"
#include "support/compare.hpp"
#include "support/fft_oracle.hpp"
#include "support/uneven_data.hpp"
#include "teams.hpp"

namespace papilio::test {
namespace {

using i64 = std::int64_t;

void check_fft(Team& team, Array x, FftOptions options, bool inverse) {
  options.directions = inverse ? Directions::inverse : Directions::forward;
  const mpi::Input in = team.input_of(x);
  const Extents shape = FftPlan(Device(), x.layout(), options).result_layout().shape();
  const mpi::FftPlan plan(team.context, in, options, team.box_of(shape));
  const Array y = team.result_of(plan, [&](const View<void>& out) {
    const View<void> own = team.hold(x, in.box);
    inverse ? plan.inverse(own, out) : plan.forward(own, out);
  });
  if (team.rank == 0) {
    EXPECT_TRUE(near(y, fft_reference(x, options, inverse))) << to_string(x.shape()) << plan.describe();
  }
}

/// Forward from this rank's box of x, and straight back into it.
template <class Plan>
Array there_and_back(const Team& team, const Plan& plan, Array x, const mpi::Box& box) {
  Array spectrum(x.type(), plan.result_box().shape);
  Array own(x.type(), box.shape);
  plan.forward(part_of(x, box), spectrum.view());
  plan.inverse(spectrum.view(), own.view());
  return team.joined(x.layout(), box, own);
}

TEST(Inverse, UndoesTheForwardTransformWhateverTheBoxes) {
  on_teams(4, [](Team& team) {
    const Extents shape = team.random.pick(std::array<Extents, 3>{{{16}, {8, 16}, {4, 6, 8}}});
    const Array words = team.random.array(Type::uint64, shape, 60);
    const mpi::Input in = team.input_of(words);
    const mpi::Box out = team.random.one_in(2) ? team.box_of(shape)
                                               : mpi::share_of(shape, team.size - 1 - team.rank, team.size);
    const Array same = there_and_back(team, mpi::NttPlan(team.context, in, {}, out), words, in.box);
    const Array x = team.random.array(Type::complex128, shape);
    const mpi::FftPlan fft(team.context, {x.type(), shape, in.box}, {}, out);
    const Array close = there_and_back(team, fft, x, in.box);
    if (team.rank > 0) return;
    EXPECT_TRUE(identical(same, words));
    for (i64 cell = 0; cell < x.size(); ++cell)
      EXPECT_LT(std::abs(close.complex_at(cell) - x.complex_at(cell)), 1e-14);
  });
}

TEST(Inverse, IsRefusedWhereTheResultsBoxesLeaveGaps) {
  on_teams(1, [](Team& team) {
    Array x = team.random.array(Type::uint64, {16});
    const mpi::Input in = team.input_of(x);
    const mpi::NttPlan plan(team.context, in, {}, mpi::Box{{0}, {4}});
    Array start(x.type(), {4});
    plan.forward(part_of(x, in.box), start.view());
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"the inverse reads", "must cover"},
                      [&] { plan.inverse(start.view(), part_of(x, in.box)); }));
  });
}

TEST(Fft, RandomShapesKindsAndBoxes) {
  on_teams(24, [](Team& team) {
    Random& random = team.random;
    const Extents shape = random.pick(std::array<Extents, 10>{
        {{360}, {211}, {422}, {256}, {2, 150}, {97, 3}, {20, 21}, {6, 5, 8}, {12, 12, 12}, {3, 2, 4, 5}}});
    FftOptions options{.kind = static_cast<FftKind>(random.between(0, 2)),
                       .norm = static_cast<Norm>(random.between(0, 2))};
    const i64 first = random.between(0, std::ssize(shape) - 1);
    const bool resizes = random.one_in(3);
    for (i64 step = 0; step < std::ssize(shape) && (step == 0 || !random.one_in(4)); ++step) {
      const i64 axis = (first + step) % std::ssize(shape);
      options.axes.push_back(axis);
      if (resizes) options.shape.push_back(random.between(shape[axis] / 2 + 2, 2 * shape[axis] + 2));
    }
    const Type type = options.kind == FftKind::real_input || random.one_in(4)
                          ? random.pick(std::array{Type::float32, Type::float64, Type::int16})
                          : random.pick(std::array{Type::complex64, Type::complex128});
    check_fft(team, random.array(type, shape), options, random.one_in(2));
  });
}

TEST(Fft, MoreRanksThanCells) {
  on_teams(2, [](Team& team) { check_fft(team, team.random.array(Type::complex128, {2, 2, 2}), {}, false); });
}

TEST(Lde, TakesCoefficientsButWritesNone) {
  on_teams(8, [](Team& team) {
    Random& random = team.random;
    const i64 length = i64{1} << random.between(0, 9);
    Array x = random.array(Type::int32, random.one_in(3) ? Extents{40, length} : Extents{length});
    const mpi::Input in = team.input_of(x);
    const View<void> own = team.hold(x, in.box);
    const i64 blowup = i64{1} << random.between(0, 2);
    for (const Order order : {Order::natural, Order::bitrev}) {
      const LdeOptions options{.in_order = order,
                               .out_order = static_cast<Order>(random.between(0, 1)),
                               .coefficients = Coefficients::given};
      const Array expected = fetched(encode(x.view(), blowup, options));
      const mpi::LdePlan plan(team.context, in, blowup, options, team.box_of(expected.shape()));
      const Array y = team.result_of(plan, [&](const View<void>& out) { plan.run(own, out); });
      EXPECT_TRUE(team.rank > 0 || identical(y, expected)) << plan.describe();
    }
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"cannot write its coefficients"}, [&] {
      mpi::LdePlan(team.context, in, blowup, {.coefficients = Coefficients::written});
    }));
  });
}

TEST(Ntt, HasTheBitsOfOneProcess) {
  on_teams(20, [](Team& team) {
    Random& random = team.random;
    const Field field = Field::named(
        random.pick(std::array{"goldilocks", "babybear", "bn254", "12289,1152921504606584833,40961"}));
    const i64 length = i64{1} << random.between(0, 9);
    Extents shape = field.list_size() > 0
                        ? Extents{3}
                        : random.pick(std::array<Extents, 3>{{{}, {}, {random.length(40)}}});
    NttOptions options{.field = field, .axis = static_cast<int>(shape.size())};
    shape.push_back(length);
    if (random.one_in(3)) shape.push_back(3);
    if (field.is_wide()) shape.push_back(4);
    if (random.one_in(2)) options.shift = {5};
    options.in_order = static_cast<Order>(random.between(0, 1));
    options.out_order = static_cast<Order>(random.between(0, 1));
    Array x = random.array(
        field.is_wide() ? Type::uint64 : random.pick(std::array{Type::uint64, Type::int32}), shape);
    const mpi::Input in = team.input_of(x);
    const View<void> own = team.hold(x, in.box);

    if (random.one_in(3)) {
      const LdeOptions extension{field, options.axis, {}, options.shift, options.in_order, options.out_order};
      const i64 blowup = i64{1} << random.between(0, 2);
      const Array expected = fetched(lde(x.view(), blowup, extension));
      const mpi::LdePlan plan(team.context, in, blowup, extension, team.box_of(expected.shape()));
      const Array y = team.result_of(plan, [&](const View<void>& out) { plan.run(own, out); });
      EXPECT_TRUE(team.rank > 0 || identical(y, expected)) << plan.describe();
      return;
    }
    options.negacyclic = random.one_in(3);
    const bool inverse = random.one_in(2);
    options.directions = inverse ? Directions::inverse : Directions::forward;
    const NttPlan local(Device(), x.layout(), options);
    Array expected(local.result_layout().type(), shape);
    inverse ? local.inverse(x.view(), expected.view()) : local.forward(x.view(), expected.view());
    const mpi::NttPlan plan(team.context, in, options, team.box_of(shape));
    const Array y = team.result_of(
        plan, [&](const View<void>& out) { inverse ? plan.inverse(own, out) : plan.forward(own, out); });
    EXPECT_TRUE(team.rank > 0 || identical(y, expected)) << plan.describe();
  });
}

mpi::Report check_convolution(Team& team, Array a, Array b, const ConvolutionOptions& options,
                              i64 samples = 0) {
  ConvolutionOptions unlimited = options;
  unlimited.max_memory = 0;
  const ConvolutionPlan local(Device::cpu({.threads = 1}), a.layout(), b.layout(), unlimited);
  const mpi::Input first = team.input_of(a);
  const mpi::Input second = team.input_of(b);
  const mpi::ConvolutionPlan plan(team.context, first, second, options,
                                  team.box_of(local.result_layout().shape()));
  mpi::Report report;
  const Array c = team.result_of(plan, [&](const View<void>& out) {
    report = plan.run(team.hold(a, first.box), part_of(b, second.box), out);
  });
  if (team.rank > 0) return report;
  SCOPED_TRACE(to_string(a.layout()) + to_string(b.layout()) + plan.describe());
  if (options.exact || (is_integer(a.type()) && is_integer(b.type()))) {
    Array expected(c.type(), c.shape());
    local.run(a.view(), b.view(), expected.view());
    EXPECT_TRUE(identical(c, expected));
  } else {
    const Expected expected = sampled_convolution(a, b, options, samples);
    EXPECT_TRUE(within(c, options.method == ConvolutionMethod::transform ? expected : expected.guarded()));
  }
  return report;
}

void random_convolution(Team& team, ConvolutionMethod method, bool exact) {
  Random& random = team.random;
  const i64 rank = random.between(1, 3);
  ConvolutionOptions options{.mode = static_cast<Mode>(random.between(0, 2)),
                             .boundary = static_cast<Boundary>(std::max<i64>(random.between(-3, 5), 0)),
                             .fill = i64{3},
                             .exact = exact,
                             .method = method,
                             .correlate = random.one_in(2)};
  std::array<Extents, 2> shapes;
  for (i64 axis = 0; axis < rank; ++axis) {
    const i64 most = std::array{150, 16, 7}[rank - 1];
    std::array extents{random.between(1, most), random.length(most)};
    if (options.mode == Mode::valid) std::ranges::sort(extents, std::greater());
    if (axis > 0 && random.one_in(5)) {
      extents = {random.between(1, 2), random.between(1, 2)};
    } else {
      options.axes.push_back(axis);
      options.window.push_back(
          {random.between(0, (extents[0] - 1) / 2), extents[0] + random.between(0, extents[1])});
    }
    for (const int input : {0, 1}) shapes[input].push_back(extents[input]);
  }
  if (options.mode != Mode::full || random.one_in(2)) options.window.clear();
  constexpr std::array types{Type::float64,   Type::float64, Type::float32,  Type::float32, Type::complex128,
                             Type::complex64, Type::float16, Type::bfloat16, Type::int64,   Type::uint8};
  const bool whole = exact && random.one_in(3);
  const auto draw = [&](const Extents& shape) {
    Array x = random.array(whole ? Type::int64 : random.pick(types), shape, whole ? 64 : 6);
    const bool is_float = !is_integer(x.type());
    if (is_float && random.one_in(6))
      x.set_complex(random.between(0, x.size() - 1), random.pick(std::array{nan, infinity}));
    if (is_float && exact && random.one_in(4)) x.set_complex(0, min_normal(x.type()) / 2);
    return x;
  };
  if (whole && random.one_in(2)) options.limbs = 3;
  if (whole && options.limbs == 0) options.dtype = Type::float32;
  if (exact) options.rounding = static_cast<Rounding>(random.between(0, 3));
  if (options.rounding == Rounding::nearest && random.one_in(4)) options.subnormals = Subnormals::flush;
  const Array a = draw(shapes[0]);
  check_convolution(team, a, draw(shapes[1]), options);
}

TEST(Convolution, WithHalos) {
  on_teams(24, [](Team& team) {
    random_convolution(team, team.random.one_in(2) ? ConvolutionMethod::direct : ConvolutionMethod::automatic,
                       team.random.one_in(2));
  });
}

TEST(Convolution, ByTheDistributedTransform) {
  on_teams(20, [](Team& team) { random_convolution(team, ConvolutionMethod::transform, false); });
}

TEST(Convolution, ExactByTheDistributedTransform) {
  on_teams(8, [](Team& team) { random_convolution(team, ConvolutionMethod::transform, true); });
}

TEST(Convolution, Clips) {
  on_teams(10, [](Team& team) {
    Random& random = team.random;
    ClipCase drawn(
        random, {random.between(1, 12), random.between(2, 14)}, {random.length(5), random.length(9)},
        {.boundary = static_cast<Boundary>(random.between(0, 5)),
         .method = random.pick(std::array{ConvolutionMethod::direct, ConvolutionMethod::transform})});
    const mpi::Input a = team.input_of(drawn.a);
    const mpi::Input b = team.input_of(drawn.b);
    const Extents shape =
        ConvolutionPlan(Device(), drawn.a.layout(), drawn.b.layout(), drawn.options).result_layout().shape();
    const mpi::ConvolutionPlan plan(team.context, a, b, drawn.options, team.box_of(shape));
    i64 saturated = 0;
    const Array c = team.result_of(plan, [&](const View<void>& out) {
      saturated = plan.run(part_of(drawn.a, a.box), part_of(drawn.b, b.box), out).saturated;
    });
    MPI_Allreduce(MPI_IN_PLACE, &saturated, 1, MPI_INT64_T, MPI_SUM, team.context.communicator);
    if (team.rank == 0) {
      EXPECT_TRUE(drawn.gives(c, saturated)) << plan.describe();
    }
  });
}

TEST(Convolution, OfIntegersWithAnyBoundaryAndPolicy) {
  on_teams(1, [](Team& team) {
    const Array a = team.random.array(Type::uint8, {50});
    const Array b = team.random.array(Type::uint8, {40});
    ConvolutionOptions options{.nan = NanPolicy::interpolate, .method = ConvolutionMethod::transform};
    check_convolution(team, a, b, options);
    options.boundary = Boundary::constant;
    options.fill = 0.1;
    options.dtype = Type::float32;
    check_convolution(team, a, b, options);
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"nan"}, [&] {
      check_convolution(team, a, b,
                        {.boundary = Boundary::constant, .fill = static_cast<double>(nan), .clip = true});
    }));
  });
}

TEST(Convolution, NarrowShapesAndMissingValues) {
  on_teams(1, [](Team& team) {
    for (const Extents& shape : {Extents{4, 20}, {20, 4}}) {
      Array a = team.random.array(Type::float64, shape);
      const Array b(Type::float64, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
      check_convolution(team, a, b, {});
      a.set(37, nan);
      check_convolution(team, a, b, {.nan = NanPolicy::interpolate});
    }
  });
}

TEST(Guard, LeavesNoNoiseInUnevenData) {
  on_teams(1, [](Team& team) {
    team.context.chunk_bytes = 0;
    team.context.device = Device::cpu({.threads = 1});
    if (team.size != 3 && team.size < 10) return;
    int exact_runs = 0;
    for (const UnevenKind& kind : uneven_kinds()) {
      const Type type = team.random.pick(std::array{Type::float32, Type::float64, Type::complex128});
      const auto [a, b] = kind.draw(team.random, type, {40, 50}, {44, 36});
      // The limit cuts the transform into pieces, and leaves local plans no room to do its doubtful cells.
      const ConvolutionOptions options{.max_memory = team.size == 3 ? 120000U : 0U,
                                       .correlate = team.random.one_in(2)};
      const mpi::Report report = check_convolution(team, a, b, options, 2000);
      EXPECT_EQ(report.method, ConvolutionMethod::transform) << kind.name;
      exact_runs += report.primes > 0 ? 1 : 0;
    }
    EXPECT_TRUE(team.size > 3 || exact_runs > 0);
  });
}

/// Blocks of dense data are cleared unseen. Cells that only tiny terms reach must not be among them.
TEST(Guard, FindsTheDarkCellsOfDenseData) {
  on_teams(4, [](Team& team) {
    if (team.size < 3 || team.size > 6) return;
    team.context.chunk_bytes = 0;
    Random& random = team.random;
    const Extents shape = random.pick(std::array<Extents, 3>{{{3000}, {70, 64}, {14, 16, 18}}});
    const Type type = random.pick(std::array{Type::float32, Type::float64, Type::complex128});
    std::array inputs{random.array(type, shape), random.array(type, shape)};
    Array& dimmed = inputs[random.between(0, 1)];
    const i64 dark = random.between(0, dimmed.size() / 5);
    const i64 first = random.one_in(2) ? 0 : dimmed.size() - dark;
    for (i64 cell = first; cell < first + dark; ++cell)
      dimmed.set_complex(cell, dimmed.complex_at(cell) * 0x1p-70L);
    const mpi::Report report =
        check_convolution(team, inputs[0], inputs[1], {.correlate = random.one_in(2)}, 3000);
    EXPECT_EQ(report.primes, 0);
  });
}

TEST(Guard, TakesNoSecondTransformOfDenseData) {
  on_teams(1, [](Team& team) {
    if (team.size != 3) return;
    team.context.chunk_bytes = 0;
    machine_ranks = 1;
    Array x = team.random.array(Type::float64, {300, 320});
    const mpi::Input in{x.type(), x.shape(), mpi::share_of(x.shape(), team.rank, team.size)};
    const auto bytes_sent = [&](ConvolutionMethod method) {
      const mpi::ConvolutionPlan plan(team.context, in, in, {.method = method});
      Array out(x.type(), plan.result_box().shape);
      const View<void> own = team.hold(x, in.box);
      const mpi::Report report = plan.run(own, own, out.view());
      EXPECT_EQ(report.method, ConvolutionMethod::transform);
      return static_cast<double>(report.bytes_sent);
    };
    EXPECT_LT(bytes_sent(ConvolutionMethod::automatic), 1.2 * bytes_sent(ConvolutionMethod::transform));
  });
}

TEST(Convolution, TakesAKernelOfLowerRank) {
  on_teams(4, [](Team& team) {
    Random& random = team.random;
    const Extents axes = random.pick(std::array<Extents, 4>{{{0, 1}, {-1, 0}, {2, 1}, {1}}});
    const Array b = random.array(Type::int16, axes.size() == 1 ? Extents{7} : Extents{5, 8});
    check_convolution(
        team, random.array(Type::int16, {9, 10, 3}), b,
        {.axes = axes,
         .method = random.pick(std::array{ConvolutionMethod::direct, ConvolutionMethod::transform})});
  });
}

TEST(Convolution, HasNoNoiseAndKeepsToAMinWeight) {
  on_teams(1, [](Team& team) {
    const auto [a, b] = team.random.pick(uneven_kinds()).draw(team.random, Type::float64, {5000}, {4500});
    check_convolution(team, a, b, {.window = {{0, 60}}});
    const auto [image, blur] =
        team.random.pick(uneven_kinds()).draw(team.random, Type::float32, {60, 70}, {9, 10});
    check_convolution(team, image, blur, {});
    Array holed = image;
    punch_holes(team.random, holed);
    for (const ConvolutionMethod method : {ConvolutionMethod::automatic, ConvolutionMethod::transform}) {
      check_convolution(team, holed, Array(Type::float32, {9, 9}, std::vector<Real>(81, 0.25)),
                        {.nan = NanPolicy::interpolate, .method = method, .min_weight = 0.4});
    }
  });
}

TEST(Convolution, KeepsTheEndsOfTheRange) {
  on_teams(1, [](Team& team) {
    const Array wide = Array::of(Type::float64, {1e200, 1, 0x1p-1074L});
    team.context.chunk_bytes = 0;
    // Every team would spend a long time on so many primes.
    if (team.size <= 3)
      check_convolution(team, wide, wide, {.exact = true, .method = ConvolutionMethod::transform});
    for (const Real size : {0x1p510L, 0x1p-520L}) {
      const Array x = team.random.array(Type::float64, {9}).times(size);
      check_convolution(team, x, x, {.method = ConvolutionMethod::transform});
    }
    for (const ConvolutionMethod method : {ConvolutionMethod::direct, ConvolutionMethod::transform}) {
      check_convolution(team, Array::of(Type::float64, std::vector(9, 0x1p-1074L)),
                        Array::of(Type::float64, std::vector(9, 0.4L)), {.method = method});
    }
  });
}

TEST(Convolution, IsCutToFitALimit) {
  on_teams(1, [](Team& team) {
    if (team.size == 1 || team.size > 4) return;
    team.context.chunk_bytes = 0;
    const Array a = team.random.array(Type::float64, {60, 50});
    const ConvolutionOptions limited{.mode = team.size % 2 == 0 ? Mode::same : Mode::full,
                                     .exact = team.size % 3 == 0,
                                     .method = ConvolutionMethod::transform,
                                     .max_memory = std::size_t{300000} / team.size};
    EXPECT_LE(check_convolution(team, a, a, limited).workspace_bytes, limited.max_memory);
    const Array tall = team.random.array(Type::float32, {500 * team.size, 50});
    const ConvolutionOptions halos{.boundary = Boundary::mirror, .max_memory = 250000};
    EXPECT_LE(check_convolution(team, tall, team.random.array(Type::float32, {2, 2}), halos).workspace_bytes,
              halos.max_memory);
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"max_memory is 100 bytes", "needs at least"},
                      [&] { check_convolution(team, a, a, {.max_memory = 100}); }));
  });
}

/// The limit leaves no rank room for all of b.
TEST(Convolution, TakesExactSumsWhereDirectOnesDoNotFit) {
  on_teams(3, [](Team& team) {
    if (team.size < 2 || team.size > 4) return;
    team.context.chunk_bytes = 0;
    Random& random = team.random;
    const Type type = random.pick(std::array{Type::float64, Type::complex64});
    Array a = random.array(type, {5000});
    Array b(type, {4900});
    // The cells past the end of the gap meet only the far tail of b.
    for (i64 tap = 0; tap < b.size(); ++tap) b.set_complex(tap, tap < 20 ? 0x1p-40L * tap : 1 + tap % 3);
    ConvolutionOptions options{.boundary = random.pick(std::array{Boundary::zero, Boundary::reflect}),
                               .window = {{4940, 5000}},
                               .method = ConvolutionMethod::direct,
                               .max_memory = 100000,
                               .correlate = random.one_in(3)};
    EXPECT_GT(check_convolution(team, a, b, options).primes, 0);
    options.nan = NanPolicy::interpolate;
    options.window = {{4940, 5010}};
    for (i64 cell = 0; cell < 4960; ++cell) a.set_complex(cell, nan);
    const mpi::Report report = check_convolution(team, a, b, options);
    EXPECT_GT(report.primes, 0);
    EXPECT_LE(report.workspace_bytes, options.max_memory);
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"the sum of b is zero"},
                      [&] { check_convolution(team, a, Array(type, b.shape()), options); }));
  });
}

/// The limit leaves room for the halo of a few cells, each of which would be a long direct sum.
TEST(Convolution, InterpolatesByTheTransformWhereBlocksWouldBeThin) {
  on_teams(1, [](Team& team) {
    if (team.size != 2) return;
    team.context = {team.context.communicator, Device::cpu({.threads = 1})};
    const auto plan_within = [&](std::size_t limit) {
      const mpi::Input a{Type::float32, {100000}, mpi::share_of({100000}, team.rank, team.size)};
      const mpi::Input b{Type::float64, {12000}, {{0}, {12000}}};
      return mpi::ConvolutionPlan(team.context, a, b, {.nan = NanPolicy::interpolate, .max_memory = limit})
          .describe();
    };
    EXPECT_NE(plan_within(1 << 20).find("halos"), std::string::npos);
    for (std::size_t limit = 590000; limit < 620000; limit += 1500) {
      const std::string plan = plan_within(limit);
      int block = 0;
      const std::size_t halos = plan.find("halos");
      if (halos != std::string::npos) block = std::stoi(plan.substr(plan.find('(', halos) + 1));
      EXPECT_TRUE(halos == std::string::npos || block > 40) << plan;
    }
  });
}

TEST(Convolution, RepeatsATinyArray) {
  on_teams(2, [](Team& team) {
    Random& random = team.random;
    const Boundary boundary = random.pick(std::array{Boundary::wrap, Boundary::reflect, Boundary::mirror});
    const Array a = random.array(Type::int16, {random.between(1, 3), random.between(2, 4)});
    check_convolution(team, a, random.array(Type::int16, {random.between(1, 40), 150}),
                      {.boundary = boundary, .method = ConvolutionMethod::transform});
  });
}

TEST(Convolution, KeepsALimitWithManyPrimes) {
  on_teams(1, [](Team& team) {
    if (team.size > 2) return;
    team.context.chunk_bytes = 0;
    Array a = team.random.array(Type::float64, {100, 100});
    for (i64 cell = 0; cell < a.size(); ++cell)
      a.set(cell, std::ldexp(a.at(cell), -static_cast<int>(cell % 50)));
    const ConvolutionOptions options{.exact = true, .max_memory = 2 << 20};
    const mpi::Report report = check_convolution(team, a, a, options);
    EXPECT_GE(report.primes, 4);
    EXPECT_LE(report.workspace_bytes, options.max_memory);
  });
}

/// Planning takes all buffers, but touches none.
TEST(Buffers, StayWithinThreeMoreShares) {
  on_teams(1, [](Team& team) {
    if (team.size < 7) return;
    team.context = {team.context.communicator, Device::cpu({.threads = 1})};
    const auto input = [&](Type type, const Extents& shape) {
      return mpi::Input{type, shape, mpi::share_of(shape, team.rank, team.size)};
    };
    const auto check = [&](const mpi::Plan& plan, i64 input_bytes) {
      const i64 bytes =
          input_bytes + plan.result_layout().size() * static_cast<i64>(size_of(plan.result_layout().type()));
      EXPECT_LE(plan.workspace_bytes(), 3 * bytes / team.size + (32 << 20)) << plan.describe();
    };
    for (const Extents& shape : {Extents{1 << 26}, {67108859}, {2, 1 << 25}, {400, 400, 400}}) {
      const mpi::Input x = input(Type::float32, shape);
      const i64 bytes = 4 * Layout(x.type, shape).size();
      check(mpi::FftPlan(team.context, x, {.kind = FftKind::real_input, .directions = Directions::forward}),
            bytes);
      check(mpi::ConvolutionPlan(team.context, x, x, {.mode = Mode::same}), 2 * bytes);
    }
    const mpi::Input line = input(Type::uint8, {1 << 27});
    check(mpi::LdePlan(team.context, line, 2), 1 << 27);
    check(mpi::ConvolutionPlan(team.context, line, line, {.mode = Mode::valid}), 1 << 28);
  });
}

TEST(Errors, ReachEveryRank) {
  on_teams(1, [](Team& team) {
    if (team.size == 1) return;
    const bool is_odd_one = team.rank == team.size - 1;
    const std::string who = "rank " + std::to_string(team.size - 1) + ": ";
    Array x(Type::complex128, {24, 24});
    Array y = x;
    const mpi::Input in{x.type(), x.shape(), mpi::share_of(x.shape(), team.rank, team.size)};
    const auto refuses = [&](std::string_view words, const std::function<void()>& call,
                             ErrorCode code = ErrorCode::invalid_value) {
      EXPECT_TRUE(fails(code, {who, words}, call));
    };
    refuses("norm ortho, but rank 0 has norm backward",
            [&] { mpi::FftPlan(team.context, in, {.norm = is_odd_one ? Norm::ortho : Norm::backward}); });
    refuses("NTT, but rank 0 has FFT", [&] {
      is_odd_one ? void(mpi::NttPlan(team.context, in)) : void(mpi::FftPlan(team.context, in));
    });
    refuses("must lie within",
            [&] { mpi::FftPlan(team.context, in, {}, mpi::Box{{0, 0}, {24, is_odd_one ? 25 : 24}}); });
    EXPECT_TRUE(fails(ErrorCode::invalid_value, {"must cover all 576"}, [&] {
      mpi::FftPlan(team.context, {in.type, in.shape, is_odd_one ? mpi::Box() : in.box});
    }));

    const mpi::FftPlan plan(team.context, in);
    const View<void> from = part_of(x, in.box);
    const View<void> to = part_of(y, in.box);
    refuses("out has shape", [&] { plan.forward(from, is_odd_one ? y.view() : to); });
    refuses("inverse, but rank 0 has forward",
            [&] { is_odd_one ? plan.inverse(from, to) : plan.forward(from, to); });
    const auto progress = [&](double done) { return !is_odd_one || done < 0.5; };
    refuses("cancelled", [&] { plan.forward(from, to, {.progress = progress}); }, ErrorCode::cancelled);
    x.set_complex(0, 1);
    plan.forward(from, to);
    EXPECT_EQ(y.complex_at(in.box.begin[0] * 24 + in.box.begin[1]), Complex(1));

    const Array large = Array::of(Type::int64, {1, 1, 1, 0x1p62L});
    for (const ConvolutionMethod method : {ConvolutionMethod::direct, ConvolutionMethod::transform}) {
      EXPECT_TRUE(fails(ErrorCode::overflow, {"does not fit int64"}, [&] {
        check_convolution(team, large, Array::of(Type::int64, {1, 2}), {.method = method});
      }));
      EXPECT_TRUE(fails(ErrorCode::invalid_value, {"the sum of b is zero"}, [&] {
        check_convolution(team, Array::of(Type::float64, {1, 2, 3, 4}), Array::of(Type::float64, {1, -1}),
                          {.nan = NanPolicy::interpolate, .method = method});
      }));
    }
  });
}

/// Only rank 0 prints a summary.
class Failures : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed())
      std::printf("%s:%d: %s\n", result.file_name(), result.line_number(), result.message());
  }
};

int run_on_device() {
  constexpr int skipped = 77;  // SKIP_RETURN_CODE in CMakeLists.txt
  const std::string name = environment("PAPILIO_TEST_DEVICE");
  const std::optional<std::string> reason = name.empty() ? std::nullopt : why_missing(name);
  if (!reason) return RUN_ALL_TESTS();
  std::printf("%s on %s: %s\n", is_required(name) ? "Failed" : "Skipped", name.c_str(), reason->c_str());
  return is_required(name) ? 1 : skipped;
}

}  // namespace
}  // namespace papilio::test

int main(int count, char** arguments) {
  int threading = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &threading);
  testing::InitGoogleTest(&count, arguments);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new papilio::test::Failures);
  }
  const int status = papilio::test::run_on_device();
  MPI_Finalize();
  return status;
}
