# Compiles access_width.cu, and counts the loads and stores in its disassembly.
if(NOT NVDISASM)
  message("Skipped: nvdisasm is not on the PATH")
  return()
endif()
execute_process(COMMAND ${NVCC} -std=c++20 -arch=${ARCH} -I${HEADERS} -cubin ${SOURCE} -o ${WORK}/access_width.cubin
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NVDISASM} -c ${WORK}/access_width.cubin OUTPUT_VARIABLE code COMMAND_ERROR_IS_FATAL ANY)

string(REGEX MATCHALL " (LD|ST)[GSL]?(\\.[A-Z0-9.]+)? " accesses "${code}")
list(TRANSFORM accesses STRIP)
list(TRANSFORM accesses REPLACE "\\.(E|U|SYS)" "")
list(SORT accesses)

# Five relays, each with one access of every kind, and the cast's two.
string(REPEAT "LDG.128;" 5 plain)
string(REPEAT "LDG.128.CONSTANT;" 5 read_only)
string(REPEAT "LDS.128;STG.128;" 6 loads_and_stores)
string(REPEAT "STS.128;" 5 shared_stores)
set(expected ${plain} ${read_only} ${loads_and_stores} ${shared_stores})
list(SORT expected)
if(NOT accesses STREQUAL expected)
  message(FATAL_ERROR "The accesses are\n  ${accesses}\nand should be\n  ${expected}")
endif()
