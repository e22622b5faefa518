# The tests, a folder for each layer.
if(TARGET papilio)
  add_subdirectory(support)
  add_subdirectory(conformance)
endif()
add_subdirectory(c)
add_subdirectory(package)
