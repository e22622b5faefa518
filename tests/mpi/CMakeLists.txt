# The geometry needs no MPI. Most other cases share one launch, and run on sub-communicators of its 12 ranks.
add_executable(mpi_geometry_test geometry_test.cpp)
target_link_libraries(mpi_geometry_test PRIVATE papilio_internal GTest::gtest_main)
add_test(NAME mpi.geometry COMMAND mpi_geometry_test --gtest_brief=1)

add_executable(mpi_test handlers_test.cpp machines_test.cpp memory_test.cpp ranks_test.cpp)
papilio_unity_build(mpi_test)
target_link_libraries(mpi_test PRIVATE papilio_test_allocator papilio_test_support papilio_mpi)
add_executable(mpi_c_test c_test.c)
add_executable(example_mpi ${PROJECT_SOURCE_DIR}/examples/mpi/blur.cpp)
foreach(program mpi_geometry_test mpi_test mpi_c_test example_mpi)
  target_compile_options(${program} PRIVATE -O0)
endforeach()
target_link_libraries(mpi_c_test PRIVATE papilio_mpi)
target_link_libraries(example_mpi PRIVATE papilio::mpi)

set(mpirun ${PROJECT_SOURCE_DIR}/scripts/mpirun-here)
add_test(NAME mpi.ranks COMMAND ${mpirun} -n 12 $<TARGET_FILE:mpi_test> --gtest_brief=1 --gtest_filter=-Memory.*)
add_test(NAME mpi.memory COMMAND ${mpirun} -n 3 $<TARGET_FILE:mpi_test> --gtest_brief=1 --gtest_filter=Memory.*)
add_test(NAME mpi.c COMMAND ${mpirun} -n 3 $<TARGET_FILE:mpi_c_test>)
add_test(NAME example.mpi COMMAND ${mpirun} -n 3 $<TARGET_FILE:example_mpi>)
set_tests_properties(example.mpi PROPERTIES PASS_REGULAR_EXPRESSION "the result sums to 9000000\n")
set_tests_properties(mpi.ranks mpi.memory mpi.c example.mpi PROPERTIES RUN_SERIAL ON TIMEOUT 600)

# Three ranks share a device. They come after the conformance suite, which leaves SYCL's kernels in its cache.
foreach(device cuda sycl)
  add_test(NAME mpi.${device} COMMAND ${mpirun} -n 3 $<TARGET_FILE:mpi_test> --gtest_brief=1
           --gtest_filter=Fft.*:Ntt.*:Errors.*:Convolution.WithHalos:Convolution.*ByTheDistributedTransform:Guard.FindsTheDarkCellsOfDenseData)
  set_tests_properties(mpi.${device} PROPERTIES
    ENVIRONMENT "PAPILIO_TEST_DEVICE=${device};HWLOC_PLUGINS_BLACKLIST=hwloc_opencl"
    LABELS ${device} DEPENDS conformance.${device} SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 1200)
endforeach()
