# Runs while installing. It writes straight to the destination, since the build tree may be another
# user's, or be installed from twice at once.

# Makes the path in @variable absolute, and fit to stand between double quotes in a unit.
function(unit_spell_path variable prefix)
    cmake_path(ABSOLUTE_PATH ${variable} BASE_DIRECTORY "${prefix}" NORMALIZE OUTPUT_VARIABLE path)
    string(REPLACE "%" "%%" path "${path}")
    set(${variable} "${path}" PARENT_SCOPE)
endfunction()

function(install_unit name BINDIR HELPERS)
    get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE
                           BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    cmake_path(APPEND prefix lib/systemd/system ${name} OUTPUT_VARIABLE path)
    unit_spell_path(BINDIR "${prefix}")
    unit_spell_path(HELPERS "${prefix}")
    file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sandbox.conf" SANDBOX)
    string(STRIP "${SANDBOX}" SANDBOX)

    message(STATUS "Installing: $ENV{DESTDIR}${path}")
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.in" "$ENV{DESTDIR}${path}" @ONLY
                   NO_SOURCE_PERMISSIONS)
    set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()
