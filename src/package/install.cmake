# Installs the libraries, the headers, the program, and the files by which CMake and pkg-config find
# them. Nothing installed names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# First, so that no binary is installed if a notice is missing.
include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)

if(BUILD_SHARED_LIBS)
  set(default_kind shared)
  set(other_kind static)
else()
  set(default_kind static)
  set(other_kind shared)
endif()
set(kinds ${default_kind})
set(libraries tilepack)
if(TILEPACK_BUILD_BOTH_LIBRARIES)
  list(APPEND kinds ${other_kind})
  list(APPEND libraries tilepack_${other_kind})
  set_target_properties(tilepack_${other_kind} PROPERTIES EXPORT_NAME ${other_kind})
endif()
if(TILEPACK_BUILD_FILE)
  list(APPEND libraries tilepack_file)
  set_target_properties(tilepack_file PROPERTIES EXPORT_NAME file)
  if(TILEPACK_BUILD_BOTH_LIBRARIES)
    list(APPEND libraries tilepack_file_${other_kind})
    set_target_properties(tilepack_file_${other_kind} PROPERTIES EXPORT_NAME file_${other_kind})
  endif()
endif()
install(TARGETS ${libraries} EXPORT tilepack-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)

if(TILEPACK_BUILD_CLI)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(tilepack_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  endif()
  install(TARGETS tilepack_cli)
endif()

set(needs_cpu_features 0)
if("static" IN_LIST kinds AND NOT tilepack_holds_cpu_features)
  set(needs_cpu_features 1)
endif()

# The CMake package.
set(made ${PROJECT_BINARY_DIR}/src/package)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tilepack)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/tilepack-config.cmake.in
                              ${made}/tilepack-config.cmake INSTALL_DESTINATION ${cmake_dir})
write_basic_package_version_file(${made}/tilepack-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT tilepack-targets NAMESPACE tilepack:: DESTINATION ${cmake_dir})
install(FILES ${made}/tilepack-config.cmake ${made}/tilepack-config-version.cmake
        DESTINATION ${cmake_dir})

# The pkg-config file.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
# An absolute folder replaces the prefix.
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
set(static_flags ${tilepack_cxx_runtime})
if(needs_cpu_features)
  list(PREPEND static_flags cpu_features)
endif()
list(TRANSFORM static_flags PREPEND -l)
string(JOIN " " static_flags ${static_flags} -Wl,--exclude-libs,libtilepack.a)
if("shared" IN_LIST kinds)
  set(pc_libs -ltilepack)
  set(pc_libs_private ${static_flags})
else()
  set(pc_libs "-ltilepack ${static_flags}")
  set(pc_libs_private "")
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/tilepack.pc.in ${made}/tilepack.pc @ONLY)
install(FILES ${made}/tilepack.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
if(TILEPACK_BUILD_FILE)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/tilepack-file.pc.in ${made}/tilepack-file.pc @ONLY)
  install(FILES ${made}/tilepack-file.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
