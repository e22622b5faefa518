# The kernel layer's tests. The checks are compiled once; each target compiles the probes that they run.
find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_package(Threads REQUIRED)
find_package(CUDAToolkit 12 QUIET)
set(PAPILIO_CUDA_ARCH sm_90 CACHE STRING "The GPU that nvcc compiles the kernel layer's tests and benchmark for")

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(built ${CMAKE_CURRENT_BINARY_DIR})
set(headers ${PROJECT_SOURCE_DIR}/include)
include_directories(${here} ${headers})

add_library(kernel_checks OBJECT main.cpp arithmetic_test.cpp atomic_test.cpp field_test.cpp integers_test.cpp
  packet_test.cpp)
papilio_unity_build(kernel_checks)
target_include_directories(kernel_checks SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
target_link_libraries(kernel_checks PUBLIC GTest::gtest ${MPFR_LIBRARY})
add_library(kernel_group_checks OBJECT EXCLUDE_FROM_ALL group_field_test.cpp group_test.cpp launch_test.cpp)
papilio_unity_build(kernel_group_checks)
target_link_libraries(kernel_group_checks PUBLIC GTest::gtest)
# The checks take much longer to optimise than to run.
target_compile_options(kernel_checks PRIVATE -O1)
target_compile_options(kernel_group_checks PRIVATE -O1)

function(kernel_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "kernel;${label}" TIMEOUT 900 SKIP_REGULAR_EXPRESSION "(^|\n)Skipped: ")
endfunction()

kernel_test(kernel_install "" ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component Unspecified
            --prefix ${built}/prefix)
set_tests_properties(kernel_install PROPERTIES FIXTURES_SETUP kernel_prefix)

# Builds and runs examples/kernel against that installation.
function(example_test target label)
  kernel_test(kernel_example_${target} "${label}" ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/examples/kernel
              -DPREFIX=${built}/prefix -DWORK=${built}/example_${target} -DTARGET=${target} -DGENERATOR=${CMAKE_GENERATOR}
              "-DOPTIONS=${ARGN}" -P ${here}/example.cmake)
  set_tests_properties(kernel_example_${target} PROPERTIES FIXTURES_REQUIRED kernel_prefix
                       SKIP_REGULAR_EXPRESSION "there is no CUDA device")
endfunction()

set(feature_avx2 avx2)
set(feature_avx512 avx512bw)
foreach(isa IN LISTS PAPILIO_ISAS)
  add_library(kernel_probes_${isa} OBJECT targets/cpu.cpp)
  # GCC fuses by default, so users' builds do, and the layer must round correctly all the same.
  target_compile_options(kernel_probes_${isa} PRIVATE ${PAPILIO_FLAGS_${isa}} -O2 -ffp-contract=fast)
  target_link_libraries(kernel_probes_${isa} PUBLIC hwy::hwy)
  add_executable(kernel_${isa} targets/cpu_host.cpp)
  target_link_libraries(kernel_${isa} PRIVATE kernel_checks kernel_probes_${isa} Threads::Threads)
  if(feature_${isa})
    target_compile_definitions(kernel_${isa} PRIVATE PAPILIO_NEEDED_FEATURE="${feature_${isa}}")
  endif()
  kernel_test(kernel_${isa} "" kernel_${isa})
endforeach()
example_test(cpu "" -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})

# Processors for which Highway, left to itself, has no target that packets can use.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(processors -march=x86-64-v3 -march=x86-64-v4 -march=sapphirerapids)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  set(processors -mcpu=neoverse-v1 -mcpu=neoverse-n2)
endif()
add_custom_target(kernel_processors ALL)
foreach(flag IN LISTS processors)
  string(REGEX REPLACE ".*=" kernel_example_ name ${flag})
  add_library(${name} OBJECT ${PROJECT_SOURCE_DIR}/examples/kernel/interval_dot.cpp)
  target_compile_options(${name} PRIVATE ${flag})
  target_link_libraries(${name} PRIVATE hwy::hwy)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(kernel_processors ${name})
endforeach()

