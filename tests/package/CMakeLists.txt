set(TILEPACK_NEW_DEPENDENCIES_ROOT "" CACHE PATH "A prefix with a newer Xbyak and cpu_features")

set(environment
  BUILD_DIR=${PROJECT_BINARY_DIR}
  CONFIG=$<CONFIG>
  DEFAULT_KIND=$<IF:$<BOOL:${BUILD_SHARED_LIBS}>,shared,static>
  LIBDIR=${CMAKE_INSTALL_LIBDIR}
  NEW_DEPENDENCIES_ROOT=${TILEPACK_NEW_DEPENDENCIES_ROOT}
  SOURCE_DIR=${PROJECT_SOURCE_DIR}
  VERSION=${PROJECT_VERSION}
  WERROR=${TILEPACK_WERROR}
  # A consumer gets this build's compiler and flags, which a sanitized library needs to link.
  CXX=${CMAKE_CXX_COMPILER}
  CXXFLAGS=${CMAKE_CXX_FLAGS}
  CMAKE_GENERATOR=${CMAKE_GENERATOR}
  CpuFeatures_DIR=${CpuFeatures_DIR}
  xbyak_DIR=${xbyak_DIR})

# add_package_test(NAME SCRIPT [REASON_TO_SKIP])
function(add_package_test name script)
  if(ARGN)
    add_test(NAME Package.${name} COMMAND sh -c "echo '${ARGN}'; exit 77")
  else()
    add_test(NAME Package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  endif()
  set_tests_properties(Package.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endfunction()

if(NOT TILEPACK_INSTALL)
  set(no_install "this build has no install rules")
endif()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized "packages and their builds are tested without sanitizers")
  set(no_packages ${sanitized})
elseif(NOT (TILEPACK_INSTALL AND TILEPACK_BUILD_BOTH_LIBRARIES AND TILEPACK_BUILD_CLI))
  set(no_packages "this build does not install both libraries and the program")
endif()

add_package_test(InstallsForACxx17Consumer install_test.sh ${no_install})
add_package_test(TheDebServesCMakeProjects deb_test.sh ${no_packages})
add_package_test(TheTarballServesPkgConfig tarball_test.sh ${no_packages})
add_package_test(ASubprojectLeavesItsParentAlone subproject_test.sh ${sanitized})
add_package_test(AMissingDependencyNamesItsDebianPackage missing_dependency_test.sh)
add_package_test(NoticesComeFromEachKindOfPackage notices_test.sh ${no_install})
add_package_test(KernelsRunWithTheNewDependencies new_dependencies_test.sh ${sanitized})
# It is long, so it starts first and overlaps the other tests.
set_tests_properties(Package.ASubprojectLeavesItsParentAlone PROPERTIES COST 100)

# Never built: they give clang-tidy compile commands for the consumers.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE tilepack::tilepack)
set_target_properties(package_consumer PROPERTIES CXX_STANDARD 17)
add_library(package_c_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.c)
target_link_libraries(package_c_consumer PRIVATE tilepack::tilepack)
