# The RPM packages. Their scripts use no macro, so they build on any distribution.
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/stage.cmake")
set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_RPM_MAIN_COMPONENT core)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE MIT)
set(CPACK_RPM_PACKAGE_GROUP System/Daemons)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none")

# Directories that other packages own.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    /usr/lib/systemd /usr/lib/systemd/system /usr/lib/systemd/system-preset /usr/lib/sysusers.d
    /usr/libexec /usr/${CPACK_CUDAQD_LIBDIR} /usr/${CPACK_CUDAQD_LIBDIR}/cmake
    /usr/${CPACK_CUDAQD_LIBDIR}/pkgconfig /usr/share/man /usr/share/man/man1 /usr/share/man/man3
    /usr/share/man/man5 /usr/share/man/man8)

set(CPACK_RPM_CORE_PACKAGE_SUMMARY "${core_summary}")
set(CPACK_RPM_CORE_PACKAGE_DESCRIPTION "${core_description}")
set(CPACK_RPM_CORE_USER_FILELIST "%config(noreplace) /etc/cudaq/cudaqd.conf"
    "%license /usr/share/doc/cudaq/LICENSE")

set(CPACK_RPM_HTTP_PACKAGE_SUMMARY "${http_summary}")
set(CPACK_RPM_HTTP_PACKAGE_DESCRIPTION "${http_description}")
set(CPACK_RPM_HTTP_PACKAGE_REQUIRES "cudaq = ${CPACK_PACKAGE_VERSION}")

set(CPACK_RPM_DOCKER_PACKAGE_SUMMARY "${docker_summary}")
set(CPACK_RPM_DOCKER_PACKAGE_DESCRIPTION "${docker_description}")
set(CPACK_RPM_DOCKER_PACKAGE_REQUIRES "cudaq = ${CPACK_PACKAGE_VERSION}")
set(CPACK_RPM_DOCKER_PACKAGE_CONFLICTS "${docker_conflicts}")

set(CPACK_RPM_CORE_POST_INSTALL_SCRIPT_FILE "${CMAKE_CURRENT_LIST_DIR}/cudaq/post")
set(CPACK_RPM_CORE_PRE_UNINSTALL_SCRIPT_FILE "${CMAKE_CURRENT_LIST_DIR}/cudaq/preun")
set(CPACK_RPM_CORE_POST_UNINSTALL_SCRIPT_FILE "${CMAKE_CURRENT_LIST_DIR}/cudaq/postun")
set(CPACK_RPM_HTTP_POST_INSTALL_SCRIPT_FILE "${CMAKE_CURRENT_LIST_DIR}/cudaq-http/post")
set(CPACK_RPM_HTTP_PRE_UNINSTALL_SCRIPT_FILE "${CMAKE_CURRENT_LIST_DIR}/cudaq-http/preun")
