# The libxsmm that .dev/fetch_libxsmm.sh installed. Defines peer::libxsmm if it can run here.
set(TILEPACK_LIBXSMM_ROOT "" CACHE PATH "Where .dev/fetch_libxsmm.sh put libxsmm")

set(libxsmm_library ${TILEPACK_LIBXSMM_ROOT}/lib/libxsmm.so)
if(NOT TILEPACK_LIBXSMM_ROOT OR NOT EXISTS ${libxsmm_library})
  return()
endif()

# Some builds need a newer C library than Debian 12 has. oneDNN's launcher brings one.
if(NOT onednn_launcher)
  execute_process(COMMAND ldd ${libxsmm_library} OUTPUT_VARIABLE needs ERROR_VARIABLE needs)
  if(needs MATCHES "not found")
    message(WARNING "libxsmm is left out: it needs a newer C library than this system's")
    return()
  endif()
endif()

add_library(peer::libxsmm SHARED IMPORTED)
set_target_properties(peer::libxsmm PROPERTIES
  IMPORTED_LOCATION ${libxsmm_library}
  INTERFACE_INCLUDE_DIRECTORIES ${TILEPACK_LIBXSMM_ROOT}/include
  INTERFACE_LINK_OPTIONS LINKER:--allow-shlib-undefined)
