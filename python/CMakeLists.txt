# The Python package. A build leaves it importable from this folder of the build tree.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG QUIET HINTS ${nanobind_hint})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "PAPILIO_PYTHON needs nanobind: run ${Python_EXECUTABLE} -m pip install 'nanobind>=3.1,<4'")
endif()

# Builds the extension module papilio.MODULE.
function(papilio_python_module target module source library)
  nanobind_add_module(${target} NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN papilio ${source})
  target_link_libraries(${target} PRIVATE ${library})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # A RUNPATH would hide the interpreter's own RPATH, and so load the system's libstdc++ into a conda
  # environment whose other packages need a newer one.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${module} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/papilio)
  if(SKBUILD)
    # A wheel has no symbolic links, so the library's file takes the name that the loader asks for.
    set_property(TARGET ${library} PROPERTY VERSION)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/lib)
    install(TARGETS ${target} LIBRARY DESTINATION papilio COMPONENT python)
    install(TARGETS ${library} LIBRARY DESTINATION papilio/lib COMPONENT python NAMELINK_SKIP)
  endif()
endfunction()

papilio_python_module(papilio_python _core src/module.cpp papilio)
target_compile_definitions(papilio_python PRIVATE PAPILIO_PYTHON_VERSION="${PROJECT_VERSION}")
if(PAPILIO_MPI)
  papilio_python_module(papilio_python_mpi _mpi src/mpi_module.cpp papilio_mpi)
  # Each of its calls waits for other ranks, so it is built for a short compile.
  target_compile_options(papilio_python_mpi PRIVATE $<$<CONFIG:Release>:-O1>)
  if(SKBUILD)
    set_target_properties(papilio_python_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py papilio/*.py papilio/*.pyi papilio/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/papilio)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

# A wheel holds papilio/_core.*.so, papilio/bin/papilio and papilio/lib/.
if(SKBUILD)
  set_target_properties(papilio_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS papilio_cli RUNTIME DESTINATION papilio/bin COMPONENT python)
  if(PAPILIO_SYCL_ROOT)
    set_property(TARGET papilio_cli APPEND PROPERTY INSTALL_RPATH ${PAPILIO_SYCL_ROOT}/lib)
    install(PROGRAMS $<TARGET_FILE_DIR:papilio>/libpapilio_sycl.so DESTINATION papilio/lib COMPONENT python)
  endif()
  install(FILES _papilio_start.py DESTINATION . COMPONENT python)
endif()
