// The basic, advanced and guru planners, each of which turns its arguments into a Request.
#include <array>
#include <span>

#include "failure.hpp"
#include "plan.hpp"
#include "start.hpp"
#include "threads.hpp"

namespace {

using papilio::fftw::checked_product;
using papilio::fftw::Dimension;
using papilio::fftw::Family;
using papilio::fftw::i64;
using papilio::fftw::refuse;
using papilio::fftw::Request;
using papilio::fftw::start_of;

/// What a planner's name, sign and kinds ask for.
struct Goal {
  Family family;
  bool is_backward = false;
  const Kind* kinds = nullptr;
};

constexpr Goal r2c{Family::r2c};
constexpr Goal c2r{Family::c2r, true};
Goal dft(int sign) { return {Family::dft, sign != FFTW_FORWARD}; }
Goal r2r(const Kind* kinds) { return {Family::r2r, false, kinds}; }

struct Array {
  papilio::fftw::Start start;
  /// The reals that a stride of 1 steps over.
  i64 unit;
};

Array array_of(const Real* real, const Real* imaginary = nullptr) { return {start_of(real, imaginary), 1}; }
Array array_of(const Complex* array) { return {start_of(array), 2}; }

template <class T>
std::span<const T> list_of(const T* values, int rank) {
  if (rank < 0) refuse("a rank is negative");
  if (rank > 0 && values == nullptr) refuse("a list of lengths, axes or kinds is null");
  return {values, static_cast<std::size_t>(rank)};
}

/// `add_axes` fills the request's two lists of axes. A failure gives null.
template <class AddAxes>
Handle make_plan(const Goal& goal, const Array& in, const Array& out, const AddAxes& add_axes) noexcept {
  try {
    Request request{papilio::type_of<Real>, goal.family, goal.is_backward};
    add_axes(request);
    if (goal.family == Family::r2r) {
      const std::span kinds = list_of(goal.kinds, static_cast<int>(request.transformed.size()));
      for (std::size_t axis = 0; axis < kinds.size(); ++axis) request.transformed[axis].kind = kinds[axis];
    }
    return reinterpret_cast<Handle>(
        new papilio::fftw::Plan(request, {in.start, out.start}, papilio::fftw::planner_threads()));
  } catch (const std::exception& error) {
    papilio::fftw::note_refusal(error.what());
    return nullptr;
  }
}

template <class Dim>
Handle plan_guru(const Goal& goal, int rank, const Dim* dims, int batch_rank, const Dim* batch_dims,
                 const Array& in, const Array& out) {
  const auto in_reals = [&](const Dim& dim) {
    return Dimension{dim.n, checked_product(dim.is, in.unit), checked_product(dim.os, out.unit)};
  };
  return make_plan(goal, in, out, [&](Request& request) {
    for (const Dim& dim : list_of(dims, rank)) request.transformed.push_back(in_reals(dim));
    for (const Dim& dim : list_of(batch_dims, batch_rank)) request.batch.push_back(in_reals(dim));
  });
}

/// One array of an advanced planner.
struct Embedding {
  Array array;
  /// The shape of the row-major array that holds each transform's elements, or null.
  const int* shape;
  int stride;
  int distance;

  /// In reals. Without a shape, rows have `row_length` elements and the other axes have their own lengths.
  [[nodiscard]] std::vector<i64> strides(std::span<const int> lengths, i64 row_length) const {
    std::vector<i64> strides(lengths.size(), stride * array.unit);
    for (std::size_t axis = lengths.size(); axis-- > 1;) {
      const i64 natural = axis + 1 == lengths.size() ? row_length : lengths[axis];
      strides[axis - 1] = checked_product(strides[axis], shape != nullptr ? shape[axis] : natural);
    }
    return strides;
  }
};

Handle plan_many(const Goal& goal, int rank, const int* n, int howmany, const Embedding& in,
                 const Embedding& out) {
  return make_plan(goal, in.array, out.array, [&](Request& request) {
    const std::span lengths = list_of(n, rank);
    const auto row_length = [&](const Array& array) -> i64 {
      const i64 length = lengths.empty() ? 1 : lengths.back();
      if (goal.family == Family::dft || goal.family == Family::r2r) return length;
      // A row holds half of a spectrum. In place, so does a row of reals, which is padded for it.
      const bool is_in_place = in.array.start.real == out.array.start.real;
      return array.unit == 2 || is_in_place ? (length / 2 + 1) * 2 / array.unit : length;
    };
    const std::vector<i64> in_strides = in.strides(lengths, row_length(in.array));
    const std::vector<i64> out_strides = out.strides(lengths, row_length(out.array));
    for (std::size_t axis = 0; axis < lengths.size(); ++axis)
      request.transformed.push_back({lengths[axis], in_strides[axis], out_strides[axis]});
    request.batch.push_back({howmany, in.distance * in.array.unit, out.distance * out.array.unit});
  });
}

}  // namespace

