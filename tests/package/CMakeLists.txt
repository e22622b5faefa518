# What can be checked of the package in the build tree. tests/package/run tries the installed forms.
add_test(NAME package.exports
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-exports $<TARGET_FILE:papilio> ${PROJECT_SOURCE_DIR}/include/papilio)

foreach(language c cpp)
  add_executable(example_${language} ${PROJECT_SOURCE_DIR}/examples/${language}/convolve_and_ntt.${language})
  target_link_libraries(example_${language} PRIVATE papilio::papilio)
  add_test(NAME example.${language}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-example $<TARGET_FILE:example_${language}>)
endforeach()
