# Gives the library its version and exports, and installs it. An installed tree may be moved as a whole.
include(CMakePackageConfigHelpers)

# The C++ options structs grow with each minor version.
set_target_properties(papilio PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_link_options(papilio PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

add_library(papilio_kernel INTERFACE)
add_library(papilio::kernel ALIAS papilio_kernel)
set_target_properties(papilio_kernel PROPERTIES EXPORT_NAME kernel)
target_compile_features(papilio_kernel INTERFACE cxx_std_20)
target_include_directories(papilio_kernel INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(papilio_kernel INTERFACE $<TARGET_NAME_IF_EXISTS:hwy::hwy>)

if(PAPILIO_SYCL_ROOT)
  get_target_property(options papilio INTERFACE_LINK_OPTIONS)
  string(REPLACE "LINKER:" "-Wl," pc_sycl_options "${options}")
  install(PROGRAMS $<TARGET_FILE_DIR:papilio>/libpapilio_sycl.so DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

install(TARGETS papilio papilio_kernel EXPORT papilio-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/papilio TYPE INCLUDE PATTERN "mpi*" EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

if(TARGET papilio_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  add_executable(papilio::cli ALIAS papilio_cli)
  set_target_properties(papilio_cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH $ORIGIN/${bin_to_lib})
  if(PAPILIO_SYCL_ROOT)
    set_property(TARGET papilio_cli APPEND PROPERTY INSTALL_RPATH ${PAPILIO_SYCL_ROOT}/lib)
  endif()
  install(TARGETS papilio_cli EXPORT papilio-targets)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/papilio)
write_basic_package_version_file(papilio-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT papilio-targets NAMESPACE papilio:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/papilio-config.cmake ${PROJECT_BINARY_DIR}/papilio-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/papilio.pc.in papilio.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/papilio.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# fftw3.h has a folder of its own, so that only a program that asks for it finds it before FFTW's.
if(PAPILIO_FFTW)
  set(fftw_headers ${CMAKE_INSTALL_INCLUDEDIR}/papilio/fftw)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/fftw/include/ DESTINATION ${fftw_headers})
  foreach(name fftw3 fftw3f)
    install(TARGETS papilio_${name} EXPORT papilio-targets INCLUDES DESTINATION ${fftw_headers})
    configure_file(${CMAKE_CURRENT_LIST_DIR}/papilio-fftw.pc.in papilio-${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/papilio-${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endforeach()
endif()

# The parts for MPI are a component of their own, so that the rest of the package is found without MPI.
if(TARGET papilio_mpi)
  set_target_properties(papilio_mpi PROPERTIES
    EXPORT_NAME mpi
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN
    LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
  target_link_options(papilio_mpi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
  install(TARGETS papilio_mpi EXPORT papilio-mpi-targets)
  install(EXPORT papilio-mpi-targets NAMESPACE papilio:: DESTINATION ${package_folder})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/papilio TYPE INCLUDE FILES_MATCHING PATTERN "mpi*")
endif()
if(TARGET papilio_mpi_cli)
  get_target_property(rpath papilio_cli INSTALL_RPATH)
  set_target_properties(papilio_mpi_cli PROPERTIES INSTALL_RPATH "${rpath}")
  install(TARGETS papilio_mpi_cli)
endif()
