# The C interface.
find_package(Threads REQUIRED)
foreach(name interface convolve field)
  add_executable(c_${name}_test ${name}_test.c)
  target_compile_options(c_${name}_test PRIVATE -pedantic)
  target_link_libraries(c_${name}_test PRIVATE papilio Threads::Threads m)
  add_test(NAME c.${name} COMMAND c_${name}_test)
endforeach()
