# The oneDNN that fetch_onednn.sh unpacked. If it is there, this defines the target peer::onednn,
# and onednn_launcher: the command prefix without which a program that links it will not start.
set(TILEPACK_ONEDNN_ROOT "" CACHE PATH "Where .dev/fetch_onednn.sh put oneDNN")

set(onednn_launcher "")
set(onednn_libraries ${TILEPACK_ONEDNN_ROOT}/usr/lib/x86_64-linux-gnu)
if(NOT TILEPACK_ONEDNN_ROOT OR NOT EXISTS ${onednn_libraries}/libdnnl.so)
  return()
endif()

# It was built against a newer C library, and runs under that library's loader.
set(onednn_launcher env OMP_NUM_THREADS=1
    ${onednn_libraries}/ld-linux-x86-64.so.2 --library-path ${onednn_libraries})

add_library(peer::onednn SHARED IMPORTED)
set_target_properties(peer::onednn PROPERTIES
  IMPORTED_LOCATION ${onednn_libraries}/libdnnl.so
  INTERFACE_INCLUDE_DIRECTORIES ${TILEPACK_ONEDNN_ROOT}/include
  INTERFACE_LINK_OPTIONS LINKER:--allow-shlib-undefined)
