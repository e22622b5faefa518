# Builds the example against an installed Papilio.
cmake_minimum_required(VERSION 3.25)
project(convolve_and_ntt LANGUAGES C)

find_package(papilio 0.1 REQUIRED)
add_executable(convolve_and_ntt convolve_and_ntt.c)
target_link_libraries(convolve_and_ntt PRIVATE papilio::papilio)
