# find_package(papilio): gives papilio::papilio, papilio::kernel and, if it was built, papilio::cli.

# Only the kernel layer's CPU vectors need Highway.
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(hwy 1.0.3 QUIET)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/papilio-targets.cmake)
