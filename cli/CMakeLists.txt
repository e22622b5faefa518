# The papilio command.
add_executable(papilio_cli arguments.cpp convolve.cpp main.cpp steps.cpp terminal.cpp transforms.cpp values.cpp)
set_target_properties(papilio_cli PROPERTIES OUTPUT_NAME papilio)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS PAPILIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(papilio_cli PRIVATE papilio_io CLI11::CLI11)
