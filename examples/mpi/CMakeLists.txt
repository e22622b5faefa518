# Builds the example against an installed Papilio.
cmake_minimum_required(VERSION 3.25)
project(blur LANGUAGES C CXX)

find_package(papilio 0.1 REQUIRED COMPONENTS mpi)
add_executable(blur blur.cpp)
target_link_libraries(blur PRIVATE papilio::mpi)