// The basic planners.

Handle API(plan_dft_1d)(int n, Complex* in, Complex* out, int sign, unsigned flags) {
  return API(plan_dft)(1, &n, in, out, sign, flags);
}

Handle API(plan_dft_2d)(int n0, int n1, Complex* in, Complex* out, int sign, unsigned flags) {
  return API(plan_dft)(2, std::array{n0, n1}.data(), in, out, sign, flags);
}

Handle API(plan_dft_3d)(int n0, int n1, int n2, Complex* in, Complex* out, int sign, unsigned flags) {
  return API(plan_dft)(3, std::array{n0, n1, n2}.data(), in, out, sign, flags);
}

Handle API(plan_dft)(int rank, const int* n, Complex* in, Complex* out, int sign, unsigned flags) {
  return API(plan_many_dft)(rank, n, 1, in, nullptr, 1, 0, out, nullptr, 1, 0, sign, flags);
}

Handle API(plan_dft_r2c_1d)(int n, Real* in, Complex* out, unsigned flags) {
  return API(plan_dft_r2c)(1, &n, in, out, flags);
}

Handle API(plan_dft_r2c_2d)(int n0, int n1, Real* in, Complex* out, unsigned flags) {
  return API(plan_dft_r2c)(2, std::array{n0, n1}.data(), in, out, flags);
}

Handle API(plan_dft_r2c_3d)(int n0, int n1, int n2, Real* in, Complex* out, unsigned flags) {
  return API(plan_dft_r2c)(3, std::array{n0, n1, n2}.data(), in, out, flags);
}

Handle API(plan_dft_r2c)(int rank, const int* n, Real* in, Complex* out, unsigned flags) {
  return API(plan_many_dft_r2c)(rank, n, 1, in, nullptr, 1, 0, out, nullptr, 1, 0, flags);
}

Handle API(plan_dft_c2r_1d)(int n, Complex* in, Real* out, unsigned flags) {
  return API(plan_dft_c2r)(1, &n, in, out, flags);
}

Handle API(plan_dft_c2r_2d)(int n0, int n1, Complex* in, Real* out, unsigned flags) {
  return API(plan_dft_c2r)(2, std::array{n0, n1}.data(), in, out, flags);
}

Handle API(plan_dft_c2r_3d)(int n0, int n1, int n2, Complex* in, Real* out, unsigned flags) {
  return API(plan_dft_c2r)(3, std::array{n0, n1, n2}.data(), in, out, flags);
}

Handle API(plan_dft_c2r)(int rank, const int* n, Complex* in, Real* out, unsigned flags) {
  return API(plan_many_dft_c2r)(rank, n, 1, in, nullptr, 1, 0, out, nullptr, 1, 0, flags);
}

Handle API(plan_r2r_1d)(int n, Real* in, Real* out, Kind kind, unsigned flags) {
  return API(plan_r2r)(1, &n, in, out, &kind, flags);
}

Handle API(plan_r2r_2d)(int n0, int n1, Real* in, Real* out, Kind kind0, Kind kind1, unsigned flags) {
  return API(plan_r2r)(2, std::array{n0, n1}.data(), in, out, std::array{kind0, kind1}.data(), flags);
}

Handle API(plan_r2r_3d)(int n0, int n1, int n2, Real* in, Real* out, Kind kind0, Kind kind1, Kind kind2,
                        unsigned flags) {
  return API(plan_r2r)(3, std::array{n0, n1, n2}.data(), in, out, std::array{kind0, kind1, kind2}.data(),
                       flags);
}

Handle API(plan_r2r)(int rank, const int* n, Real* in, Real* out, const Kind* kinds, unsigned flags) {
  return API(plan_many_r2r)(rank, n, 1, in, nullptr, 1, 0, out, nullptr, 1, 0, kinds, flags);
}

// The advanced planners.

Handle API(plan_many_dft)(int rank, const int* n, int howmany, Complex* in, const int* inembed, int istride,
                          int idist, Complex* out, const int* onembed, int ostride, int odist, int sign,
                          unsigned /*flags*/) {
  return plan_many(dft(sign), rank, n, howmany, {array_of(in), inembed, istride, idist},
                   {array_of(out), onembed, ostride, odist});
}

