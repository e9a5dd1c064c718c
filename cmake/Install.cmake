# What `cmake --install` copies, and what CPack packs.
include(GNUInstallDirs)

# The loader looks for cuBLAS and CUPTI in the toolkit, which may not be among the system's folders.
set_target_properties(gpumem PROPERTIES
  INSTALL_RPATH "$ORIGIN/../lib/gpumem;${CUDAToolkit_LIBRARY_DIR};${cupti_dir}/lib64"
  INSTALL_RPATH_USE_LINK_PATH ON
  BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS gpumem)

# A copy of fmt goes along, so that a machine needs no package for it.
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
  install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt DESTINATION lib/gpumem)
endif()

add_custom_command(TARGET gpumem POST_BUILD
  COMMAND gpumem schema > config.schema.json
  COMMAND gpumem completion > gpumem.bash
  BYPRODUCTS config.schema.json gpumem.bash)
install(FILES ${PROJECT_BINARY_DIR}/config.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/gpumem)
install(FILES ${PROJECT_BINARY_DIR}/gpumem.bash RENAME gpumem
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/gpumem)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gpumem authors")
set(CPACK_PACKAGE_DESCRIPTION "Verifies and times paired CUDA kernels, or traces them on the CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME gpumem-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
