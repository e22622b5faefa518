# Settings that every target of this project is compiled with.
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
endif()

# Kernels fuse a multiply and an add only where they say so.
add_compile_options(-Wall -Wextra -ffp-contract=off)

# Flags for each instruction set. Without -maes and -mpclmul, Highway falls back to two lanes.
set(PAPILIO_FLAGS_baseline "")
set(PAPILIO_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mf16c -maes -mpclmul)
set(PAPILIO_FLAGS_avx512 ${PAPILIO_FLAGS_avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(PAPILIO_ISAS baseline avx2 avx512)
else()
  set(PAPILIO_ISAS baseline)
endif()
