# The tests, a folder for each layer.
add_subdirectory(support)
add_subdirectory(conformance)
add_subdirectory(c)
add_subdirectory(package)
if(PAPILIO_CLI)
  add_subdirectory(io)
endif()
add_subdirectory(kernel)
