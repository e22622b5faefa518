# The file formats. tests/cli compares them with other programs' files.
add_executable(io_test binary_test.cpp text_test.cpp)
papilio_unity_build(io_test)
target_link_libraries(io_test PRIVATE papilio_io GTest::gtest_main)
add_test(NAME io COMMAND io_test)
