// Turns one pass of a Fourier transform into launches of its kernel.
#include "fft/gpu/pass_launch.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "fft/chirp.hpp"
#include "fft/gpu/tile.hpp"

namespace papilio::launch {
namespace {

using gpu::Packing;

/// A pass whose column has more bytes than this multiplies out most of its twiddles.
constexpr i64 full_twiddles_bytes = 8 << 10;

void set_scale(gpu::FourierArray& array, double scale, bool conjugates) {
  for (const int part : {0, 1}) {
    const double signed_scale = part == 1 && conjugates ? -scale : scale;
    array.scale64[part] = std::bit_cast<gpu::u64>(signed_scale);
    array.scale32[part] = static_cast<float>(signed_scale);
  }
}

/// Calls `body` with a zero of the ring's real type.
template <class Body>
void with_real(RingId ring, Body body) {
  if (ring == rings::complex64) return body(0.0F);
  body(0.0);
}

}  // namespace

bool hands_on_pairs(const recipe::FftStage& stage) {
  return stage.kind == FftKind::real_output && stage.halved && !stage.across && stage.padded == 0 &&
         stage.trig.type == 0;
}

FourierPass::FourierPass(const Driver& driver, const recipe::Fft& fft, const recipe::FftStage& stage,
                         const FourierTables& tables, std::size_t index, bool opens, bool closes)
    : driver_(&driver),
      stage_(&stage),
      ring_(fft.ring),
      batch_(recipe::batch_axes(fft, stage)),
      buffer_strides_(stage.shape),
      arguments_(tables.arguments(index)) {
  // A buffer's axes lie in the order in which the source's do.
  i64 stride = 1;
  std::vector<int> order = batch_;
  if (stage.axis >= 0) order.insert(order.begin() + (stage.across ? 1 : 0), stage.axis);
  for (const int axis : order) {
    buffer_strides_[axis] = stride * (hands_on_pairs(stage) && axis != stage.axis ? 2 : 1);
    stride *= axis == stage.axis ? stage.inner_points() : stage.shape[axis];
  }

  const recipe::FftPass& pass = stage.passes[index];
  const bool last = index + 1 == stage.passes.size();
  shape_.single_pass = stage.passes.size() == 1 ? 1 : 0;
  shape_.twists = last ? 0 : 1;
  shape_.convolves = stage.padded > 0 ? shape_.single_pass : 0;
  shape_.sparse_twiddles = pass.length * point_bytes_of(ring_) > full_twiddles_bytes ? 1 : 0;
  set_digits(index);

  shape_.source.type = shape_.sink.type = static_cast<int>(fft.work.type());
  if (hands_on_pairs(stage)) {
    shape_.source.packing = shape_.sink.packing = Packing::pairs;
    shape_.source.type = shape_.sink.type = static_cast<int>(stage.sink_type);
  }
  arguments_.points = stage.points();
  arguments_.twist_angle = ~gpu::u64{0} / stage.inner_points();
  arguments_.trig_length = stage.trig.n;
  if (stage.trig.type > 0 && (opens || closes)) {
    shape_.sine = stage.trig.sine ? 1 : 0;
    shape_.orthogonal = stage.orthogonal ? 1 : 0;
    shape_.trig_length = shape_.single_pass && !shape_.convolves ? static_cast<int>(stage.trig.n) : 0;
  }
  set_scale(arguments_.in, 1, false);
  set_scale(arguments_.out, 1, false);
  if ((opens || closes) && stage.padded > 0 && stage.kind == FftKind::real_input && !stage.halved) {
    shape_.shifted = 1;
    arguments_.shift = recipe::Chirp::shift_of(stage.length);
    arguments_.wrap = stage.padded - stage.length;
  }
  if (opens) set_source(fft, tables);
  if (closes) set_sink(fft, tables);
  if (last && !closes) {  // Between the two transforms of Bluestein's algorithm.
    shape_.sink.multiplied = 1;
    arguments_.out.factors = arguments_.spectrum;
    set_scale(arguments_.out, 1, true);
  }

  shape_.source.unscaled = opens ? 0 : 1;
  shape_.sink.unscaled = last ? 0 : 1;
  shape_.stacked = pass.stacked ? 1 : 0;
  if (shape_.sink.packing == Packing::postprocessed && !shape_.single_pass) set_mirror();
  set_staging(pass);
  set_steps(shape_, pass);
  shape_.threads = threads_for(shape_, ring_, driver.machine());

  FourierJob job{};
  if (opens) job.from.strides = fft.source_strides(stage);
  if (closes) job.to.strides = fft.sink_strides(stage);
  const gpu::FourierArguments planned = bind(job).arguments;
  const gpu::FourierAxis& columns = planned.stack.inner.extent > 1 ? planned.stack.inner : planned.axes[0];
  shape_.source.across =
      columns.extent > 1 && std::abs(columns.in.offset) < std::abs(planned.in.point.offset) ? 1 : 0;
  shape_.sink.across =
      columns.extent > 1 && std::abs(columns.out.offset) < std::abs(planned.out.point.offset) ? 1 : 0;
}

// With passes of 4, 8 and 16 points, the first has the point j1 = {4, 128, 1}, and the digits j3 = {16, 1,
// 32, 1} and j2 = {8, 16, 4, 16}. A later pass takes all earlier outputs k as one digit.
void FourierPass::set_digits(std::size_t index) {
  const std::vector<recipe::FftPass>& passes = stage_->passes;
  const auto before = [&](std::size_t pass) {
    i64 product = 1;
    while (pass > 0) product *= passes[--pass].length;
    return product;
  };
  const auto after = [&](std::size_t pass) { return stage_->inner_points() / before(pass + 1); };
  const auto digit = [&](std::size_t pass) {
    return Digit{passes[pass].length, index == 0 ? after(pass) : before(pass), before(pass),
                 after(pass) * before(index)};
  };
  point_ = digit(index);
  if (index > 0) digits_.push_back({before(index), 1, 1, 0});
  for (std::size_t later = passes.size() - 1; later > index; --later) digits_.push_back(digit(later));
}

void FourierPass::set_source(const recipe::Fft& fft, const FourierTables& tables) {
  const recipe::FftStage& stage = *stage_;
  gpu::FourierEnd& end = shape_.source;
  if (stage.kind == FftKind::real_output)
    end.packing = stage.halved ? Packing::postprocessed : Packing::hermitian;
  if (stage.kind == FftKind::real_input && stage.halved) end.packing = Packing::pairs;
  end.type = static_cast<int>(stage.source_type);
  end.trig = stage.trig.type;
  end.bounded = stage.source_points() < stage.used_points() ? 1 : 0;
  end.multiplied = stage.padded > 0 ? 1 : 0;
  arguments_.in.count = stage.source_points();
  arguments_.in.factors = tables.chirp();
  set_scale(arguments_.in, 1, fft.inverse && stage.trig.type == 0);
}

void FourierPass::set_sink(const recipe::Fft& fft, const FourierTables& tables) {
  const recipe::FftStage& stage = *stage_;
  gpu::FourierEnd& end = shape_.sink;
  const bool real = stage.kind == FftKind::real_output;
  if (stage.halved) end.packing = real ? Packing::pairs : Packing::postprocessed;
  end.type = static_cast<int>(stage.sink_type);
  end.trig = stage.trig.type;
  shape_.fills_spectrum = stage.fills_spectrum ? 1 : 0;
  const bool is_postprocessed = end.packing == Packing::postprocessed;
  arguments_.out.count = stage.kind == FftKind::real_input ? stage.length / 2 + 1 : stage.points();
  end.bounded = arguments_.out.count < stage.inner_points() && !is_postprocessed ? 1 : 0;
  end.multiplied = stage.padded > 0 ? 1 : 0;
  arguments_.out.factors = tables.chirp();
  // Bluestein's algorithm ends with a conjugation, as does an inverse transform, and two cancel. A real
  // output needs none for the inverse, and post-processing applies Bluestein's itself.
  set_scale(arguments_.out, stage.inner_scale(),
            (stage.padded > 0 && !is_postprocessed) != (fft.inverse && stage.trig.type == 0 && !real));
}

// With r = points mod columns, column k mirrors column r - k modulo the columns. The range of k from r / 2 to
// (r + columns) / 2 has one of each pair.
void FourierPass::set_mirror() {
  mirror_ = digits_[0];
  const i64 rest = arguments_.points % mirror_.extent;
  arguments_.mirror = {{}, divide_up(rest, 2), static_cast<int>(arguments_.points / mirror_.extent), rest};
  digits_[0].extent = (rest + mirror_.extent) / 2 - arguments_.mirror.first + 1;
  shape_.mirrored = 1;
}

void FourierPass::set_staging(const recipe::FftPass& pass) {
  const recipe::FftStage& stage = *stage_;
  const bool is_plain = shape_.single_pass && !shape_.convolves;
  // Stores of these two kinds would each fill only a quarter of a sector.
  const bool interleaves =
      is_plain && !stage.across && ((stage.trig.type == 3 && stage.halved) || stage.trig.has_complex_core());
  const bool pairs_terms = is_plain && shape_.source.packing == Packing::postprocessed && stage.trig.type > 0;
  shape_.source.staged = pass.staged || pairs_terms ? 1 : 0;
  shape_.sink.staged = pass.staged || interleaves || shape_.sink.packing == Packing::postprocessed ? 1 : 0;
}

void FourierPass::finish() { kernel = lay_out(shape_, ring_, driver_->machine()); }

void FourierPass::chain_to(FourierPass& next) {
  in_chain_ = next.in_chain_ = true;
  shape_.source.once = next.shape_.sink.once = 1;
  shape_.threads = next.shape_.threads =
      std::min({std::max(shape_.threads, next.shape_.threads), max_threads(shape_, ring_, driver_->machine()),
                max_threads(next.shape_, ring_, driver_->machine())});
  finish();
  next.finish();
  kernel.chained = next.kernel.constants;
  kernel.shared_bytes = std::max(kernel.shared_bytes, next.kernel.shared_bytes);
  kernel.resident = std::min(kernel.resident, next.kernel.resident);
}

FourierPass::Bound FourierPass::bind(const FourierJob& job) const {
  const recipe::FftStage& stage = *stage_;
  const Extents& from = job.from.strides ? *job.from.strides : buffer_strides_;
  const Extents& to = job.to.strides ? *job.to.strides : buffer_strides_;
  const auto in_bytes = bytes_of(static_cast<Type>(shape_.source.type));
  const auto out_bytes = bytes_of(static_cast<Type>(shape_.sink.type));
  const bool reads_pairs = shape_.source.packing == Packing::pairs;
  const bool writes_pairs = shape_.sink.packing == Packing::pairs;

  Bound bound{arguments_, {}};
  gpu::FourierArguments& arguments = bound.arguments;
  gpu::FourierArray& in = arguments.in;
  gpu::FourierArray& out = arguments.out;
  in.data = reinterpret_cast<char*>(job.from.data);
  out.data = reinterpret_cast<char*>(job.to.data);
  in.stride = stage.axis < 0 ? 0 : from[stage.axis] * in_bytes;
  out.stride = stage.axis < 0 ? 0 : to[stage.axis] * out_bytes;
  const auto axis_of = [&](const Digit& digit) {
    return gpu::FourierAxis{digit.extent,
                            {digit.in * in.stride * (reads_pairs ? 2 : 1), digit.in},
                            {digit.out * out.stride * (writes_pairs ? 2 : 1), digit.out},
                            digit.twist};
  };
  in.point = axis_of(point_).in;
  out.point = axis_of(point_).out;
  // The map of a cosine or sine transform finds an element from the start of its line.
  const auto within_line = [&](const Digit& digit) {
    gpu::FourierAxis axis = axis_of(digit);
    if (shape_.source.trig) axis.in.offset = 0;
    if (shape_.sink.trig) axis.out.offset = 0;
    return axis;
  };
  arguments.mirror.axis = within_line(mirror_);

  // The axes of the batch, innermost first. Those that are contiguous in both arrays are joined.
  std::array<WalkAxis, max_rank> batch;
  std::size_t rank = 0;
  i64 in_bits = reinterpret_cast<std::intptr_t>(in.data);
  i64 out_bits = reinterpret_cast<std::intptr_t>(out.data);
  for (const int axis : batch_) {
    const WalkAxis next{stage.shape[axis], from[axis] * in_bytes, to[axis] * out_bytes};
    in_bits |= next.from_stride;
    out_bits |= next.to_stride;
    if (rank > (in_chain_ && digits_.empty() ? 1 : 0) && next.continues(batch[rank - 1])) {
      batch[rank - 1].extent *= next.extent;
    } else {
      batch[rank++] = next;
    }
  }
  const i64 point_bytes = point_bytes_of(ring_);
  const bool has_pairs = in.stride == in_bytes && !shape_.source.bounded &&
                         !math::is_integer(static_cast<Type>(shape_.source.type));
  in.packed = in_bits % point_bytes == 0 && (!reads_pairs || has_pairs) ? 1 : 0;
  out.packed =
      out_bits % point_bytes == 0 && ((!writes_pairs && !shape_.sink.trig) || out.stride == out_bytes) ? 1
                                                                                                       : 0;

  std::size_t taken = 0;
  const auto next_axis = [&] {
    const WalkAxis next = taken < rank ? batch[taken++] : WalkAxis{};
    return gpu::FourierAxis{next.extent, {next.from_stride, 0}, {next.to_stride, 0}, 0};
  };
  i64 columns = shape_.width.value / (shape_.mirrored ? 2 : 1);
  if (shape_.stacked) {
    const gpu::FourierAxis inner = batch[0].extent <= columns ? next_axis() : gpu::FourierAxis{1, {}, {}, 0};
    columns /= inner.extent;
    arguments.stack = {inner, divisor(inner.extent), static_cast<int>(columns)};
  }
  auto digit = digits_.begin();
  for (gpu::FourierAxis& axis : arguments.axes) {
    axis = digit != digits_.end() && !(stage.across && taken == 0) ? within_line(*digit++) : next_axis();
  }
  while (taken < rank) bound.loops.axes[bound.loops.rank++] = batch[--rank];
  arguments.column_tiles = static_cast<gpu::u32>(divide_up(arguments.axes[0].extent, columns));

  const auto is_dense = [&](const gpu::FourierEnd& end, const gpu::FourierArray& array,
                            const gpu::Advance& column, i64 points) {
    const int bytes = gpu::dense_bytes(end, static_cast<int>(point_bytes / 2));
    return !shape_.stacked && (array.packed || bytes < point_bytes) && array.point.offset == bytes &&
                   column.offset == points * bytes
               ? 1
               : 0;
  };
  in.dense =
      is_dense(shape_.source, in, arguments.axes[0].in, shape_.steps[shape_.step_count + 1].count.value);
  out.dense = is_dense(shape_.sink, out, arguments.axes[0].out, shape_.steps[shape_.step_count].count.value);
  return bound;
}

i64 FourierPass::tiles(const gpu::FourierArguments& arguments) {
  i64 tiles = arguments.column_tiles;
  for (const gpu::FourierAxis& axis : std::span(arguments.axes).subspan(1)) tiles *= axis.extent;
  return tiles;
}

void FourierPass::run(const FourierJob& job, Stream stream) const {
  const Bound bound = bind(job);
  with_real(ring_, [&]<class Real>(Real /*zero*/) {
    gpu::Fourier<Real, gpu::Variable<gpu::FourierShape>> functor{bound.arguments, {shape_}};
    bound.loops.for_each([&](i64 from, i64 to) {
      functor.arguments.in.data = bound.arguments.in.data + from;
      functor.arguments.out.data = bound.arguments.out.data + to;
      driver_->launch(kernel, tiles(bound.arguments), &functor, stream);
    });
  });
}

// A group of the chain is the tiles of all columns, at one index of the other axes.
void FourierPass::run_chain(const FourierJob& job, const FourierPass& next, const FourierJob& next_job,
                            std::byte* counters, Stream stream) const {
  const gpu::FourierArguments first = bind(job).arguments;
  const gpu::FourierArguments second = next.bind(next_job).arguments;
  const gpu::Relay relay = start_relay(*driver_, counters, tiles(first) / first.column_tiles,
                                       {first.column_tiles, second.column_tiles}, stream);
  with_real(ring_, [&]<class Real>(Real /*zero*/) {
    using Link = gpu::Fourier<Real, gpu::Fixed<gpu::FourierShape>>;
    const gpu::Chain<Link, Link> functor{relay, {first, {}}, {second, {}}};
    driver_->launch(kernel, relay.blocks(), &functor, stream);
  });
}

}  // namespace papilio::launch
