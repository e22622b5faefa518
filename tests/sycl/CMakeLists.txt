# What only SYCL has. The project's own compiler builds the host code of a program that makes queues.
add_executable(sycl_queue_test queue_test.cpp)
target_include_directories(sycl_queue_test SYSTEM PRIVATE ${PAPILIO_SYCL_ROOT}/include)
target_compile_definitions(sycl_queue_test PRIVATE SYCL_DISABLE_FSYCL_SYCLHPP_WARNING)
target_compile_options(sycl_queue_test PRIVATE -O0 -Wno-deprecated-declarations)
target_link_libraries(sycl_queue_test PRIVATE papilio GTest::gtest_main ${PAPILIO_SYCL_ROOT}/lib/libsycl.so)
target_link_options(sycl_queue_test PRIVATE LINKER:--allow-shlib-undefined)
add_test(NAME sycl.queues COMMAND sycl_queue_test --gtest_brief=1)
set_tests_properties(sycl.queues PROPERTIES LABELS sycl TIMEOUT 600)
