# An interval dot product and a round of FRI, built against an installed Papilio:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX -DKERNEL_TARGET=cpu|cuda|sycl
# For sycl, add -DCMAKE_CXX_COMPILER=icpx.
cmake_minimum_required(VERSION 3.25)
project(kernel_examples LANGUAGES CXX)

set(KERNEL_TARGET cpu CACHE STRING "cpu, cuda or sycl")
set(CMAKE_CXX_STANDARD 20)
if(KERNEL_TARGET STREQUAL "cuda")
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The GPUs to compile for; newer ones run it too")
  enable_language(CUDA)
endif()

find_package(papilio 0.1 REQUIRED)
link_libraries(papilio::kernel)

if(KERNEL_TARGET STREQUAL "cpu")
  find_package(Threads REQUIRED)
  link_libraries(Threads::Threads)
  # Vectors wider than the baseline's need Highway's headers.
  if(TARGET hwy::hwy)
    add_compile_options(-march=native)
  endif()
elseif(KERNEL_TARGET STREQUAL "cuda")
  set_source_files_properties(fri.cpp interval_dot.cpp PROPERTIES LANGUAGE CUDA)
  # CMake knows this flag only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_EXTENSIONS OFF)
elseif(KERNEL_TARGET STREQUAL "sycl")
  add_compile_options(-fsycl -fp-model=precise -ffp-contract=off -Wno-overriding-option)
  # The SYCL runtime is in the compiler's own prefix.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
  add_link_options(-fsycl -fp-model=precise LINKER:-rpath,${compiler_folder}/../lib)
else()
  message(FATAL_ERROR "KERNEL_TARGET is '${KERNEL_TARGET}'; use cpu, cuda or sycl")
endif()

add_executable(fri fri.cpp)
add_executable(interval_dot interval_dot.cpp)
