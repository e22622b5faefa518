# Another project, which takes Papilio from the sources in PAPILIO_SOURCE, or else from an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(PAPILIO_SOURCE)
  add_subdirectory(${PAPILIO_SOURCE} papilio)
  add_executable(convolve_and_ntt ${PAPILIO_SOURCE}/examples/cpp/convolve_and_ntt.cpp)
  target_link_libraries(convolve_and_ntt PRIVATE papilio::papilio)
  add_executable(arithmetic arithmetic.cpp)
  target_link_libraries(arithmetic PRIVATE papilio::papilio)
else()
  find_package(papilio 0.1 REQUIRED)
endif()

add_executable(packets packets.cpp)
target_link_libraries(packets PRIVATE papilio::kernel)
