# The library as its users link it: shared, inside a plugin, and beside another Xbyak.
add_executable(xbyak_host xbyak_host.cpp)
target_link_libraries(xbyak_host PRIVATE guest_workload tilepack xbyak::xbyak)

set(hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
if(NOT BUILD_SHARED_LIBS)
  add_library(guest_plugin MODULE plugin.cpp)
  target_link_libraries(guest_plugin PRIVATE -Wl,--whole-archive tilepack -Wl,--no-whole-archive)
  set_target_properties(guest_plugin PROPERTIES ${hidden})
endif()

get_target_property(shared_library tilepack::shared ALIASED_TARGET)
add_executable(shared_guest_program)
target_link_libraries(shared_guest_program PRIVATE guest_main guest_workload ${shared_library})

add_library(shared_guest_plugin MODULE plugin.cpp)
target_link_libraries(shared_guest_plugin PRIVATE ${shared_library})
set_target_properties(shared_guest_plugin PROPERTIES ${hidden})
