// Decides whether an FftPlan can work on a program's arrays where they lie, or needs a copy of them.
#pragma once

#include <compare>
#include <cstdint>

#include "problem.hpp"

namespace papilio::fftw {

/// Addresses are integers, since a program may plan with pointers that are null or lead nowhere.
using Address = std::uintptr_t;

/// Where an array's real and imaginary parts start. A real array has only the first.
struct Start {
  Address real;
  Address imaginary = 0;

  friend bool operator==(const Start&, const Start&) = default;
};

/// The arrays of one run.
struct Arrays {
  Start in;
  Start out;

  friend bool operator==(const Arrays&, const Arrays&) = default;
};

struct Route {
  /// Exchanging the real and imaginary parts of both arrays reverses the direction of a complex transform.
  /// That makes split arrays interleaved if each real part follows its imaginary part.
  bool swaps_parts = false;
  /// Whether the input is first copied to dense scratch memory.
  bool copies_in = false;
  /// Whether the result is made in dense scratch memory, and copied to the output.
  bool copies_out = false;
  /// Unless it is 0, the first axis is a batch that is done this many items at a time, so that the scratch
  /// is small and stays in the cache.
  i64 piece_length = 0;

  friend auto operator<=>(const Route&, const Route&) = default;
};

class Router {
 public:
  Router(const Problem& problem, int threads);

  /// It is inline because each run on new arrays asks it.
  [[nodiscard]] Route route(const Arrays& arrays) const {
    Route route;
    route.swaps_parts =
        in_.is_complex && out_.is_complex && (is_reversed(arrays.in) || is_reversed(arrays.out));
    const auto routed = [&](const Start& start) {
      return route.swaps_parts ? Start{start.imaginary, start.real} : start;
    };
    const Start in = routed(arrays.in);
    const Start out = routed(arrays.out);
    route.copies_in = !fits_view(in_, in);
    route.copies_out = !fits_view(out_, out) || !out_.is_nested;
    const bool is_in_place = in.real == out.real && works_in_place_;
    if (!route.copies_in && !is_in_place &&
        !for_all_parts(arrays, [&](Address from, Address to) { return are_apart(from, to); }))
      route.copies_out = true;
    if (piece_length_ > 0 && (route.copies_in || route.copies_out || always_has_scratch_) &&
        has_independent_items(arrays))
      route.piece_length = piece_length_;
    return route;
  }

 private:
  /// Bytes, counted from the start of an array.
  struct Span {
    i64 begin = 0;
    i64 end = 0;
  };

  /// What follows from the layout of an array alone.
  struct Side {
    Side(const Layout& layout, bool is_complex);

    bool is_complex;
    /// Whether each stride is a whole number of elements, which for a complex array is an even number of
    /// reals.
    bool has_whole_strides = true;
    /// Whether each stride steps over all that the smaller ones reach, which proves that no elements overlap.
    bool is_nested = true;
    /// Where all the real parts lie, and where those of the first axis's first item do.
    Span all;
    Span item;
    /// The bytes from one of those items to the next.
    i64 item_step = 0;
  };

  [[nodiscard]] bool is_reversed(const Start& start) const {
    return start.real == start.imaginary + real_bytes_;
  }

  /// Whether a View can describe the array.
  [[nodiscard]] bool fits_view(const Side& side, const Start& start) const {
    return (start.real & (real_bytes_ - 1)) == 0 && side.has_whole_strides &&
           (!side.is_complex || start.imaginary == start.real + real_bytes_);
  }

  /// Whether a part of the input ends before a part of the output begins, or the reverse.
  [[nodiscard]] bool are_apart(Address in, Address out) const {
    return in + in_.all.end <= out + out_.all.begin || out + out_.all.end <= in + in_.all.begin;
  }

  /// Whether `holds` is true of each part of the input with each part of the output.
  template <class Relation>
  [[nodiscard]] bool for_all_parts(const Arrays& arrays, const Relation& holds) const {
    const Address other_in = in_.is_complex ? arrays.in.imaginary : arrays.in.real;
    const Address other_out = out_.is_complex ? arrays.out.imaginary : arrays.out.real;
    return holds(arrays.in.real, arrays.out.real) && holds(arrays.in.real, other_out) &&
           holds(other_in, arrays.out.real) && holds(other_in, other_out);
  }

  /// Whether no item of the first axis is written where another is read.
  [[nodiscard]] bool has_independent_items(const Arrays& arrays) const;

  Address real_bytes_;
  Side in_;
  Side out_;
  /// Whether an FftPlan takes the two arrays as in place if they start together.
  bool works_in_place_;
  /// Whether there is a kind whose spectrum goes through scratch memory on any route.
  bool always_has_scratch_;
  /// Zero unless the first axis is a batch of many pieces.
  i64 piece_length_;
};

}  // namespace papilio::fftw
