# The library for MPI. It runs the plans of libpapilio, and takes from `papilio_internal` private copies of a few
# routines that keep no state: the checks of options, and arithmetic.
add_library(papilio_mpi SHARED
  c_mpi.cpp convolution.cpp cyclic.cpp exchange.cpp fft.cpp group.cpp guard.cpp halo.cpp local_cells.cpp node.cpp ntt.cpp
  pipeline.cpp plans.cpp rows.cpp runner.cpp scheme.cpp stages.cpp tiles.cpp twiddles.cpp)
papilio_unity_build(papilio_mpi)
add_library(papilio::mpi ALIAS papilio_mpi)
if(NOT PAPILIO_UNITY_BUILD)
  # These have no loop over cells, so they are built for a short compile.
  set_source_files_properties(c_mpi.cpp convolution.cpp fft.cpp halo.cpp ntt.cpp plans.cpp tiles.cpp
                              PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
endif()
target_link_libraries(papilio_mpi PUBLIC papilio MPI::MPI_C PRIVATE papilio_internal)
target_compile_definitions(papilio_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_options(papilio_mpi PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--no-undefined,-z,nodelete)
