cmake_minimum_required(VERSION 3.25)
project(papilio VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fast transforms and convolution, in floating point and exact arithmetic")

option(PAPILIO_CLI "Build the papilio command" ${PROJECT_IS_TOP_LEVEL})
option(PAPILIO_TESTS "Build the tests" OFF)
option(PAPILIO_BENCH "Build the benchmarks" OFF)
option(PAPILIO_PYTHON "Build the Python package" OFF)
set(PAPILIO_SYCL_ROOT "" CACHE PATH "A oneAPI DPC++ prefix with bin/icpx; when set, the SYCL plug-in is built")
option(PAPILIO_SYCL_SANITIZE "Also build and test the SYCL plug-in under the device sanitizers" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(CompilerOptions)
include(Dependencies)

add_subdirectory(src)
include(Install)

if(PAPILIO_TESTS)
  enable_language(C)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PAPILIO_BENCH)
  add_subdirectory(bench)
endif()
