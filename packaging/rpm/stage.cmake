# Adds what only a system-wide installation has.
set(core "${CPACK_TEMPORARY_DIRECTORY}/core")
configure_file("${core}/usr/share/cudaq/cudaqd.conf" "${core}/etc/cudaq/cudaqd.conf" COPYONLY)
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
                COMMAND_ERROR_IS_FATAL ANY)
