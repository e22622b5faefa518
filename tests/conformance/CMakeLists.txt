# The conformance suite: one program, run on each instruction set and each kind of device.
add_library(papilio_test_checks STATIC checks.cpp field_checks.cpp filter_checks.cpp job.cpp)
papilio_unity_build(papilio_test_checks)
target_link_libraries(papilio_test_checks PUBLIC papilio_test_support)
# Its time goes into the oracles and the library, so optimising these files would only slow the build.
target_compile_options(papilio_test_checks PUBLIC -O0)

add_executable(conformance
  arrays_test.cpp bit_reverse_test.cpp cases_test.cpp clip_test.cpp convolve_axes_test.cpp
  convolve_memory_test.cpp convolve_noise_test.cpp convolve_random_test.cpp convolve_shapes_test.cpp
  convolve_test.cpp convolve_values_test.cpp
  errors_test.cpp exact_data_test.cpp
  exact_floats_test.cpp exact_integers_test.cpp exact_memory_test.cpp exact_primes_test.cpp fft_cosine_test.cpp
  fft_test.cpp
  field_errors_test.cpp field_test.cpp filters_test.cpp graph_test.cpp layers_test.cpp lde_test.cpp main.cpp
  match_test.cpp memory_test.cpp
  ntt_fields_test.cpp ntt_huge_test.cpp ntt_layouts_test.cpp ntt_rows_test.cpp ntt_test.cpp
  polymul_methods_test.cpp polymul_test.cpp runtime_test.cpp separable_test.cpp)
papilio_unity_build(conformance)
target_link_libraries(conformance PRIVATE papilio_test_checks papilio)
set_source_files_properties(ntt_test.cpp PROPERTIES
  COMPILE_DEFINITIONS PAPILIO_TEST_VECTORS="${PROJECT_SOURCE_DIR}/../shared/vectors")

# The tests that share plans and devices among threads, or split a run among them.
if(PAPILIO_SANITIZE MATCHES "thread")
  add_executable(concurrency bit_reverse_test.cpp field_test.cpp main.cpp runtime_test.cpp)
  target_link_libraries(concurrency PRIVATE papilio_test_checks papilio)
  add_test(NAME concurrency COMMAND concurrency --gtest_brief=1 --gtest_filter=*Threads*:LongJobs.*:Executor.*-Fork.*)
endif()

function(papilio_conformance_test name)
  add_test(NAME conformance.${name} COMMAND conformance --gtest_brief=1)
  set_tests_properties(conformance.${name} PROPERTIES ENVIRONMENT "${ARGN}" SKIP_RETURN_CODE 77)
endfunction()

foreach(isa IN LISTS PAPILIO_ISAS)
  papilio_conformance_test(${isa} PAPILIO_TEST_DEVICE=cpu PAPILIO_ISA=${isa})
endforeach()
if(ifma IN_LIST PAPILIO_COMPILED_ISAS)
  papilio_conformance_test(avx512-ifma PAPILIO_TEST_DEVICE=cpu PAPILIO_ISA=avx512-ifma)
endif()
foreach(device cuda sycl)
  papilio_conformance_test(${device} PAPILIO_TEST_DEVICE=${device})
  set_tests_properties(conformance.${device} PROPERTIES LABELS ${device})
endforeach()
