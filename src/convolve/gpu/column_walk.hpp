// What two kernels of direct sums share, in which a thread keeps a small window in registers and walks down a
// column of the signal. Neighbouring threads have neighbouring columns and read them through L1, so no shared
// memory is needed, and the rows of small images share warps.
#pragma once

#include "convolve/job.hpp"
#include "convolve/window_size.hpp"
#include "device/gpu/forms.hpp"

namespace papilio::gpu {

struct WalkShape {
  /// The Types of the signal, of the filter and of the result.
  int signal;
  int filter;
  int result;
  /// The rows and the columns of the window. With one row, a thread steps along that row, and else down the
  /// rows.
  int rows;
  int columns;
};
PAPILIO_KERNEL constexpr int phase_count(const WalkShape& /*shape*/) { return 0; }

struct WalkArguments {
  static constexpr int threads = math::WindowSize::threads;
  /// A thread loads this many steps before it uses any, so that their latencies overlap.
  static constexpr int depth = 4;

  /// The window spans the job's axes from `outer_axes` on: the columns, and the rows if it has several.
  math::Convolution job;
  int outer_axes;
  math::Axis rows;
  math::Axis columns;
  /// A walk starts in one of `span` columns, and in one of `segments` of the rows. It has up to `steps`. With
  /// one row, those are `span` columns apart.
  u32 span;
  u32 segments;
  int steps;
  /// The walks of the launch, or through one filter. It also leaves no padding for a derived struct to reuse.
  u32 walks;
};

/// Calls `body(i)` for each i under `count`, which is at most Max. In the fixed form, i can index registers.
template <int Max, class Form, class Body>
PAPILIO_KERNEL void repeat_up_to(const Form& /*form*/, int count, Body body) {
  Form::template repeat<Max>([&](int i) PAPILIO_INLINE {
    if (i < count) body(i);
  });
}

/// The cells of the signal that a walk meets. Step 0 has the window's width of them from column x of row y
/// on. Each later one lies `direction` rows further, or as many spans if the window has one row.
template <class Form>
struct SignalWalk {
  using Cells = float[WalkArguments::depth][math::WindowSize::max_columns];

  const Form& form;
  const WalkArguments& arguments;
  const char* plane;
  int y;
  int x;
  int direction;
  int steps;

  [[nodiscard]] PAPILIO_KERNEL bool has_row(int step) const {
    return step < steps && (form.shape.rows == 1 || u32(y + direction * step) < u32(arguments.rows.signal));
  }
  [[nodiscard]] PAPILIO_KERNEL int column_at(int step) const {
    return form.shape.rows == 1 ? x + direction * step * int(arguments.span) : x;
  }

  /// Reads `depth` steps. Cells outside the signal are zeros.
  PAPILIO_KERNEL void read(int first, Cells& cells) const {
    const auto type = Type(form.shape.signal);
    const i64 bytes = type == Type::float32 ? 4 : type <= Type::int8 || type == Type::uint8 ? 1 : 2;
    // With a constant stride, the loads of a step share one address.
    Form::branch(arguments.columns.signal_stride == bytes, [&](bool is_dense) PAPILIO_INLINE {
      const i64 stride = is_dense ? bytes : arguments.columns.signal_stride;
      const i64 step_bytes =
          direction * (form.shape.rows == 1 ? arguments.span * stride : arguments.rows.signal_stride);
      const char* row = plane + (y * arguments.rows.signal_stride + x * stride + first * step_bytes);
      Form::template repeat<WalkArguments::depth>([&](int ahead) PAPILIO_INLINE {
        const u32 width = has_row(first + ahead) ? u32(arguments.columns.signal) : 0;
        repeat_up_to<math::WindowSize::max_columns>(form, form.shape.columns, [&](int j) PAPILIO_INLINE {
          cells[ahead][j] =
              u32(column_at(first + ahead) + j) < width ? math::read_real<float>(row + j * stride, type) : 0;
        });
        row += step_bytes;
      });
    });
  }
};

}  // namespace papilio::gpu
