# Finds each dependency, or else downloads a pinned release of it and builds that as a static library.
include(FetchContent)

# Later calls of find_package(NAME) are answered with the download. SET lists the dependency's own options,
# as NAME=VALUE.
function(papilio_download name url sha256)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" SET)
  message(STATUS "${name} is not installed: using ${url}")
  # SOURCE_SUBDIR names no folder, so that the project is added below, without its install rules.
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)

  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  foreach(setting IN LISTS arg_SET)
    string(REPLACE "=" ";" setting ${setting})
    set(${setting})
  endforeach()
  add_subdirectory(${source} ${binary} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)

find_package(hwy 1.0.3 QUIET)
if(NOT TARGET hwy::hwy)
  papilio_download(hwy https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
    566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e
    SET HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF HWY_ENABLE_INSTALL=OFF HWY_ENABLE_TESTS=OFF)
  add_library(hwy::hwy ALIAS hwy)
endif()

find_package(fmt 9 QUIET)
if(NOT TARGET fmt::fmt)
  papilio_download(fmt https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz
    8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)
endif()

if(PAPILIO_CLI)
  find_package(CLI11 2.1 QUIET)
  if(NOT TARGET CLI11::CLI11)
    papilio_download(CLI11 https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
      46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da)
  endif()
  find_package(PNG 1.6 REQUIRED)
  find_package(TIFF 4.5 REQUIRED)
endif()

if(PAPILIO_TESTS)
  find_package(GTest 1.12 CONFIG QUIET)
  if(NOT TARGET GTest::gtest)
    papilio_download(GTest https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz
      81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2 SET INSTALL_GTEST=OFF)
  endif()
endif()

if(PAPILIO_BENCH)
  find_package(benchmark 1.7 QUIET)
  if(NOT TARGET benchmark::benchmark)
    papilio_download(benchmark https://github.com/google/benchmark/archive/refs/tags/v1.7.1.tar.gz
      6430e4092653380d9dc4ccb45a1e2dc9259d581f4866dc0759713126056bc1d7
      SET BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF BENCHMARK_ENABLE_WERROR=OFF)
  endif()
endif()
