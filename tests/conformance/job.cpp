// The table of jobs.
#include "conformance/job.hpp"

#include <utility>

namespace papilio::test {
namespace {

Array words(const KnownField& field, const Extents& shape, std::uint64_t seed) {
  Random random(seed);
  return random_words(field, shape, random);
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace

using enum ConvolutionMethod;

Job::Job(Type type, const Extents& a, const Extents& b, ConvolutionMethod method)
    : Job(type, a, b, ConvolutionOptions{.method = method}) {}

Job::Job(Type type, const Extents& a, const Extents& b, const ConvolutionOptions& options)
    : input_(Random(1).array(type, a, 24)), kernel_(Random(2).array(type, b, 24)), call_(options) {}

Job::Job(Type type, const Extents& shape, const FftOptions& options)
    : input_(Random(4).array(type, shape)), call_(options) {}

Job::Job(const Extents& shape, const NttCall& call) : input_(words(call.field, shape, 3)), call_(call) {}

Job::Job(const Extents& shape, const LdeCall& call) : input_(words(call.field, shape, 5)), call_(call) {}

Job::Job(const Extents& a, const Extents& b, const PolymulCall& call)
    : input_(words(call.modulus, a, 6)), kernel_(words(call.modulus, b, 7)), call_(call) {}

Job::Job(int index) : Job(numbered(index)) {}

Job Job::spoilt(Real value, std::int64_t first, std::int64_t count) && {
  for (std::int64_t index = first; index < first + count; ++index) input_.set_complex(index, value);
  return std::move(*this);
}

Job Job::numbered(int index) {
  const std::int64_t side = scaled(600, 150);
  switch (index) {
    case 0: return {Type::float32, {side, side + 1}, {5, 5}, direct};
    case tiled_image: return {Type::float32, {side, side + 1}, {9, 12}, transform};
    case 2: return {Type::float64, {side * side}, {70}, transform};
    case 3: return {Type::float64, {side / 2, 140}, {(side / 2) + 5, 141}, transform};
    case 4: return {Type::float32, {side * 100}, {side * 101}, transform};
    case 5: return {Type::int32, {side / 2, side / 2}, {9, 12}, automatic};
    case 6: return {Type::float32, {100}, {100}, transform};
    case 7:
      return Job(Type::float32, {side, side + 1}, {9, 12}, transform)
          .spoilt(nan, side * 70, 1)
          .spoilt(infinity, side * 140, 1);
    case long_ntt: return {{scaled(1 << 19, 1 << 16)}, NttCall{.axis = 0, .out_order = Order::natural}};
    case 9: return {{scaled(67, 5), 4096}, NttCall{.axis = 1, .out_order = Order::bitrev}};
    case 10: return {{4096, scaled(67, 16)}, NttCall{.axis = 0, .out_order = Order::natural}};
    case 11: return {Type::complex64, {1024}, {}};
    case 12: return {Type::complex128, {scaled(3 << 16, 1 << 15)}, {.norm = Norm::ortho}};
    case 13: return {Type::float32, {scaled(2 * 65537, 2 * 4099)}, {.kind = FftKind::real_input}};
    case 14: return {Type::complex64, {side / 2, side / 2 + 1}, {.kind = FftKind::real_output}};
    case 15: return {Type::complex128, {side / 6, 1009}, {}};
    case 16: return {{scaled(1 << 14, 1 << 10), 19}, NttCall{.field = "babybear", .axis = 0, .shift = {31}}};
    case 17:
      return {{3, 2, scaled(1 << 15, 1 << 11)},
              NttCall{.field = mixed_list(), .negacyclic = true, .out_order = Order::bitrev}};
    case 18: return {{scaled(1 << 14, 1 << 9)}, NttCall{.field = "bn254", .inverse = true}};
    case 19:
      return {{scaled(1 << 18, 1 << 12)},
              NttCall{.field = KnownField::of(prime_below(50, 22)), .method = NttMethod::six_step}};
    case 20: return {{scaled(12, 2), 256}, NttCall{.method = NttMethod::direct}};
    case 21: return {{3, scaled(1 << 15, 1 << 11)}, LdeCall{.out_order = Order::bitrev}};
    case 22: return {{scaled(1 << 12, 1 << 8), 16}, LdeCall{.field = "babybear", .blowup = 4, .axis = 0}};
    case 23: return {{scaled(70000, 3000)}, {scaled(50000, 1000)}, PolymulCall{.modulus = "babybear"}};
    case 24:
      return {{scaled(30, 2), 1000},
              {1000},
              PolymulCall{.modulus = KnownField::modulo(two_to(64)), .options = {.wrap = Wrap::negacyclic}}};
    case 25: return {{scaled(5000, 100)}, {scaled(3000, 90)}, PolymulCall{.modulus = curve25519_field()}};
    case 26:
      return Job(Type::complex64, {3, side / 4, side / 3}, {3, 7, 8},
                 {.axes = {1, 2}, .boundary = Boundary::reflect, .method = transform, .correlate = true})
          .spoilt(infinity, side * 10, 3);
    case 27:
      return {
          Type::float32,
          {side / 12, side / 10, side / 8},
          {3, 4, 5},
          ConvolutionOptions{
              .mode = Mode::same, .boundary = Boundary::wrap, .method = transform, .max_memory = 4 << 20}};
    case 28: {
      Job holed =
          Job(Type::float32, {side / 2, side}, {9, 12}, {.nan = NanPolicy::interpolate, .method = transform})
              .spoilt(nan, side * 20, side * 15);
      holed.prepared_ = true;
      return holed;
    }
    case 29: {
      Job whole = Job(Type::float64, {side / 4, 140}, {side / 4, 141}, transform).spoilt(nan, 5, 20);
      whole.kernel_->set(whole.kernel_->size() - 7, -infinity);
      return whole;
    }
    case 30:
      return Job(Type::float16, {side / 2, side / 2}, {3, 4},
                 {.boundary = Boundary::nearest,
                  .nan = NanPolicy::interpolate,
                  .subnormals = Subnormals::flush,
                  .method = direct})
          .spoilt(nan, side * 20, side * 2);
    case 31:
      return Job(Type::float32, {side / 2, side / 2}, {21, 21}, {.exact = true, .rounding = Rounding::down})
          .spoilt(0x1p-140L, side * 20, 3)
          .spoilt(nan, side * 30, 1);
    case 32: {
      Job wide = Job(Type::float64, {side * 100}, {70}, {.exact = true, .method = transform})
                     .spoilt(0x1p-200L, side * 50, 1);
      wide.prepared_ = true;
      return wide;
    }
    case 33:
      return Job(Type::float64, {side / 3, side / 3}, {5, 4},
                 {.exact = true, .rounding = Rounding::zero, .method = direct})
          .spoilt(0x1p-1060L, side, side * 3);
    case 34:
      return {{scaled(1 << 11, 1 << 8), 17},
              LdeCall{.field = "babybear", .blowup = 4, .axis = 0, .coefficients = Coefficients::given}};
    case 35:
      return {{3, scaled(1 << 14, 1 << 10)},
              LdeCall{.out_order = Order::bitrev, .coefficients = Coefficients::written}};
    // Products by schoolbook sums, by overlap-save blocks, and just past a power of two; then a Multiplier.
    case 36: return {{scaled(2000, 100), 20}, {9}, PolymulCall{.modulus = KnownField::modulo(two_to(64))}};
    case 37: return {{400}, {scaled(60000, 6000)}, PolymulCall{.modulus = KnownField::modulo(1000000007)}};
    case 38:
      return {{scaled(1 << 15, 1 << 10) + 20},
              {scaled(1 << 15, 1 << 10) + 21},
              PolymulCall{.modulus = goldilocks}};
    case 39:
      return {{scaled(20, 2), 2048},
              {2048},
              PolymulCall{.modulus = KnownField::modulo(two_to(40)),
                          .options = {.wrap = Wrap::negacyclic},
                          .prepared = true}};
    default:
      return {{3, scaled(1 << 14, 1 << 10)},
              {3, scaled(1 << 14, 1 << 10)},
              PolymulCall{.modulus = mixed_list(), .options = {.wrap = Wrap::negacyclic}}};
  }
}

Job Job::lengthy(int index) {
  switch (index) {
    case 0: return {Type::float32, {400, 400}, {63, 63}, direct};
    case 1: return {Type::float32, {2048, 2048}, {63, 63}, transform};
    case 2: return {Type::float32, {1024, 1024}, {1024, 1024}, transform};
    case 3: return {{1 << 22}, NttCall{.axis = 0, .out_order = Order::bitrev}};
    case 4: return {{1024, 4096}, NttCall{.axis = 1, .out_order = Order::natural}};
    case 5: return {Type::complex64, {1 << 23}, {}};
    case 6: return {Type::complex64, {2048, 4096}, {}};
    case 7: return {{1 << 17, 16}, LdeCall{.axis = 0, .out_order = Order::bitrev}};
    case 8: return {Type::float64, {1024, 1024}, {31, 31}, {.exact = true, .method = transform}};
    case 9: return {Type::float32, {300, 300}, {41, 41}, {.exact = true, .method = direct}};
    case 10: return {{1 << 21}, {24}, PolymulCall{.modulus = KnownField::modulo(two_to(64))}};
    case 11:
      return {{1 << 21}, {1000}, PolymulCall{.modulus = KnownField::modulo(two_to(60)), .prepared = true}};
    default: return {{1 << 19}, {1 << 19}, PolymulCall{.modulus = KnownField::modulo(two_to(60))}};
  }
}

bool Job::waits() const {
  const auto* options = std::get_if<ConvolutionOptions>(&call_);
  return may_allocate() || (options != nullptr && options->nan == NanPolicy::interpolate && !prepared_);
}

Array Job::run(const Device& device) const {
  ReadyJob ready(*this, device);
  ready.run();
  return ready.result();
}

testing::AssertionResult Job::is_right(const Array& result) const {
  return std::visit(
      Overloaded{
          [&](const ConvolutionOptions& options) {
            return within(result, expected_convolution(input_, *kernel_, options));
          },
          [&](const FftOptions& options) { return near(result, fft_reference(input_, options, false)); },
          [&](const PolymulCall& call) { return identical(result, call.expected(input_, *kernel_)); },
          [&](const auto& call) { return identical(result, call.expected(input_)); }},
      call_);
}

ReadyJob::Plan ReadyJob::plan_of(const Job& job, const Device& device) {
  const Layout& layout = job.input_.layout();
  return std::visit(
      Overloaded{[&](const ConvolutionOptions& options) -> Plan {
                   if (job.prepared_) return Convolver(device, layout, job.kernel_->view(), options);
                   return ConvolutionPlan(device, layout, job.kernel_->layout(), options);
                 },
                 [&](const FftOptions& options) -> Plan { return FftPlan(device, layout, options); },
                 [&](const PolymulCall& call) -> Plan {
                   if (call.prepared) return call.multiplier(device, layout, job.kernel_->view());
                   return call.plan(device, layout, job.kernel_->layout());
                 },
                 [&](const auto& call) -> Plan { return call.plan(device, layout); }},
      job.call_);
}

ReadyJob::ReadyJob(const Job& job, const Device& device) : ReadyJob(job, device, plan_of(job, device)) {}

ReadyJob::ReadyJob(const Job& job, const Device& device, Plan plan)
    : job_(&job),
      device_(device),
      plan_(std::move(plan)),
      input_(device, job.input_),
      out_(device, std::visit([](const auto& made) { return made.result_layout(); }, plan_.value())) {
  if (job.kernel_) kernel_.emplace(device, *job.kernel_);
  const auto* extension = std::get_if<LdeCall>(&job.call_);
  if (extension != nullptr && extension->coefficients == Coefficients::written)
    coefficients_.emplace(device, Layout(out_.layout().type(), job.input_.shape()));
}

std::size_t ReadyJob::workspace_bytes() const {
  return std::visit([](const auto& plan) { return plan.workspace_bytes(); }, plan_.value());
}

void ReadyJob::run(const RunOptions& options) {
  const View<void> in = input_.view();
  const View<void> out = out_.view();
  std::visit(Overloaded{[&](const FftPlan& plan) { plan.forward(in, out, options); },
                        [&](const NttPlan& plan) {
                          std::get<NttCall>(job_->call_).inverse ? plan.inverse(in, out, options)
                                                                 : plan.forward(in, out, options);
                        },
                        [&](const LdePlan& plan) {
                          coefficients_ ? plan.run_with_coefficients(in, out, coefficients_->view(), options)
                                        : plan.run(in, out, options);
                        },
                        [&](const Multiplier& plan) { plan.run(in, out, options); },
                        [&](const Convolver& plan) { plan.run(in, out, options); },
                        [&](const auto& plan) { plan.run(in, kernel_->view(), out, options); }},
             plan_.value());
}

}  // namespace papilio::test
