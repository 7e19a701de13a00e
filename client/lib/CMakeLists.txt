add_library(client-objects OBJECT channel.c client.c context.c daemon.c handle.c library.c
            loaded.c pulse.c question.c search.c watch.c)
target_link_libraries(client-objects PUBLIC proto ${CMAKE_DL_LIBS})

# Our own programs link it in, which saves a tenth of their start-up. Only worker.c differs, in how
# it finds the worker.
add_library(client-static STATIC worker.c)
target_link_libraries(client-static PUBLIC client-objects)

add_library(cudaq-client SHARED worker.c)
target_compile_definitions(cudaq-client PRIVATE CLIENT_IS_SHARED)
target_link_libraries(cudaq-client PRIVATE client-objects)
target_link_options(cudaq-client PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cudaq-client.map")
target_include_directories(cudaq-client INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(cudaq-client PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME client
                      PUBLIC_HEADER cudaq-client.h
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/cudaq-client.map")
install(TARGETS cudaq-client EXPORT cudaq-client)

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/cudaq-client")
write_basic_package_version_file(cudaq-client-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cudaq-client NAMESPACE cudaq:: FILE cudaq-client-config.cmake
        DESTINATION "${package_dir}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cudaq-client-config-version.cmake"
        DESTINATION "${package_dir}")

file(RELATIVE_PATH PKGCONFIG_TO_PREFIX "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" PKGCONFIG_TO_PREFIX "${PKGCONFIG_TO_PREFIX}")
file(RELATIVE_PATH PREFIX_TO_LIB "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH PREFIX_TO_INCLUDE "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cudaq-client.pc.in cudaq-client.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cudaq-client.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
