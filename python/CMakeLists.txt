# The Python package. A build leaves it importable from this folder of the build tree.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG QUIET HINTS ${nanobind_hint})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "PAPILIO_PYTHON needs nanobind: run ${Python_EXECUTABLE} -m pip install 'nanobind>=3.1,<4'")
endif()

nanobind_add_module(papilio_python NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN papilio src/module.cpp)
target_link_libraries(papilio_python PRIVATE papilio)
target_include_directories(papilio_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
# A RUNPATH would hide the interpreter's own RPATH, and so load the system's libstdc++ into a conda
# environment whose other packages need a newer one.
target_link_options(papilio_python PRIVATE LINKER:--disable-new-dtags)
target_compile_definitions(papilio_python PRIVATE PAPILIO_PYTHON_VERSION="${PROJECT_VERSION}")
set_target_properties(papilio_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/papilio)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py papilio/*.py papilio/*.pyi papilio/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/papilio)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()

# A wheel holds papilio/_core.*.so, papilio/bin/papilio and papilio/lib/.
if(SKBUILD)
  # A wheel has no symbolic links, so the library's file takes the name that the loader asks for.
  set_property(TARGET papilio PROPERTY VERSION)
  set_target_properties(papilio_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  set_target_properties(papilio_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS papilio_python LIBRARY DESTINATION papilio COMPONENT python)
  install(TARGETS papilio papilio_cli
          LIBRARY DESTINATION papilio/lib COMPONENT python NAMELINK_SKIP
          RUNTIME DESTINATION papilio/bin COMPONENT python)
  if(PAPILIO_SYCL_ROOT)
    set_property(TARGET papilio_cli APPEND PROPERTY INSTALL_RPATH ${PAPILIO_SYCL_ROOT}/lib)
    install(PROGRAMS $<TARGET_FILE_DIR:papilio>/libpapilio_sycl.so DESTINATION papilio/lib COMPONENT python)
  endif()
  install(FILES _papilio_start.py DESTINATION . COMPONENT python)
endif()
