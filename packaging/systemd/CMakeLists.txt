# The units, and the user that the daemon runs as.

# A unit names programs by absolute paths, and the prefix is known only while installing.
function(cudaq_unit name component)
    install(CODE "
        include([[${CMAKE_CURRENT_SOURCE_DIR}/install-unit.cmake]])
        install_unit(${name} [[${CMAKE_INSTALL_BINDIR}]] [[${HELPERS_SUBDIR}]])"
        COMPONENT ${component})
endfunction()

cudaq_unit(cudaqd.socket core)
cudaq_unit(cudaqd.service core)
cudaq_unit(cudaqd-devices.service core)
cudaq_unit(cudaq-cdi.service core)
cudaq_unit(cudaq-textfile.service core)
if(TARGET cudaq-exporter)
    cudaq_unit(cudaq-exporter.service http)
endif()

install(FILES 90-cudaq.preset DESTINATION lib/systemd/system-preset)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME cudaq.conf)
install(PROGRAMS make-device-nodes DESTINATION "${HELPERS_SUBDIR}")

cudaq_helper(cudaq-may-probe may-probe.c)
target_link_libraries(cudaq-may-probe PRIVATE daemon-shared)
