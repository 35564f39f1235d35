# Installs the build into a scratch prefix, then builds and runs the consumer against that alone.
file(REMOVE_RECURSE ${scratch_dir})

execute_process(
  COMMAND ${CMAKE_COMMAND} --install ${build_dir} --config "${config}" --prefix ${scratch_dir}/prefix
  COMMAND_ERROR_IS_FATAL ANY)

execute_process(
  COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_LIST_DIR}/consumer ${scratch_dir}/consumer
    --build-generator ${generator}
    --build-options
      -DCMAKE_PREFIX_PATH=${scratch_dir}/prefix
      -DCMAKE_CXX_COMPILER=${compiler}
      -DCMAKE_CXX_FLAGS=${flags}
      -DCpuFeatures_DIR=${cpu_features_dir}
    --test-command consumer
  COMMAND_ERROR_IS_FATAL ANY)
