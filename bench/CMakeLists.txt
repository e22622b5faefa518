# The benchmarks. The target `bench` runs each one whose peer is installed.
add_custom_target(bench)

# A step that the target `bench` runs. The console pool keeps the steps from running at once.
function(papilio_bench_step name)
  add_custom_target(run_${name} COMMAND ${ARGN} USES_TERMINAL VERBATIM)
  add_dependencies(bench run_${name})
endfunction()

find_package(Threads REQUIRED)
find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
# Results are checked by the tests' oracles.
set(oracles ${PROJECT_SOURCE_DIR}/tests/support)
add_library(papilio_bench_support STATIC
  convolution_problem.cpp elements.cpp exact.cpp fft/problem.cpp floor.cpp methods.cpp ntt_problem.cpp
  product_problem.cpp table.cpp ${oracles}/array.cpp ${oracles}/convolution_items.cpp ${oracles}/convolution_oracle.cpp
  ${oracles}/convolution_rules.cpp ${oracles}/data_kinds.cpp ${oracles}/exact_oracle.cpp
  ${oracles}/exact_sums.cpp ${oracles}/expected.cpp ${oracles}/known_field.cpp ${oracles}/modulus.cpp
  ${oracles}/random.cpp)
papilio_unity_build(papilio_bench_support)
set_source_files_properties(floor.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
target_include_directories(papilio_bench_support PUBLIC . ${PROJECT_SOURCE_DIR}/tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(papilio_bench_support SYSTEM PRIVATE ${GMP_INCLUDE_DIR})
target_link_libraries(papilio_bench_support PUBLIC papilio fmt::fmt Threads::Threads
                      PRIVATE ${MPFR_LIBRARY} ${GMP_LIBRARY})

# It refits the planners' rates, so it sees inside the library. The target `bench` does not run it.
add_executable(bench_rates rates.cpp table.cpp)
target_link_libraries(bench_rates PRIVATE papilio_internal fmt::fmt)

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_DOUBLE_LIBRARY fftw3)
find_library(FFTW_FLOAT_LIBRARY fftw3f)
find_library(FFTW_LONG_LIBRARY fftw3l)
if(FFTW_INCLUDE_DIR AND FFTW_DOUBLE_LIBRARY AND FFTW_FLOAT_LIBRARY AND FFTW_LONG_LIBRARY)
  add_executable(bench_cpu cpu.cpp fftw_peer.cpp flint_peer.cpp)
  # The peer's own loops are vectorised in every build type.
  target_compile_options(bench_cpu PRIVATE -O3 -ffp-contract=fast)
  # FLINT 2 lacks this header, so it is passed over.
  find_path(FLINT_INCLUDE_DIR flint/nmod_types.h)
  find_library(FLINT_LIBRARY flint HINTS ${FLINT_INCLUDE_DIR}/../lib)
  if(FLINT_INCLUDE_DIR AND FLINT_LIBRARY)
    target_include_directories(bench_cpu SYSTEM PRIVATE ${FLINT_INCLUDE_DIR})
    set_source_files_properties(flint_peer.cpp PROPERTIES COMPILE_DEFINITIONS PAPILIO_HAS_FLINT)
    target_link_libraries(bench_cpu PRIVATE ${FLINT_LIBRARY})
    include(CheckCXXSymbolExists)
    block()
      set(CMAKE_REQUIRED_INCLUDES ${FLINT_INCLUDE_DIR})
      unset(PAPILIO_FLINT_FFT_SMALL CACHE)
      check_cxx_symbol_exists(FLINT_HAVE_FFT_SMALL flint/flint.h PAPILIO_FLINT_FFT_SMALL)
    endblock()
    if(NOT PAPILIO_FLINT_FFT_SMALL)
      message(WARNING "This FLINT lacks fft_small, so it is a slow peer: see docs/install.md")
    endif()
  else()
    message(STATUS "FLINT 3 is not installed: products of polynomials will have no peer")
  endif()
  add_executable(bench_fft_cpu fft/cpu.cpp fft/cpu_peers.cpp)
  target_link_libraries(bench_fft_cpu PRIVATE ${FFTW_LONG_LIBRARY} ${CMAKE_DL_LIBS})
  foreach(program bench_cpu bench_fft_cpu)
    target_include_directories(${program} SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
    target_link_libraries(${program} PRIVATE papilio_bench_support ${FFTW_DOUBLE_LIBRARY} ${FFTW_FLOAT_LIBRARY})
    target_compile_definitions(${program} PRIVATE PAPILIO_WISDOM_DIR="${CMAKE_CURRENT_BINARY_DIR}")
    papilio_bench_step(${program} ${program})
  endforeach()
  if(PAPILIO_FFTW)
    # It loads both FFTW and its replacement at run time.
    add_executable(bench_drop_in drop_in.cpp table.cpp)
    add_dependencies(bench_drop_in papilio_fftw3 papilio_fftw3f)
    target_include_directories(bench_drop_in PRIVATE ${PROJECT_SOURCE_DIR}/fftw/include)
    target_compile_definitions(bench_drop_in PRIVATE
      PAPILIO_FFTW3_PATH="$<TARGET_FILE:papilio_fftw3>" PAPILIO_FFTW3F_PATH="$<TARGET_FILE:papilio_fftw3f>")
    target_link_libraries(bench_drop_in PRIVATE papilio fmt::fmt ${CMAKE_DL_LIBS})
    papilio_bench_step(bench_drop_in bench_drop_in)
  endif()
else()
  message(STATUS "FFTW is not installed: there will be no bench_cpu")
endif()

if(PAPILIO_SYCL_ROOT)
  add_executable(bench_sycl sycl.cpp)
  target_link_libraries(bench_sycl PRIVATE papilio_bench_support)
  papilio_bench_step(bench_sycl bench_sycl)
endif()

if(PAPILIO_MPI)
  add_subdirectory(mpi)
endif()

if(PAPILIO_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  papilio_bench_step(bench_wide ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}
                     PAPILIO_COMMAND=$<TARGET_FILE:papilio_cli> ${Python_EXECUTABLE} -m wide)
  add_dependencies(run_bench_wide papilio_python papilio_cli)
else()
  message(STATUS "PAPILIO_PYTHON is off: there will be no wide benchmark")
endif()

find_package(CUDAToolkit 12 QUIET)
if(TARGET CUDA::cufft AND CUDAToolkit_NVCC_EXECUTABLE)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
  enable_language(CUDA)
  add_library(papilio_cufft_peer STATIC cufft_peer.cu)
  # The project's compile options are not nvcc's.
  set_target_properties(papilio_cufft_peer PROPERTIES COMPILE_OPTIONS "" CUDA_STANDARD 17)
  target_link_libraries(papilio_cufft_peer PUBLIC CUDA::cufft CUDA::cudart_static)

  add_executable(bench_cuda cuda.cpp)
  target_link_libraries(bench_cuda PRIVATE papilio_bench_support papilio_cufft_peer)
  papilio_bench_step(bench_cuda bench_cuda)

  add_executable(bench_fft_cuda fft/cuda.cpp fft/cuda_peers.cpp)
  target_link_libraries(bench_fft_cuda PRIVATE papilio_bench_support CUDA::cufft CUDA::cudart_static)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h)
  if(VKFFT_INCLUDE_DIR)
    target_include_directories(bench_fft_cuda SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
    target_compile_definitions(bench_fft_cuda PRIVATE PAPILIO_HAS_VKFFT VKFFT_BACKEND=1)
    target_link_libraries(bench_fft_cuda PRIVATE CUDA::nvrtc CUDA::cuda_driver)
    # VkFFT's headers only write kernels, and take minutes to optimise.
    set_source_files_properties(fft/cuda_peers.cpp PROPERTIES COMPILE_OPTIONS -O0)
  else()
    message(STATUS "VKFFT_INCLUDE_DIR is not set: the benchmarks will leave out VkFFT")
  endif()
  papilio_bench_step(bench_fft_cuda bench_fft_cuda)
  add_subdirectory(kernel)
else()
  message(STATUS "The CUDA toolkit is not installed: there will be no bench_cuda")
endif()
