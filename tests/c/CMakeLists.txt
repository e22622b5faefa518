# The C interface.
find_package(Threads REQUIRED)
add_executable(c_interface_test interface_test.c)
target_compile_options(c_interface_test PRIVATE -pedantic)
target_link_libraries(c_interface_test PRIVATE papilio Threads::Threads m)
add_test(NAME c.interface COMMAND c_interface_test)
