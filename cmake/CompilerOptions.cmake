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

# Arithmetic is IEEE's whatever CXXFLAGS say, and kernels fuse a multiply and an add only where they say so.
add_compile_options(-Wall -Wextra -fno-fast-math -ffp-contract=off)

# GCC copies a Layout with `rep movs`, which takes longer to start than the C library's memcpy takes in all.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(PAPILIO_FLAGS_copies -mstringop-strategy=libcall)
endif()

# Flags for each instruction set.
set(PAPILIO_FLAGS_baseline "")
set(PAPILIO_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mf16c)
set(PAPILIO_FLAGS_avx512 ${PAPILIO_FLAGS_avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd)
set(PAPILIO_FLAGS_ifma ${PAPILIO_FLAGS_avx512} -mavx512ifma)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(PAPILIO_ISAS baseline avx2 avx512)
else()
  set(PAPILIO_ISAS baseline)
endif()
if(PAPILIO_WIDEST_ISA)
  list(FIND PAPILIO_ISAS ${PAPILIO_WIDEST_ISA} widest)
  if(widest EQUAL -1)
    list(JOIN PAPILIO_ISAS ", " names)
    message(FATAL_ERROR "PAPILIO_WIDEST_ISA is '${PAPILIO_WIDEST_ISA}'; on this processor use one of: ${names}")
  endif()
  math(EXPR count "${widest} + 1")
  list(SUBLIST PAPILIO_ISAS 0 ${count} PAPILIO_ISAS)
endif()
# IFMA comes with AVX-512, and has only sources of its own.
set(PAPILIO_COMPILED_ISAS ${PAPILIO_ISAS})
if(avx512 IN_LIST PAPILIO_ISAS)
  list(APPEND PAPILIO_COMPILED_ISAS ifma)
endif()

if(PAPILIO_SANITIZE)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "PAPILIO_SANITIZE needs Clang, and the compiler is ${CMAKE_CXX_COMPILER_ID}")
  endif()
  add_compile_options(-fsanitize=${PAPILIO_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PAPILIO_SANITIZE} -fsanitize-link-c++-runtime -lstdc++)
endif()
if(PAPILIO_SANITIZE MATCHES "address")
  # Checks on every reference keep an inlined butterfly's points out of registers, and it takes minutes to compile.
  set(PAPILIO_FLAGS_inlined -fno-sanitize=null,alignment,object-size,pointer-overflow,vptr
      -fno-sanitize-address-use-after-scope -fsanitize-address-outline-instrumentation)
  foreach(isa IN LISTS PAPILIO_COMPILED_ISAS)
    list(APPEND PAPILIO_FLAGS_${isa} ${PAPILIO_FLAGS_inlined})
  endforeach()
endif()

# The standard headers take GCC over a third of its time on a usual file.
function(papilio_precompile_headers target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <bit> <cmath> <cstring> <functional> <map>
      <memory> <mutex> <numeric> <optional> <ranges> <span> <sstream> <string> <variant> <vector>)
  endif()
endfunction()
