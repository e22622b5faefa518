# Most of a file's time in the compiler and in clang-tidy goes into its headers, which a unity build reads once.
# The tests and the preset `lint` set PAPILIO_UNITY_BUILD. The product is never built so, since one file's local
# function could silently take another file's call.

# Makes one unit of a target's sources in each folder, with those of its cpu/ and gpu/. A file that is generated, or has
# flags of its own, stays apart.
function(papilio_unity_build target)
  if(NOT PAPILIO_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(is_generated ${source} GENERATED)
    if(NOT is_generated)
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(REGEX REPLACE "/[cg]pu$" "" folder ${folder})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
