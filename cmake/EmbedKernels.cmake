# Writes into FOLDER the text of the kernels' headers, under the names by which they are included, for NVRTC; and
# their digest, which keys the kernel cache and ties the SYCL plug-in to the library. Those headers are the kernel
# layer's, and all that the table of kernels reaches in src/.
cmake_minimum_required(VERSION 3.25)
file(GLOB pending RELATIVE ${ROOT} ${ROOT}/include/papilio/type.hpp ${ROOT}/include/papilio/kernel/*.hpp
     ${ROOT}/include/papilio/kernel/cuda/*.hpp ${ROOT}/include/papilio/kernel/ring/*.hpp)
list(APPEND pending src/device/gpu/kernels.hpp)
set(headers "")
set(text "")
while(pending)
  list(POP_FRONT pending header)
  if(${ROOT}/${header} IN_LIST headers OR NOT EXISTS ${ROOT}/${header})
    continue()
  endif()
  list(APPEND headers ${ROOT}/${header})
  file(READ ${ROOT}/${header} content)
  string(REGEX REPLACE "^(include|src)/" "" name ${header})
  string(APPEND text "{\"${name}\", R\"papilio(${content})papilio\"},\n")
  string(REGEX MATCHALL "#include \"[^\"]+" included "${content}")
  list(TRANSFORM included REPLACE "#include \"" "src/")
  list(APPEND pending ${included})
endwhile()
list(PREPEND headers ${FOLDER}/kernel_sources.cpp:)
list(TRANSFORM headers REPLACE "[ #]" "\\\\\\0")
list(JOIN headers " " rule)
file(WRITE ${FOLDER}/kernel_sources.d "${rule}\n")

string(SHA256 digest "${text}")

file(WRITE ${FOLDER}/kernel_digest.hpp "#pragma once
namespace papilio {
inline constexpr const char* kernel_digest = \"${digest}\";
}
")
file(WRITE ${FOLDER}/kernel_sources.cpp "#include \"device/cuda/compiler.hpp\"
std::span<const papilio::cuda::Source> papilio::cuda::embedded_sources() {
  static constexpr Source sources[] = {${text}};
  return sources;
}
")
