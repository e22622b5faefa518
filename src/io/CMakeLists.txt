# The file formats, written on the public interface alone.
add_library(papilio_io STATIC
  cells.cpp file.cpp io.cpp narrow.cpp npy.cpp numbers.cpp png.cpp residues.cpp text.cpp tiff.cpp)
target_include_directories(papilio_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(papilio_io PUBLIC papilio fmt::fmt PRIVATE PNG::PNG TIFF::TIFF)
