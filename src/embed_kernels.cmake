# Writes two files into FOLDER: the text of HEADERS, under the names by which they are included, for NVRTC;
# and their digest, which keys the kernel cache and ties the SYCL plug-in to the library.
set(text "")
foreach(header IN LISTS HEADERS)
  string(REGEX REPLACE "^(include|src)/" "" name ${header})
  file(READ ${ROOT}/${header} content)
  string(APPEND text "{\"${name}\", R\"papilio(${content})papilio\"},\n")
endforeach()
string(SHA256 digest "${text}")

file(WRITE ${FOLDER}/kernel_digest.hpp "#pragma once
namespace papilio {
inline constexpr const char* kernel_digest = \"${digest}\";
}
")
file(WRITE ${FOLDER}/kernel_sources.cpp "#include \"backend/cuda/compiler.hpp\"
std::span<const papilio::cuda::Source> papilio::cuda::embedded_sources() {
  static constexpr Source sources[] = {${text}};
  return sources;
}
")
