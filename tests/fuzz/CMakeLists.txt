# Targets for libFuzzer. Only `run` builds them, in a tree of its own, but every tree has their flags for clang-tidy.
function(papilio_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

papilio_fuzzer(c papilio_test_allocator papilio_internal)
if(PAPILIO_CLI)
  papilio_fuzzer(npy papilio_io)
  papilio_fuzzer(text papilio_io)
endif()