if(CUDAToolkit_NVCC_EXECUTABLE)
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -arch=${PAPILIO_CUDA_ARCH} -I${here} -I${headers})
  add_custom_command(OUTPUT cuda_probes.o DEPENDS targets/cuda.cu DEPFILE cuda_probes.d
    COMMAND ${nvcc} -Xcompiler=-fPIC -MD -MF cuda_probes.d -c ${here}/targets/cuda.cu -o ${built}/cuda_probes.o)
  add_executable(kernel_cuda EXCLUDE_FROM_ALL ${built}/cuda_probes.o)
  target_link_libraries(kernel_cuda PRIVATE kernel_checks kernel_group_checks CUDA::cudart_static)
  # It takes a minute to compile, so it is built unasked only where there is a driver to run it.
  find_program(PAPILIO_NVIDIA_SMI nvidia-smi)
  if(PAPILIO_NVIDIA_SMI)
    set_target_properties(kernel_cuda PROPERTIES EXCLUDE_FROM_ALL OFF)
    kernel_test(kernel_cuda cuda kernel_cuda)
  else()
    kernel_test(kernel_cuda cuda ${CMAKE_COMMAND} -E echo "Skipped: there is no CUDA device: nvidia-smi was not found")
  endif()
  example_test(cuda cuda -DCMAKE_CUDA_COMPILER=${CUDAToolkit_NVCC_EXECUTABLE})

  find_program(PAPILIO_NVDISASM nvdisasm HINTS ${CUDAToolkit_BIN_DIR})
  kernel_test(kernel_access_width "" ${CMAKE_COMMAND} -DNVCC=${CUDAToolkit_NVCC_EXECUTABLE}
              -DNVDISASM=${PAPILIO_NVDISASM} -DARCH=${PAPILIO_CUDA_ARCH} -DHEADERS=${headers}
              -DSOURCE=${here}/access_width.cu -DWORK=${built} -P ${here}/access_width.cmake)
endif()

if(TARGET CUDA::nvrtc AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
  add_executable(kernel_nvrtc nvrtc_test.cpp)
  target_compile_definitions(kernel_nvrtc PRIVATE PAPILIO_HEADERS="${headers}" PAPILIO_PROBES="${here}"
                             PAPILIO_TOOLKIT="${toolkit_headers}")
  target_link_libraries(kernel_nvrtc PRIVATE GTest::gtest_main CUDA::nvrtc CUDA::cudart_static)
  kernel_test(kernel_nvrtc "" kernel_nvrtc)
endif()

if(PAPILIO_SYCL_ROOT)
  set(icpx ${PAPILIO_SYCL_ROOT}/bin/icpx)
  # The CPU device compiles the probes as it runs them.
  string(REPLACE "cpu" "intel" devices "${PAPILIO_SYCL_TARGETS}")
  papilio_sycl_targets("${devices}" targets)
  add_custom_command(OUTPUT libsycl_probes.so DEPENDS targets/sycl.cpp DEPFILE sycl_probes.d
    COMMAND ${icpx} -std=c++20 -O2 -Xarch_host -O0 -Wall -Wextra -Wno-unused-command-line-argument
            -fsycl ${targets} -fsycl-device-code-split=per_kernel -fp-model=precise
            -ffp-contract=off -Wno-overriding-option -fPIC -I${here} -I${headers} -MD -MF sycl_probes.d -MT ${built}/libsycl_probes.so
            -c ${here}/targets/sycl.cpp -o sycl_probes.o
    COMMAND ${icpx} -fsycl ${targets} -fsycl-device-code-split=per_kernel -fp-model=precise -shared sycl_probes.o
            -Wl,-soname,libsycl_probes.so,-rpath,${PAPILIO_SYCL_ROOT}/lib -o libsycl_probes.so)
  add_custom_target(kernel_probes_sycl DEPENDS libsycl_probes.so)
  add_executable(kernel_sycl $<TARGET_OBJECTS:kernel_checks>)
  add_dependencies(kernel_sycl kernel_probes_sycl)
  target_link_libraries(kernel_sycl PRIVATE kernel_group_checks ${MPFR_LIBRARY} ${built}/libsycl_probes.so)
  # The SYCL runtime needs the libstdc++ that came with it, which only a program's own rpath can choose.
  target_link_options(kernel_sycl PRIVATE LINKER:-rpath,${PAPILIO_SYCL_ROOT}/lib LINKER:--allow-shlib-undefined)
  kernel_test(kernel_sycl sycl kernel_sycl)
  # With an empty cache it is the longest test, so it starts first.
  set_tests_properties(kernel_sycl PROPERTIES ENVIRONMENT SYCL_CACHE_PERSISTENT=1 COST 1000)
  example_test(sycl sycl -DCMAKE_CXX_COMPILER=${icpx})
endif()
