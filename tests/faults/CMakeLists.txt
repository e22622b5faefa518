# The library when memory runs out.
add_library(papilio_test_allocator OBJECT allocator.cpp)
target_include_directories(papilio_test_allocator PUBLIC ..)
target_link_options(papilio_test_allocator INTERFACE LINKER:--wrap=posix_memalign,--wrap=free)

add_executable(faults_test allocation_test.cpp)
target_link_libraries(faults_test PRIVATE papilio_test_allocator papilio_internal GTest::gtest_main)
target_compile_options(faults_test PRIVATE -O0)
add_test(NAME faults COMMAND faults_test --gtest_brief=1)
set_tests_properties(faults PROPERTIES TIMEOUT 600)
