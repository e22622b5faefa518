# FFTW's interface, in each precision.
add_library(papilio_fftw_oracle OBJECT oracle.cpp)
target_include_directories(papilio_fftw_oracle PUBLIC .. ${PROJECT_SOURCE_DIR}/fftw ${PROJECT_SOURCE_DIR}/fftw/include)

foreach(name fftw3 fftw3f)
  add_executable(${name}_test fortran_test.cpp planners_test.cpp services_test.cpp)
  papilio_unity_build(${name}_test)
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE papilio_fftw_oracle papilio::${name} GTest::gtest_main)
  add_test(NAME fftw.${name} COMMAND ${name}_test --gtest_brief=1)
  add_test(NAME fftw.${name}.exports
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports $<TARGET_FILE:papilio_${name}> ${PROJECT_SOURCE_DIR}/fftw/include/fftw3_precision.h)
endforeach()
target_compile_definitions(fftw3f_test PRIVATE PAPILIO_FFTW_SINGLE)
