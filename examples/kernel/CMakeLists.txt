# The interval dot product, built against an installed Papilio:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX -DKERNEL_TARGET=cpu|cuda|sycl
# For sycl, add -DCMAKE_CXX_COMPILER=icpx.
cmake_minimum_required(VERSION 3.25)
project(interval_dot LANGUAGES CXX)

set(KERNEL_TARGET cpu CACHE STRING "cpu, cuda or sycl")
set(CMAKE_CXX_STANDARD 20)
if(KERNEL_TARGET STREQUAL "cuda")
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to compile for; newer ones run it too")
  enable_language(CUDA)
endif()

find_package(papilio 0.1 REQUIRED)
add_executable(interval_dot main.cpp)
target_link_libraries(interval_dot PRIVATE papilio::kernel)

if(KERNEL_TARGET STREQUAL "cpu")
  find_package(Threads REQUIRED)
  target_link_libraries(interval_dot PRIVATE Threads::Threads)
  # Vectors wider than the baseline's need Highway's headers.
  if(TARGET hwy::hwy)
    target_compile_options(interval_dot PRIVATE -march=native)
  endif()
elseif(KERNEL_TARGET STREQUAL "cuda")
  set_source_files_properties(main.cpp PROPERTIES LANGUAGE CUDA)
  # CMake knows this flag only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set_target_properties(interval_dot PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
elseif(KERNEL_TARGET STREQUAL "sycl")
  target_compile_options(interval_dot PRIVATE -fsycl -fp-model=precise -ffp-contract=off -Wno-overriding-option)
  # The SYCL runtime is in the compiler's own prefix.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
  target_link_options(interval_dot PRIVATE -fsycl -fp-model=precise LINKER:-rpath,${compiler_folder}/../lib)
else()
  message(FATAL_ERROR "KERNEL_TARGET is '${KERNEL_TARGET}'; use cpu, cuda or sycl")
endif()
