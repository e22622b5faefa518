// FFTW and MKL as peers. MKL is opened at run time, because it defines FFTW's functions too.
#include "fft/cpu_peers.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <memory>

#include "fftw.hpp"

namespace papilio::bench {
namespace {

template <class T>
Work fftw_work(FftData& data) {
  using Cell = typename Fftw<T>::Cell;
  const FftProblem& problem = data.problem;
  const auto plan_with = [&]<class In, class Out>(auto planner, In* /*type*/, Out* /*type*/,
                                                  auto... sign) -> Work {
    const auto distance = [&](const Buffer<void>& array) {
      return static_cast<int>(array.layout().size() / problem.batch);
    };
    const auto plan =
        measured<T>(planner, static_cast<int>(problem.lengths.size()), problem.lengths.data(), problem.batch,
                    static_cast<In*>(data.in.data()), nullptr, 1, distance(data.in),
                    static_cast<Out*>(data.out.data()), nullptr, 1, distance(data.out), sign...);
    return [plan] { Fftw<T>::execute(plan.get()); };
  };
  Cell* const cells = nullptr;
  T* const reals = nullptr;
  if (!problem.real)
    return plan_with(Fftw<T>::plan_many, cells, cells, problem.inverse ? FFTW_BACKWARD : FFTW_FORWARD);
  return problem.inverse ? plan_with(Fftw<T>::plan_many_to_real, cells, reals)
                         : plan_with(Fftw<T>::plan_many_from_real, reals, cells);
}

/// The values of mkl_dfti.h.
enum Dfti : int {
  number_of_transforms = 7,
  conjugate_even_storage = 10,
  placement = 11,
  input_strides = 12,
  output_strides = 13,
  input_distance = 14,
  output_distance = 15,
  complex_domain = 32,
  real_domain = 33,
  complex_complex = 39,
  not_in_place = 44,
};

void check_mkl(long status) {
  if (status != 0) throw std::runtime_error("MKL gave status " + std::to_string(status));
}

}  // namespace

Peer fftw_fft(FftData& data) {
  return {"FFTW", data.problem.single ? fftw_work<float>(data) : fftw_work<double>(data)};
}

std::optional<Peer> mkl_fft(FftData& data) {
  setenv("MKL_THREADING_LAYER", "SEQUENTIAL", 1);
  static void* const library = [] {
    constexpr int flags = RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND;
    void* const newer = dlopen("libmkl_rt.so.3", flags);
    return newer != nullptr ? newer : dlopen("libmkl_rt.so.2", flags);
  }();
  if (library == nullptr) return std::nullopt;
  const auto function = [](const std::string& name) {
    return reinterpret_cast<long (*)(void*, ...)>(dlsym(library, ("Dfti" + name).c_str()));
  };

  const FftProblem& problem = data.problem;
  const std::vector<long> lengths(problem.lengths.begin(), problem.lengths.end());
  const std::string create = problem.single ? "CreateDescriptor_s" : "CreateDescriptor_d";
  const Dfti domain = problem.real ? real_domain : complex_domain;
  void* handle = nullptr;
  void* const place = static_cast<void*>(&handle);
  check_mkl(lengths.size() == 1
                ? function(create + "_1d")(place, domain, lengths[0])
                : function(create + "_md")(place, domain, std::ssize(lengths), lengths.data()));
  const std::shared_ptr<void> owner(
      handle, [release = function("FreeDescriptor")](void* made) { release(static_cast<void*>(&made)); });
  check_mkl(function("SetValue")(handle, placement, not_in_place));
  if (problem.real) check_mkl(function("SetValue")(handle, conjugate_even_storage, complex_complex));
  for (const Buffer<void>* array : {&data.in, &data.out}) {
    std::vector<long> strides{0};
    strides.insert(strides.end(), array->layout().strides().end() - std::ssize(lengths),
                   array->layout().strides().end());
    check_mkl(function("SetValue")(handle, array == &data.in ? input_distance : output_distance,
                                   array->layout().size() / problem.batch));
    check_mkl(
        function("SetValue")(handle, array == &data.in ? input_strides : output_strides, strides.data()));
  }
  check_mkl(function("SetValue")(handle, number_of_transforms, long{problem.batch}));
  check_mkl(function("CommitDescriptor")(handle));
  return Peer{"MKL", [owner, compute = function(problem.inverse ? "ComputeBackward" : "ComputeForward"),
                      in = data.in.data(), out = data.out.data()] { compute(owner.get(), in, out); }};
}

}  // namespace papilio::bench
