# Builds the examples in SOURCE for TARGET, against the installation in PREFIX, and runs them.
file(REMOVE_RECURSE ${WORK})
execute_process(COMMAND ${CMAKE_COMMAND} -S ${SOURCE} -B ${WORK} -G ${GENERATOR}
                        -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=${PREFIX} -DKERNEL_TARGET=${TARGET}
                        ${OPTIONS}
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --build ${WORK} COMMAND_ERROR_IS_FATAL ANY)
foreach(program interval_dot fri)
  execute_process(COMMAND ${WORK}/${program} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
