# Where things go. Programs find their helpers and libraries by relative paths, and the build tree
# has the shape of an installation, so both work from anywhere.
include(GNUInstallDirs)

# Each component becomes a package. The others are "http" and "docker".
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)

set(HELPERS_SUBDIR "${CMAKE_INSTALL_LIBEXECDIR}/cudaq")
set(HELPERS_DIR "${CMAKE_INSTALL_FULL_LIBEXECDIR}/cudaq")
file(RELATIVE_PATH BIN_TO_HELPERS "${CMAKE_INSTALL_FULL_BINDIR}" "${HELPERS_DIR}")
file(RELATIVE_PATH HELPERS_TO_BIN "${HELPERS_DIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
file(RELATIVE_PATH LIB_TO_HELPERS "${CMAKE_INSTALL_FULL_LIBDIR}" "${HELPERS_DIR}")
file(RELATIVE_PATH BIN_TO_LIB "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
cmake_path(SET CMAKE_LIBRARY_OUTPUT_DIRECTORY NORMALIZE "${PROJECT_BINARY_DIR}/bin/${BIN_TO_LIB}")
cmake_path(SET HELPERS_BUILD_DIR NORMALIZE "${PROJECT_BINARY_DIR}/bin/${BIN_TO_HELPERS}")

configure_file(cmake/build-config.h.in include/build-config.h)

# A program that users run.
function(cudaq_program name)
    add_executable(${name} ${ARGN})
    install(TARGETS ${name})
endfunction()

# A program that only cudaq's own programs run.
function(cudaq_helper name)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${HELPERS_BUILD_DIR}")
    install(TARGETS ${name} DESTINATION "${HELPERS_SUBDIR}")
endfunction()
