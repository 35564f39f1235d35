# The consumer gets this build's compiler and flags, which a sanitized library needs to link.
add_test(NAME Package.InstallsForACxx17Consumer
  COMMAND ${CMAKE_COMMAND}
    -Dbuild_dir=${PROJECT_BINARY_DIR}
    -Dconfig=$<CONFIG>
    -Dscratch_dir=${CMAKE_CURRENT_BINARY_DIR}/scratch
    -Dgenerator=${CMAKE_GENERATOR}
    -Dcompiler=${CMAKE_CXX_COMPILER}
    -Dflags=${CMAKE_CXX_FLAGS}
    -Dcpu_features_dir=${CpuFeatures_DIR}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/install_and_consume.cmake)

# Never built: it gives clang-tidy a compile command for the consumer.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE tilepack::tilepack)
set_target_properties(package_consumer PROPERTIES CXX_STANDARD 17)
