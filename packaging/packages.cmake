# The target "package". CPack installs into a stage for each format; formats.cmake has their
# settings, and each format's stage.cmake completes its stage.
set(CPACK_PACKAGE_CONTACT "The cudaq authors <packages@cudaq.invalid>"
    CACHE STRING "The maintainer that the packages name")

find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(RPMBUILD rpmbuild)
set(CPACK_GENERATOR "")
if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
if(RPMBUILD)
    list(APPEND CPACK_GENERATOR RPM)
endif()
list(APPEND CPACK_GENERATOR TGZ)

set(CPACK_PACKAGE_VENDOR "The cudaq authors")
set(CPACK_PACKAGE_FILE_NAME "cudaq-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/formats.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "cache_*/")

# Only variables with this prefix reach CPack's scripts.
set(CPACK_CUDAQD_SOURCE_DIR "${PROJECT_SOURCE_DIR}")
set(CPACK_CUDAQD_LIBDIR "${CMAKE_INSTALL_LIBDIR}")

include(CPack)