Handle API(plan_many_dft_r2c)(int rank, const int* n, int howmany, Real* in, const int* inembed, int istride,
                              int idist, Complex* out, const int* onembed, int ostride, int odist,
                              unsigned /*flags*/) {
  return plan_many(r2c, rank, n, howmany, {array_of(in), inembed, istride, idist},
                   {array_of(out), onembed, ostride, odist});
}

Handle API(plan_many_dft_c2r)(int rank, const int* n, int howmany, Complex* in, const int* inembed,
                              int istride, int idist, Real* out, const int* onembed, int ostride, int odist,
                              unsigned /*flags*/) {
  return plan_many(c2r, rank, n, howmany, {array_of(in), inembed, istride, idist},
                   {array_of(out), onembed, ostride, odist});
}

Handle API(plan_many_r2r)(int rank, const int* n, int howmany, Real* in, const int* inembed, int istride,
                          int idist, Real* out, const int* onembed, int ostride, int odist, const Kind* kinds,
                          unsigned /*flags*/) {
  return plan_many(r2r(kinds), rank, n, howmany, {array_of(in), inembed, istride, idist},
                   {array_of(out), onembed, ostride, odist});
}

// The guru planners.

Handle API(plan_guru_dft)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                          Complex* in, Complex* out, int sign, unsigned /*flags*/) {
  return plan_guru(dft(sign), rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru_dft_r2c)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                              Real* in, Complex* out, unsigned /*flags*/) {
  return plan_guru(r2c, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru_dft_c2r)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                              Complex* in, Real* out, unsigned /*flags*/) {
  return plan_guru(c2r, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru_r2r)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims, Real* in,
                          Real* out, const Kind* kinds, unsigned /*flags*/) {
  return plan_guru(r2r(kinds), rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru_split_dft)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                                Real* ri, Real* ii, Real* ro, Real* io, unsigned /*flags*/) {
  return plan_guru(dft(FFTW_FORWARD), rank, dims, howmany_rank, howmany_dims, array_of(ri, ii),
                   array_of(ro, io));
}

Handle API(plan_guru_split_dft_r2c)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                                    Real* in, Real* ro, Real* io, unsigned /*flags*/) {
  return plan_guru(r2c, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(ro, io));
}

Handle API(plan_guru_split_dft_c2r)(int rank, const Iodim* dims, int howmany_rank, const Iodim* howmany_dims,
                                    Real* ri, Real* ii, Real* out, unsigned /*flags*/) {
  return plan_guru(c2r, rank, dims, howmany_rank, howmany_dims, array_of(ri, ii), array_of(out));
}

// The guru planners, with 64-bit lengths and strides.

Handle API(plan_guru64_dft)(int rank, const Iodim64* dims, int howmany_rank, const Iodim64* howmany_dims,
                            Complex* in, Complex* out, int sign, unsigned /*flags*/) {
  return plan_guru(dft(sign), rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru64_dft_r2c)(int rank, const Iodim64* dims, int howmany_rank, const Iodim64* howmany_dims,
                                Real* in, Complex* out, unsigned /*flags*/) {
  return plan_guru(r2c, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru64_dft_c2r)(int rank, const Iodim64* dims, int howmany_rank, const Iodim64* howmany_dims,
                                Complex* in, Real* out, unsigned /*flags*/) {
  return plan_guru(c2r, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru64_r2r)(int rank, const Iodim64* dims, int howmany_rank, const Iodim64* howmany_dims,
                            Real* in, Real* out, const Kind* kinds, unsigned /*flags*/) {
  return plan_guru(r2r(kinds), rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(out));
}

Handle API(plan_guru64_split_dft)(int rank, const Iodim64* dims, int howmany_rank,
                                  const Iodim64* howmany_dims, Real* ri, Real* ii, Real* ro, Real* io,
                                  unsigned /*flags*/) {
  return plan_guru(dft(FFTW_FORWARD), rank, dims, howmany_rank, howmany_dims, array_of(ri, ii),
                   array_of(ro, io));
}

Handle API(plan_guru64_split_dft_r2c)(int rank, const Iodim64* dims, int howmany_rank,
                                      const Iodim64* howmany_dims, Real* in, Real* ro, Real* io,
                                      unsigned /*flags*/) {
  return plan_guru(r2c, rank, dims, howmany_rank, howmany_dims, array_of(in), array_of(ro, io));
}

Handle API(plan_guru64_split_dft_c2r)(int rank, const Iodim64* dims, int howmany_rank,
                                      const Iodim64* howmany_dims, Real* ri, Real* ii, Real* out,
                                      unsigned /*flags*/) {
  return plan_guru(c2r, rank, dims, howmany_rank, howmany_dims, array_of(ri, ii), array_of(out));
}
