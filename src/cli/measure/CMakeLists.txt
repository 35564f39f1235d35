# What `tilepack bench` shares with `./dev bench`: cases, checks, yardsticks and the timing.
add_library(tilepack_measure STATIC
  buffers.cpp entries.cpp fastest_copy.cpp packer_turns.cpp peak.cpp product.cpp race.cpp shapes.cpp
  turn_order.cpp)
target_include_directories(tilepack_measure PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tilepack_measure PUBLIC tilepack::tilepack)
