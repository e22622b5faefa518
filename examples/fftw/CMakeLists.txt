# Builds a program for FFTW against an installed Papilio.
cmake_minimum_required(VERSION 3.25)
project(spectrum LANGUAGES C)

find_package(papilio 0.1 REQUIRED)
add_executable(spectrum spectrum.c)
target_link_libraries(spectrum PRIVATE papilio::fftw3)
