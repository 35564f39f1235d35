# The Python package's extension. pyproject.toml builds it, and puts it beside the folder's Python.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(tilepack_python NOMINSIZE NB_SUPPRESS_WARNINGS
  array.cpp descriptors.cpp file.cpp linear.cpp module.cpp pytorch.cpp transform.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(tilepack_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tilepack_python PRIVATE TILEPACK_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(tilepack_python PRIVATE tilepack::file_static Python::NumPy ${CMAKE_DL_LIBS})
set_target_properties(tilepack_python PROPERTIES OUTPUT_NAME _core)

if(SKBUILD)
  set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)
  include(${PROJECT_SOURCE_DIR}/src/package/notices.cmake)
  file(GLOB nanobind_notice ${NB_DIR}/../nanobind-*.dist-info/licenses/LICENSE)
  file(READ ${nanobind_notice} notice)
  # Its hash map has no licence file in its package.
  file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "#ifndef" end_of_notice)
  string(SUBSTRING "${header}" 0 ${end_of_notice} header)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/nanobind.txt "${notice}\n${header}")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nanobind.txt
          DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/tilepack/third-party)

  install(TARGETS tilepack_python LIBRARY DESTINATION tilepack)
  install(TARGETS tilepack_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
