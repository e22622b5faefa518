# The library: `papilio` is shared and exports the public names; `papilio_internal` has them all, for tests.
find_package(Threads REQUIRED)

# Each instruction set adds its own flags to the baseline, so a wider -march in CXXFLAGS is taken back first.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mno-avx)
endif()

add_library(papilio_headers INTERFACE)
target_include_directories(papilio_headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(papilio_headers SYSTEM INTERFACE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB kernel_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ../include/papilio/type.hpp ../include/papilio/kernel/*.hpp ../include/papilio/kernel/cuda/*.hpp
  math/*.hpp math/exact/*.hpp backend/gpu/*.hpp backend/gpu/exact/*.hpp)
list(TRANSFORM kernel_headers PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kernel_header_paths)
add_custom_command(OUTPUT ${generated}/kernel_sources.cpp ${generated}/kernel_digest.hpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDER=${generated} "-DHEADERS=${kernel_headers}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_kernels.cmake
  DEPENDS embed_kernels.cmake ${kernel_header_paths} VERBATIM)
add_custom_target(papilio_kernel_sources DEPENDS ${generated}/kernel_sources.cpp)

file(GLOB c_interface CONFIGURE_DEPENDS api/c_*.cpp)
add_library(papilio_objects OBJECT
  ${c_interface}
  api/array.cpp api/bit_reverse.cpp api/cells.cpp api/clip.cpp api/convolve.cpp api/device.cpp api/elements.cpp api/exact.cpp
  api/fft.cpp api/field.cpp api/lde.cpp api/ntt.cpp api/operands.cpp api/polymul.cpp api/streaming.cpp api/transform.cpp
  backend/cpu/backend.cpp backend/cpu/cell_program.cpp backend/cpu/cores.cpp backend/cpu/ntt_program.cpp
  backend/cpu/pool.cpp backend/cpu/sweep.cpp backend/cpu/team.cpp
  backend/cpu/convolution/clip_program.cpp backend/cpu/convolution/mender.cpp backend/cpu/convolution/sum_program.cpp
  backend/cpu/convolution/tile_program.cpp backend/cpu/convolution/transform.cpp backend/cpu/convolution/window.cpp
  backend/cpu/exact/crew.cpp backend/cpu/exact/input.cpp backend/cpu/exact/programs.cpp
  backend/cpu/fft/line.cpp backend/cpu/fft/program.cpp backend/cpu/fft/split_line.cpp backend/cpu/fft/staging.cpp
  backend/cpu/fft/stage.cpp backend/cpu/fft/steps.cpp
  backend/cpu/instruction_sets_$<IF:$<IN_LIST:avx2,${PAPILIO_ISAS}>,x86,other>.cpp
  backend/cuda/backend.cpp backend/cuda/compiler.cpp backend/cuda/disk_cache.cpp backend/cuda/graphs.cpp
  backend/cuda/host_memory.cpp
  ${generated}/kernel_sources.cpp
  backend/launch/cell_program.cpp backend/launch/clip_program.cpp backend/launch/driver.cpp
  backend/launch/mender.cpp backend/launch/sum_program.cpp backend/launch/tile_launches.cpp
  backend/launch/tile_program.cpp backend/launch/exact/modular.cpp backend/launch/exact/program.cpp
  backend/launch/ntt_program.cpp backend/launch/tables.cpp
  backend/launch/passes.cpp backend/launch/fft_program.cpp backend/launch/fourier_pass.cpp
  backend/launch/fourier_tables.cpp backend/launch/fourier_tile.cpp
  backend/sycl/backend.cpp
  base/layout.cpp base/overlap.cpp base/uint256.cpp
  convolve/arrangement.cpp convolve/block_tiles.cpp convolve/choice.cpp convolve/clip.cpp convolve/mending.cpp
  convolve/planner.cpp convolve/request.cpp convolve/streaming.cpp convolve/sums.cpp convolve/vector_tiles.cpp
  convolve/exact/primes.cpp convolve/exact/tiles.cpp
  fft/block_passes.cpp fft/factors.cpp fft/planner.cpp fft/vector_passes.cpp
  ntt/block_passes.cpp ntt/field.cpp ntt/planner.cpp ntt/primes.cpp ntt/product.cpp ntt/vector_passes.cpp
  recipe/convolution.cpp recipe/fft.cpp recipe/field_tables.cpp recipe/modular.cpp recipe/network.cpp recipe/ntt.cpp
  recipe/exact_memory.cpp recipe/exact_primes.cpp recipe/planning.cpp recipe/roots.cpp recipe/twiddles.cpp)
target_link_libraries(papilio_objects PRIVATE papilio_headers OpenMP::OpenMP_CXX)
target_include_directories(papilio_objects PRIVATE ${generated})
list(LENGTH PAPILIO_ISAS isa_count)
set_source_files_properties(backend/cpu/instruction_sets_x86.cpp PROPERTIES COMPILE_DEFINITIONS PAPILIO_ISA_COUNT=${isa_count})
add_dependencies(papilio_objects papilio_kernel_sources)
set(objects $<TARGET_OBJECTS:papilio_objects>)

set(vector_bytes_baseline 16)
set(vector_bytes_avx2 32)
set(vector_bytes_avx512 64)
foreach(isa IN LISTS PAPILIO_ISAS)
  add_library(papilio_${isa} OBJECT
    backend/cpu/isa/clip.cpp backend/cpu/isa/fft.cpp backend/cpu/isa/complex.cpp backend/cpu/isa/goldilocks.cpp
    backend/cpu/isa/field_stages.cpp backend/cpu/isa/float_field.cpp backend/cpu/isa/wide_field.cpp
    backend/cpu/isa/word_field.cpp backend/cpu/isa/routines.cpp
    backend/cpu/isa/exact.cpp backend/cpu/isa/modular.cpp backend/cpu/isa/mend.cpp backend/cpu/isa/rows.cpp backend/cpu/isa/sums.cpp)
  target_compile_options(papilio_${isa} PRIVATE ${PAPILIO_FLAGS_${isa}})
  target_compile_definitions(papilio_${isa} PRIVATE PAPILIO_ISA_NAME="${isa}" PAPILIO_VECTOR_BYTES=${vector_bytes_${isa}})
  target_link_libraries(papilio_${isa} PRIVATE papilio_headers)
  list(APPEND objects $<TARGET_OBJECTS:papilio_${isa}>)
endforeach()

set(system_libraries OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})

add_library(papilio SHARED ${objects})
add_library(papilio::papilio ALIAS papilio)
target_compile_features(papilio PUBLIC cxx_std_20)
target_include_directories(papilio PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(papilio PRIVATE ${system_libraries})
# Its threads outlive a dlclose.
target_link_options(papilio PRIVATE LINKER:-z,nodelete)

add_library(papilio_internal STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(papilio_internal PUBLIC papilio_headers ${system_libraries})

if(PAPILIO_SYCL_ROOT)
  add_subdirectory(backend/sycl/plugin)
  # The SYCL runtime sees no device unless a program finds DPC++'s own libstdc++ first. An rpath serves only the
  # libraries that the program itself names, so one in C must name it too.
  target_link_options(papilio INTERFACE
    LINKER:-rpath,${PAPILIO_SYCL_ROOT}/lib,--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state)
  target_link_options(papilio_internal INTERFACE LINKER:-rpath,${PAPILIO_SYCL_ROOT}/lib)
endif()
