# Makes the target tilepack_cpu_features and its file, ${private_cpu_features}: a copy of the static
# cpu_features that only tilepack can call. Its structs change from release to release, so a user's
# own cpu_features must not take the place of the one that tilepack was compiled with.
set(private_cpu_features ${CMAKE_CURRENT_BINARY_DIR}/cpu_features.o)
set(entry GetX86Info)
set(private_entry cpu_features_for_tilepack)

# lld cannot tell the machine from an archive alone.
add_custom_command(OUTPUT ${private_cpu_features}
  COMMAND ${CMAKE_LINKER} -m elf_x86_64 -r -u ${entry} $<TARGET_FILE:CpuFeatures::cpu_features>
          -o ${private_cpu_features}
  COMMAND ${CMAKE_OBJCOPY} --redefine-sym ${entry}=${private_entry} ${private_cpu_features}
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol ${private_entry} ${private_cpu_features}
  DEPENDS $<TARGET_FILE:CpuFeatures::cpu_features>
  VERBATIM)
add_custom_target(tilepack_cpu_features DEPENDS ${private_cpu_features})

add_dependencies(tilepack_host tilepack_cpu_features)
target_compile_definitions(tilepack_host PRIVATE ${entry}=${private_entry})
target_link_libraries(tilepack_host INTERFACE ${private_cpu_features})
