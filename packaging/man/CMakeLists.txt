# The manual. tests/install/test_manual.py holds it against the programs.

# Installs @page, and links to it under any further names.
function(cudaq_manual_page page component)
    string(REGEX MATCH "[0-9]$" section ${page})
    configure_file(${page} ${page} @ONLY)
    set(files "${CMAKE_CURRENT_BINARY_DIR}/${page}")
    foreach(name IN LISTS ARGN)
        list(APPEND files "${CMAKE_CURRENT_BINARY_DIR}/${name}.${section}")
        file(CREATE_LINK ${page} "${CMAKE_CURRENT_BINARY_DIR}/${name}.${section}" SYMBOLIC)
    endforeach()
    install(FILES ${files} DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}" COMPONENT ${component})
endfunction()

set(symbols "${PROJECT_SOURCE_DIR}/client/lib/cudaq-client.map")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${symbols}")
file(READ "${symbols}" functions)
string(REGEX MATCHALL "cudaq_client_[a-z_]+" functions "${functions}")

cudaq_manual_page(cudaq.1 core)
cudaq_manual_page(cudaq-diff.1 core)
cudaq_manual_page(cudaq-client.3 core ${functions})
cudaq_manual_page(cudaqd.conf.5 core)
cudaq_manual_page(cudaqd.8 core)
cudaq_manual_page(cudaq-runtime.8 core)
if(TARGET cudaq-exporter)
    cudaq_manual_page(cudaq-exporter.8 http)
    cudaq_manual_page(cudaq-fleet.1 http)
endif()
