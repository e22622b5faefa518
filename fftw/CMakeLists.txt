# libpapilio_fftw3 and libpapilio_fftw3f, which take the place of FFTW 3. The files here serve both precisions, and
# those of api/ are compiled once for each.
add_library(papilio_fftw_headers INTERFACE)
target_include_directories(papilio_fftw_headers INTERFACE . include ${PROJECT_SOURCE_DIR}/include)
# With -fno-plt a call into libpapilio takes one jump less, which shows in a short transform.
target_compile_options(papilio_fftw_headers INTERFACE -fno-plt ${PAPILIO_FLAGS_copies})

add_library(papilio_fftw_core OBJECT
  failure.cpp move.cpp plan.cpp problem.cpp recipe.cpp route.cpp runner.cpp threads.cpp wisdom.cpp)
papilio_unity_build(papilio_fftw_core)
target_link_libraries(papilio_fftw_core PRIVATE papilio_fftw_headers)

foreach(name fftw3 fftw3f)
  add_library(papilio_${name}_api OBJECT api/fortran.cpp api/memory.cpp api/planners.cpp api/plans.cpp api/settings.cpp)
  papilio_unity_build(papilio_${name}_api)
  target_link_libraries(papilio_${name}_api PRIVATE papilio_fftw_headers)

  add_library(papilio_${name} SHARED $<TARGET_OBJECTS:papilio_fftw_core> $<TARGET_OBJECTS:papilio_${name}_api>)
  add_library(papilio::${name} ALIAS papilio_${name})
  target_include_directories(papilio_${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(papilio_${name} PRIVATE papilio)
  # Its functions call one another, and never FFTW's, even where a process has loaded that first.
  target_link_options(papilio_${name} PRIVATE
    LINKER:-Bsymbolic-functions,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  # The interface is FFTW 3's, so the soname does not follow Papilio's version.
  set_target_properties(papilio_${name} PROPERTIES
    EXPORT_NAME ${name} SOVERSION 3 INSTALL_RPATH $ORIGIN LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endforeach()
target_compile_definitions(papilio_fftw3f_api PRIVATE PAPILIO_FFTW_SINGLE)
