# Finds each dependency, or else downloads a pinned release of it and builds that as a static library.
include(FetchContent)

set(papilio_downloads ${PROJECT_BINARY_DIR}/downloads)

# Builds the release now, as a project of its own, so that its options and install rules stay out of ours.
# The remaining arguments configure it. Without a network, FETCHCONTENT_SOURCE_DIR_<NAME> can name its sources.
function(papilio_download name url sha256)
  set(stamp ${papilio_downloads}/${name}-${sha256})
  if(EXISTS ${stamp})
    return()
  endif()
  message(NOTICE "${name} is not installed: building ${url}")
  # SOURCE_SUBDIR names no folder, so that nothing is added to this project.
  FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET COMMAND
    ${CMAKE_COMMAND} -S ${source} -B ${binary} -G ${CMAKE_GENERATOR} --no-warn-unused-cli -Wno-deprecated -Wno-dev
    -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF
    -DCMAKE_INSTALL_PREFIX=${papilio_downloads} -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH=${papilio_downloads}
    ${ARGN})
  execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET COMMAND
    ${CMAKE_COMMAND} --build ${binary} --config Release --target install)
  file(TOUCH ${stamp})
endfunction()

# FIND has find_package's arguments, and DOWNLOAD those of papilio_download.
macro(papilio_require name)
  cmake_parse_arguments(papilio_require "" "" "FIND;DOWNLOAD" ${ARGN})
  find_package(${name} ${papilio_require_FIND} QUIET)
  if(NOT ${name}_FOUND)
    papilio_download(${name} ${papilio_require_DOWNLOAD})
    find_package(${name} ${papilio_require_FIND} REQUIRED)
  endif()
endmacro()

list(APPEND CMAKE_PREFIX_PATH ${papilio_downloads})

find_package(OpenMP REQUIRED COMPONENTS CXX)

papilio_require(hwy FIND 1.0.3 DOWNLOAD
  https://github.com/google/highway/archive/refs/tags/1.3.0.tar.gz
  07b3c1ba2c1096878a85a31a5b9b3757427af963b1141ca904db2f9f4afe0bc2
  -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF)

if(PAPILIO_CLI OR PAPILIO_TESTS OR PAPILIO_BENCH)
  papilio_require(fmt FIND 9 DOWNLOAD
    https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz
    8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0
    -DFMT_DOC=OFF -DFMT_TEST=OFF -DFMT_MODULE=OFF)
endif()

if(PAPILIO_CLI)
  papilio_require(CLI11 FIND 2.1 DOWNLOAD
    https://github.com/CLIUtils/CLI11/archive/v2.7.2.tar.gz
    46eef3101da70852ec7af026e09d485ccee81813331c8c6052d39344443b83da
    -DCLI11_BUILD_DOCS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_TESTS=OFF)
  papilio_require(ZLIB DOWNLOAD
    https://gnupg.org/ftp/gcrypt/zlib/zlib-1.3.2.tar.gz
    bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
    -DZLIB_BUILD_SHARED=OFF -DZLIB_BUILD_TESTING=OFF)
  papilio_require(PNG FIND 1.6 DOWNLOAD
    https://downloads.sourceforge.net/project/libpng/libpng16/1.6.59/libpng-1.6.59.tar.gz
    86a3e4b501f7f50e392c4e456ea158893e9a595b1c63eb88c7bb9f6cf8772dad
    -DPNG_SHARED=OFF -DPNG_TESTS=OFF -DPNG_TOOLS=OFF)
  # Only the codecs that need no library but zlib.
  papilio_require(TIFF FIND 4.5 DOWNLOAD
    https://download.osgeo.org/libtiff/tiff-4.7.2.tar.gz
    672bd7d10aee4606171afb864f3570b83340f6a33e2c186dc0512f7145ffdf6a
    -Dtiff-contrib=OFF -Dtiff-cxx=OFF -Dtiff-docs=OFF -Dtiff-tests=OFF -Dtiff-tools=OFF
    -Djbig=OFF -Djpeg=OFF -Dlerc=OFF -Dlibdeflate=OFF -Dlzma=OFF -Dold-jpeg=OFF -Dwebp=OFF -Dzstd=OFF)
  # FindTIFF leaves out what a static libtiff needs.
  target_link_libraries(TIFF::TIFF INTERFACE ZLIB::ZLIB)
endif()

if(PAPILIO_TESTS)
  papilio_require(GTest FIND 1.12 CONFIG DOWNLOAD
    https://github.com/google/googletest/archive/release-1.12.1.tar.gz
    81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2)
endif()
