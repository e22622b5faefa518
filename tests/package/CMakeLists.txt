# What can be checked of the package in the build tree. tests/package/run tries the installed forms.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/papilio/*.h*)
file(GLOB mpi_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/papilio/mpi*)
list(REMOVE_ITEM headers ${mpi_headers})
set(check ${CMAKE_CURRENT_SOURCE_DIR}/check-exports)
set(no_plan ${PROJECT_SOURCE_DIR}/src/convolve/no_plan.hpp)
add_test(NAME package.exports
         COMMAND ${check} $<TARGET_FILE:papilio> ${headers} ${PROJECT_SOURCE_DIR}/src/c/bridge.hpp
                 ${PROJECT_SOURCE_DIR}/src/runtime/plan_cache.hpp ${no_plan})
if(PAPILIO_MPI)
  # Both libraries throw Error, and so have its type's symbols.
  add_test(NAME package.mpi_exports
           COMMAND ${check} $<TARGET_FILE:papilio_mpi> ${mpi_headers} ${PROJECT_SOURCE_DIR}/include/papilio/error.hpp ${no_plan})
endif()

foreach(language c cpp)
  add_executable(example_${language} ${PROJECT_SOURCE_DIR}/examples/${language}/convolve_and_ntt.${language})
  target_link_libraries(example_${language} PRIVATE papilio::papilio)
  add_test(NAME example.${language}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-example $<TARGET_FILE:example_${language}>)
endforeach()
if(PAPILIO_FFTW)
  add_executable(example_fftw ${PROJECT_SOURCE_DIR}/examples/fftw/spectrum.c)
  target_link_libraries(example_fftw PRIVATE papilio::fftw3)
  add_test(NAME example.fftw COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-fftw-example $<TARGET_FILE:example_fftw>)
endif()
