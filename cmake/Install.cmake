# `cmake --install` gives find_package(lepski) and the target lepski::lepski.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/lepski)
install(TARGETS lepski EXPORT lepskiTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY cpp/include/lepski TYPE INCLUDE)
install(EXPORT lepskiTargets NAMESPACE lepski:: DESTINATION ${package_directory})
# A request for an earlier 0.x is met too. The library is static, so no ABI is at stake.
write_basic_package_version_file(lepskiConfigVersion.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/lepskiConfig.cmake.in lepskiConfig.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lepskiConfig.cmake
              ${PROJECT_BINARY_DIR}/lepskiConfigVersion.cmake
        DESTINATION ${package_directory})
install(FILES LICENSE TYPE DOC)
if(LEPSKI_FFT STREQUAL "pocketfft")
  install(FILES licenses/pocketfft.txt TYPE DOC)
endif()
