# What a wheel, "cmake --install" and the .deb hold.
if(SKBUILD)
  # A wheel cannot hold the symbolic links of a versioned library.
  install(FILES $<TARGET_FILE:axonal> DESTINATION axonal RENAME libaxonal.so)
  install(TARGETS axonal_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

target_include_directories(axonal INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
install(TARGETS axonal EXPORT axonal)
if(TARGET axonal_command)
  install(TARGETS axonal_command)
endif()
install(DIRECTORY engine/include/ TYPE INCLUDE)
install(DIRECTORY configs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/axonal/configs)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/axonal)
write_basic_package_version_file(axonal-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT axonal NAMESPACE axonal:: FILE axonal-config.cmake DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/axonal-config-version.cmake DESTINATION ${package_folder})

# Relative to the file's own folder, so that it holds under any --prefix.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/axonal.pc.in axonal.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/axonal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Axonal project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Kernels are compiled at run time.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
