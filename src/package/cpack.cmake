# The target `package`: a tarball of all that is installed, and a .deb where Debian's tools are.
set(CPACK_PACKAGE_CONTACT "The tilepack project" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_VENDOR tilepack)
set(CPACK_PACKAGE_DESCRIPTION
"tilepack packs matrices into the layouts that AMX and AVX-512 dot products
read, and multiplies with them. This package holds the libraries, their C and
C++ headers, and a program that packs safetensors files.")
set(CPACK_PACKAGE_FILE_NAME tilepack-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git(/|$)" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")

set(CPACK_GENERATOR TGZ)
find_program(TILEPACK_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(TILEPACK_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Lets other packages depend on the shared library, and makes CPack add the calls of ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Linking the static library takes the C++ runtime's development files, even from C.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++")

include(CPack)
