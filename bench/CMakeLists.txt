# The benchmarks. The target `bench` runs each one whose peer is installed.
add_custom_target(bench)

# A step that the target `bench` runs. The console pool keeps the steps from running at once.
function(papilio_bench_step name)
  add_custom_target(run_${name} COMMAND ${ARGN} USES_TERMINAL VERBATIM)
  add_dependencies(bench run_${name})
endfunction()

find_package(Threads REQUIRED)
add_library(papilio_bench_support STATIC problems.cpp table.cpp)
target_link_libraries(papilio_bench_support PUBLIC papilio fmt::fmt Threads::Threads)

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_DOUBLE_LIBRARY fftw3)
find_library(FFTW_FLOAT_LIBRARY fftw3f)
if(FFTW_INCLUDE_DIR AND FFTW_DOUBLE_LIBRARY AND FFTW_FLOAT_LIBRARY)
  add_executable(bench_cpu cpu.cpp fftw_peer.cpp)
  target_include_directories(bench_cpu SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(bench_cpu PRIVATE papilio_bench_support ${FFTW_DOUBLE_LIBRARY} ${FFTW_FLOAT_LIBRARY})
  target_compile_definitions(bench_cpu PRIVATE PAPILIO_WISDOM_DIR="${CMAKE_CURRENT_BINARY_DIR}")
  # The peer's own loops are vectorised in every build type.
  target_compile_options(bench_cpu PRIVATE -O3 -ffp-contract=fast)
  papilio_bench_step(bench_cpu bench_cpu)
else()
  message(STATUS "FFTW is not installed: there will be no bench_cpu")
endif()

if(PAPILIO_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  papilio_bench_step(bench_scipy ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
                     ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/against_scipy.py)
  add_dependencies(run_bench_scipy papilio_python)
else()
  message(STATUS "PAPILIO_PYTHON is off: the benchmarks will leave out SciPy")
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
  add_subdirectory(kernel)
else()
  message(STATUS "The CUDA toolkit is not installed: there will be no bench_cuda")
endif()
