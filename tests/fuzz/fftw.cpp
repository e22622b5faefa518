// Fuzzes FFTW's interface. Its planners take any numbers, its wisdom any text, and small transforms of any
// layout are compared with direct sums.
#include <climits>
#include <numeric>

#include "arguments.hpp"
#include "faults/allocator.hpp"
#include "fftw/cases.hpp"
#include "require.hpp"

namespace papilio::fuzz {
namespace {

class FftwCalls : Arguments {
 public:
  using Arguments::Arguments;

  void make_one(bool has_long_batch) {
    const int call = byte() % 8;
    if (call < 4) {
      const std::string fault =
          test::CaseMaker([&](int count) { return byte() % count; }).try_one(has_long_batch);
      require(fault.empty(), fault);
    } else if (call < 7) {
      plan(call);
    } else {
      import_wisdom();
    }
  }

 private:
  int any_rank() {
    return rarely() ? static_cast<int>(std::clamp<std::int64_t>(number(), INT_MIN, 64)) : byte() % 4;
  }
  int any_int() { return static_cast<int>(number()); }

  template <class T, class Draw>
  const T* list(int count, const Draw& draw) {
    if (rarely()) return nullptr;
    auto* const values = room<T>(std::max(count, 0));
    std::generate_n(values, count, draw);
    return values;
  }
  const int* ints(int count) {
    return list<int>(count, [&] { return any_int(); });
  }

  /// It leads nowhere, so a planner that touched an array would crash.
  Real* any_pointer() { return reinterpret_cast<Real*>(byte() < 128 ? 8 * (byte() % 4) : number()); }

  /// The tables of a huge plan fail at once, as on a small machine. Sometimes a small allocation fails too.
  Handle in_shortage(auto planner, auto... arguments) {
    test::start_shortage({.granted = byte() < 224 ? INT64_MAX : byte(), .max_bytes = 2 << 20});
    auto* const made = planner(arguments...);
    test::end_shortage();
    return made;
  }

  Handle plan_many() {
    const auto call = [&](auto planner, auto* in, auto* out, auto... more) {
      return in_shortage(planner, rank_, ints(rank_), any_int(), in, byte() < 128 ? nullptr : ints(rank_),
                         any_int(), any_int(), out, byte() < 128 ? nullptr : ints(rank_), any_int(),
                         any_int(), more..., any_int());
    };
    switch (byte() % 4) {
      case 0: return call(API(plan_many_dft), complex_in_, complex_out_, any_int());
      case 1: return call(API(plan_many_dft_r2c), in_, complex_out_);
      case 2: return call(API(plan_many_dft_c2r), complex_in_, out_);
      default: return call(API(plan_many_r2r), in_, out_, kinds_);
    }
  }

  template <class Dim>
  Handle plan_guru(auto dft, auto r2c, auto c2r, auto r2r, auto split_dft, auto split_r2c, auto split_c2r) {
    const auto any_dim = [&] {
      using Number = decltype(Dim::n);
      return Dim{static_cast<Number>(number()), static_cast<Number>(number()), static_cast<Number>(number())};
    };
    const auto call = [&](auto planner, auto... more) {
      const int batch_rank = any_rank();
      return in_shortage(planner, rank_, list<Dim>(rank_, any_dim), batch_rank,
                         list<Dim>(batch_rank, any_dim), more..., any_int());
    };
    switch (byte() % 7) {
      case 0: return call(dft, complex_in_, complex_out_, any_int());
      case 1: return call(r2c, in_, complex_out_);
      case 2: return call(c2r, complex_in_, out_);
      case 3: return call(r2r, in_, out_, kinds_);
      case 4: return call(split_dft, in_, any_pointer(), out_, any_pointer());
      case 5: return call(split_r2c, in_, out_, any_pointer());
      default: return call(split_c2r, in_, any_pointer(), out_);
    }
  }

  void plan(int call) {
    API(plan_with_nthreads)(byte() < 192 ? 1 : any_int());
    const test::OwnedPlan made(
        call == 4 ? plan_many()
        : call == 5
            ? plan_guru<Iodim>(API(plan_guru_dft), API(plan_guru_dft_r2c), API(plan_guru_dft_c2r),
                               API(plan_guru_r2r), API(plan_guru_split_dft), API(plan_guru_split_dft_r2c),
                               API(plan_guru_split_dft_c2r))
            : plan_guru<Iodim64>(API(plan_guru64_dft), API(plan_guru64_dft_r2c), API(plan_guru64_dft_c2r),
                                 API(plan_guru64_r2r), API(plan_guru64_split_dft),
                                 API(plan_guru64_split_dft_r2c), API(plan_guru64_split_dft_c2r)));
    API(cleanup_threads)();
    if (!made) return;
    require(API(cost)(made.get()) >= 0, "a cost is negative");
    std::free(API(sprint_plan)(made.get()));
  }

  static std::string exported() { return test::taken(API(export_wisdom_to_string)()); }

  void import_wisdom() {
    const std::string start = byte() < 192 ? "(fftw-3.3.10 " API_PREFIX "wisdom " : "";
    API(import_wisdom_from_string)((start + text()).c_str());
    const std::string first = exported();
    API(forget_wisdom)();
    require(API(import_wisdom_from_string)(first.c_str()) == 1 && exported() == first,
            "exported wisdom does not come back");
    API(forget_wisdom)();
  }

  int rank_ = any_rank();
  const Kind* kinds_ = list<Kind>(rank_, [&] { return static_cast<Kind>(choice(FFTW_RODFT11)); });
  Real* in_ = any_pointer();
  Real* out_ = any_pointer();
  Complex* complex_in_ = reinterpret_cast<Complex*>(in_);
  Complex* complex_out_ = reinterpret_cast<Complex*>(out_);
};

}  // namespace
}  // namespace papilio::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Long batches are slow. Almost any mutation changes a checksum, so they cannot crowd out the other inputs.
  papilio::fuzz::FftwCalls({data, size}).make_one(std::accumulate(data, data + size, 0) % 128 == 1);
  return 0;
}
