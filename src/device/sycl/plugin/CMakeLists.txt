# The SYCL plug-in. DPC++ builds it, beside the project's own compiler.
set(flags -fsycl -fsycl-device-code-split=per_kernel -fno-sycl-decompose-functor -fp-model=precise -ffp-contract=off
          -std=c++20 -O2 -Xarch_host -O1 -fPIC -shared -fvisibility=hidden -Wall -Wextra -Wno-overriding-option
          -Werror=sycl-aspect-mismatch -Wl,-rpath,${PAPILIO_SYCL_ROOT}/lib -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${generated})
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.hpp ../plugin.hpp ${PROJECT_SOURCE_DIR}/include/papilio/kernel/sycl/*.hpp)

# Builds libNAME.so beside the library, for these devices, with these further flags.
function(papilio_sycl_plugin name devices)
  papilio_sycl_targets("${devices}" target_flags)
  set(file $<TARGET_FILE_DIR:papilio>/lib${name}.so)
  add_custom_command(OUTPUT lib${name}.so
    COMMAND ${PAPILIO_SYCL_ROOT}/bin/icpx ${flags} ${target_flags} ${ARGN} ${sources} -o lib${name}.so
    COMMAND ${CMAKE_COMMAND} -E copy lib${name}.so ${file}
    DEPENDS ${sources} ${headers} ${generated}/kernel_digest.hpp
    COMMENT "Building lib${name}.so" VERBATIM)
  add_custom_target(${name} ALL DEPENDS lib${name}.so)
  add_dependencies(${name} papilio_kernel_sources)
endfunction()

papilio_sycl_plugin(papilio_sycl "${PAPILIO_SYCL_TARGETS}")
if(PAPILIO_SYCL_SANITIZE)
  papilio_sycl_plugin(papilio_sycl_address "" -Xarch_device -fsanitize=address -DPAPILIO_WHOLE_BARRIERS)
  papilio_sycl_plugin(papilio_sycl_thread "" -Xarch_device -fsanitize=thread -DPAPILIO_WHOLE_BARRIERS)
endif()
