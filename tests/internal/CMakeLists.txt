# Tests that reach behind the public interface.
add_executable(internal_test compiler_test.cpp cores_test.cpp disk_cache_test.cpp field_laws_test.cpp
  kernels_test.cpp long_sums_test.cpp machines_test.cpp noise_test.cpp overlap_test.cpp pinned_memory_test.cpp plan_cache_test.cpp primes_test.cpp
  ring_test.cpp small_problems_test.cpp)
papilio_unity_build(internal_test)
target_link_libraries(internal_test PRIVATE papilio_test_checks papilio_internal GTest::gtest_main)
set_source_files_properties(field_laws_test.cpp ring_test.cpp PROPERTIES COMPILE_OPTIONS "${PAPILIO_FLAGS_inlined}")

set(fake_nvrtc ${CMAKE_CURRENT_BINARY_DIR}/fake-nvrtc)
set(majors 12 13)
set(oldest_architectures 70 75)
foreach(major oldest IN ZIP_LISTS majors oldest_architectures)
  add_library(fake_nvrtc${major} MODULE fake_nvrtc.c)
  target_compile_definitions(fake_nvrtc${major} PRIVATE MAJOR=${major} OLDEST=${oldest})
  set_target_properties(fake_nvrtc${major} PROPERTIES
    OUTPUT_NAME nvrtc SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY ${fake_nvrtc})
  add_dependencies(internal_test fake_nvrtc${major})
endforeach()
set_source_files_properties(compiler_test.cpp PROPERTIES COMPILE_DEFINITIONS PAPILIO_FAKE_NVRTC="${fake_nvrtc}")

function(papilio_internal_test name filter)
  add_test(NAME internal.${name} COMMAND internal_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(internal.${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

papilio_internal_test(cpu -Nvrtc*:Kernels.*)
papilio_internal_test(gpu-plans Kernels.*)
papilio_internal_test(nvrtc Nvrtc*)
# The loader's cache would find NVRTC's second library in a toolkit, which a machine with only a wheel lacks.
find_program(PAPILIO_LOADER ld.so)
if(PAPILIO_LOADER AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME internal.nvrtc-without-cache COMMAND ${PAPILIO_LOADER} --inhibit-cache $<TARGET_FILE:internal_test>
    --gtest_brief=1 --gtest_filter=Nvrtc.CompilesForTheOldestCards)
endif()
papilio_internal_test(cuda *SmallMachines*:LongSums*:Noise.*:EachKindOfKernel*:EachDeviceAllocation* PAPILIO_TEST_DEVICE=cuda)
set_tests_properties(internal.cuda PROPERTIES LABELS cuda)

if(PAPILIO_SYCL_ROOT)
  set(sycl PAPILIO_TEST_DEVICE=sycl)
  set(plugin PAPILIO_SYCL_PLUGIN=$<TARGET_FILE_DIR:papilio>/libpapilio_sycl)
  papilio_internal_test(sycl *SmallMachines*:LongSums* ${sycl} ${plugin}.so)
  set_tests_properties(internal.sycl PROPERTIES LABELS sycl)
endif()
if(PAPILIO_SYCL_SANITIZE)
  # The pool of workspaces lasts until the process ends, and would count as a leak.
  foreach(sanitizer address thread)
    # Optimising the instrumented kernels would take minutes.
    papilio_internal_test(sycl-${sanitizer} EachKindOfKernel.* PAPILIO_TEST_DEVICE=sycl
                          SYCL_PROGRAM_COMPILE_OPTIONS=-cl-opt-disable UR_LAYER_ASAN_OPTIONS=detect_leaks:0
                          ${plugin}_${sanitizer}.so)
    # The thread sanitizer reports a race, and exits with 0.
    set_tests_properties(internal.sycl-${sanitizer} PROPERTIES
      LABELS sycl-sanitize FAIL_REGULAR_EXPRESSION "(ERROR|WARNING): DeviceSanitizer;SKIPPED")
  endforeach()
endif()

foreach(isa IN LISTS PAPILIO_COMPILED_ISAS)
  add_test(NAME internal.symbols-${isa} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-symbols ${isa}_target $<TARGET_OBJECTS:papilio_${isa}>)
endforeach()
