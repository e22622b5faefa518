# The SYCL plug-in. DPC++ builds it in one command, beside the project's own compiler.
set(flags -fsycl -fsycl-device-code-split=per_kernel -fp-model=precise -ffp-contract=off -std=c++20 -O2
          -fPIC -shared -fvisibility=hidden -Wall -Wextra -Wno-overriding-option -Wl,-rpath,${PAPILIO_SYCL_ROOT}/lib
          -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${generated})
file(GLOB sycl_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/papilio/kernel/sycl/*.hpp)

# Builds libNAME.so beside the library, with these further flags.
function(papilio_sycl_plugin name)
  set(file $<TARGET_FILE_DIR:papilio>/lib${name}.so)
  add_custom_command(OUTPUT lib${name}.so
    COMMAND ${PAPILIO_SYCL_ROOT}/bin/icpx ${flags} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/plugin.cpp -o lib${name}.so
    COMMAND ${CMAKE_COMMAND} -E copy lib${name}.so ${file}
    DEPENDS plugin.cpp ../plugin.hpp ${generated}/kernel_digest.hpp ${sycl_headers}
    COMMENT "Building lib${name}.so" VERBATIM)
  add_custom_target(${name} ALL DEPENDS lib${name}.so)
  add_dependencies(${name} papilio_kernel_sources)
endfunction()

papilio_sycl_plugin(papilio_sycl)
if(PAPILIO_SYCL_SANITIZE)
  papilio_sycl_plugin(papilio_sycl_address -Xarch_device -fsanitize=address -DPAPILIO_WHOLE_BARRIERS)
  papilio_sycl_plugin(papilio_sycl_thread -Xarch_device -fsanitize=thread -DPAPILIO_WHOLE_BARRIERS)
endif()
