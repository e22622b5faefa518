# find_package(papilio): gives papilio::papilio, papilio::kernel and, if they were built, papilio::cli,
# papilio::fftw3 and papilio::fftw3f.

# Only the kernel layer's CPU vectors need Highway.
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(hwy 1.0.3 QUIET)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/papilio-targets.cmake)

# COMPONENTS mpi adds papilio::mpi. The project must have C enabled.
if("mpi" IN_LIST papilio_FIND_COMPONENTS)
  find_package(MPI 3 QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/papilio-mpi-targets.cmake OPTIONAL RESULT_VARIABLE papilio_mpi_FOUND)
  endif()
  if(papilio_FIND_REQUIRED_mpi AND NOT papilio_mpi_FOUND)
    set(papilio_FOUND FALSE)
    set(papilio_NOT_FOUND_MESSAGE "papilio::mpi needs MPI for C, and a Papilio that was built with WITH=mpi")
  endif()
endif()
