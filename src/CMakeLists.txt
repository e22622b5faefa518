# The library: `papilio` is shared and exports the public names; `papilio_internal` has them all, for tests.
find_package(Threads REQUIRED)

# Each instruction set adds its own flags to the baseline, so a wider -march in CXXFLAGS is taken back first.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mno-avx)
endif()

add_library(papilio_headers INTERFACE)
target_include_directories(papilio_headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
list(LENGTH PAPILIO_ISAS isa_count)
target_compile_definitions(papilio_headers INTERFACE PAPILIO_ISA_COUNT=${isa_count})
target_include_directories(papilio_headers SYSTEM INTERFACE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/kernel_sources.cpp ${generated}/kernel_digest.hpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDER=${generated} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
  DEPENDS ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake DEPFILE ${generated}/kernel_sources.d VERBATIM)
add_custom_target(papilio_kernel_sources DEPENDS ${generated}/kernel_sources.cpp)

# A file whose name ends in _isa.cpp is compiled once for each instruction set, one that ends in _ifma.cpp
# only for IFMA, and any other one once.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(mpi/[^/]*$|device/sycl/plugin/)")
set(isa_sources ${sources})
list(FILTER isa_sources INCLUDE REGEX "_isa[.]cpp$")
set(ifma_sources ${sources})
list(FILTER ifma_sources INCLUDE REGEX "_ifma[.]cpp$")
list(REMOVE_ITEM sources ${isa_sources} ${ifma_sources})

add_library(papilio_objects OBJECT ${sources} ${generated}/kernel_sources.cpp)
papilio_precompile_headers(papilio_objects)
papilio_unity_build(papilio_objects)
target_link_libraries(papilio_objects PRIVATE papilio_headers OpenMP::OpenMP_CXX)
target_include_directories(papilio_objects PRIVATE ${generated})
add_dependencies(papilio_objects papilio_kernel_sources)
target_compile_options(papilio_objects PRIVATE ${PAPILIO_FLAGS_copies})
set(objects $<TARGET_OBJECTS:papilio_objects>)

set(vector_bytes_baseline 16)
set(vector_bytes_avx2 32)
set(vector_bytes_avx512 64)
set(vector_bytes_ifma 64)
foreach(isa IN LISTS PAPILIO_COMPILED_ISAS)
  add_library(papilio_${isa} OBJECT "$<IF:$<STREQUAL:${isa},ifma>,${ifma_sources},${isa_sources}>")
  target_compile_options(papilio_${isa} PRIVATE ${PAPILIO_FLAGS_${isa}})
  target_compile_definitions(papilio_${isa} PRIVATE PAPILIO_VECTOR_BYTES=${vector_bytes_${isa}})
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
  add_subdirectory(device/sycl/plugin)
  # The SYCL runtime sees no device unless a program finds DPC++'s own libstdc++ first. An rpath serves only the
  # libraries that the program itself names, so one in C must name it too.
  target_link_options(papilio INTERFACE
    LINKER:-rpath,${PAPILIO_SYCL_ROOT}/lib,--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state)
  target_link_options(papilio_internal INTERFACE LINKER:-rpath,${PAPILIO_SYCL_ROOT}/lib)
endif()
