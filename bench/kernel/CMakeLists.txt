# The kernel layer against hand-written CUDA. The parent adds this folder once CUDA is enabled.
# CMake knows this flag only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
add_executable(bench_kernel overhead.cu)
target_include_directories(bench_kernel PRIVATE ${PROJECT_SOURCE_DIR}/include)
# The project's compile options are not nvcc's.
set_target_properties(bench_kernel PROPERTIES COMPILE_OPTIONS "" CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
papilio_bench_step(bench_kernel bench_kernel)
