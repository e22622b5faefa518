# The manual's examples in C and C++. test_manual.py checks that these programs hold each of them.
add_executable(manual_c examples.c)
target_include_directories(manual_c PRIVATE ..)
target_link_libraries(manual_c PRIVATE papilio m)
add_executable(manual_cpp examples.cpp)
target_compile_options(manual_cpp PRIVATE -O0)
target_link_libraries(manual_cpp PRIVATE papilio GTest::gtest_main)
add_test(NAME manual.c COMMAND manual_c)
add_test(NAME manual.cpp COMMAND manual_cpp --gtest_brief=1)

if(PAPILIO_MPI)
  foreach(language c cpp)
    add_executable(manual_ranks_${language} ranks.${language})
    target_link_libraries(manual_ranks_${language} PRIVATE papilio_mpi)
    add_test(NAME manual.ranks.${language}
             COMMAND ${PROJECT_SOURCE_DIR}/scripts/mpirun-here -n 2 $<TARGET_FILE:manual_ranks_${language}>)
  endforeach()
endif()
