# The file formats, written on the public interface alone.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(papilio_io STATIC ${sources})
papilio_precompile_headers(papilio_io)
papilio_unity_build(papilio_io)
target_include_directories(papilio_io PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(papilio_io PUBLIC papilio fmt::fmt PRIVATE PNG::PNG TIFF::TIFF)
