# Oracles, comparisons and guarded memory for the C++ tests. Nothing here sees src/.
find_package(Threads REQUIRED)
find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

# Sanitizers would slow the oracles, which already take most of the time.
get_directory_property(options COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX "sanitize")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

# Whoever links this also links the library, shared or static.
add_library(papilio_test_support STATIC
  arithmetic_oracle.cpp array.cpp clip_oracle.cpp compare.cpp convolution_items.cpp convolution_oracle.cpp
  convolution_rules.cpp data_kinds.cpp devices.cpp exact_oracle.cpp exact_sums.cpp expected.cpp fft_oracle.cpp
  field_data.cpp uneven_data.cpp guarded.cpp known_field.cpp modulus.cpp ntt_oracle.cpp random.cpp)
papilio_unity_build(papilio_test_support)
target_include_directories(papilio_test_support PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(papilio_test_support SYSTEM PRIVATE ${GMP_INCLUDE_DIR})
target_link_libraries(papilio_test_support PUBLIC GTest::gtest Threads::Threads
                      PRIVATE ${MPFR_LIBRARY} ${GMP_LIBRARY})
# The oracles would be too slow in a debug build.
target_compile_options(papilio_test_support PRIVATE -O2)

add_executable(support_test support_test.cpp)
target_link_libraries(support_test PRIVATE papilio_test_support papilio GTest::gtest_main)
target_compile_options(support_test PRIVATE -O0)
add_test(NAME support COMMAND support_test --gtest_brief=1)
