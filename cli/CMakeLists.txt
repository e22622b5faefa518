# The papilio command, and what it shares with papilio-mpi.
add_subdirectory(io)

add_library(papilio_commands STATIC
  alpha.cpp arguments.cpp convolve.cpp filters.cpp image_axes.cpp image_result.cpp process.cpp steps.cpp tables.cpp
  terminal.cpp transforms.cpp values.cpp)
papilio_precompile_headers(papilio_commands)
papilio_unity_build(papilio_commands)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS PAPILIO_VERSION="${PROJECT_VERSION}")
target_include_directories(papilio_commands PUBLIC .)
target_link_libraries(papilio_commands PUBLIC papilio_io PRIVATE CLI11::CLI11)

add_executable(papilio_cli main.cpp)
set_target_properties(papilio_cli PROPERTIES OUTPUT_NAME papilio)
target_link_libraries(papilio_cli PRIVATE papilio_commands)

if(TARGET papilio_mpi)
  add_executable(papilio_mpi_cli mpi/files.cpp mpi/main.cpp)
  set_target_properties(papilio_mpi_cli PROPERTIES OUTPUT_NAME papilio-mpi)
  target_link_libraries(papilio_mpi_cli PRIVATE papilio_commands papilio_mpi)
endif()
