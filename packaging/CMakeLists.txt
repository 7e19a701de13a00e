# What an installation has besides programs and libraries, and the packages that are made from it.
add_subdirectory(completions)
add_subdirectory(man)
if(SKBUILD)
    add_subdirectory(wheel)
    return()
endif()
add_subdirectory(docker)
add_subdirectory(systemd)

# Only an example: the programs read /etc/cudaq/cudaqd.conf, which lies outside the prefix and is the
# administrator's. The .deb and the .rpm put a copy there.
install(FILES ../etc/cudaqd.conf DESTINATION "${CMAKE_INSTALL_DATADIR}/cudaq")

# The recipes do nothing until an administrator copies them. docs/recipes.md says where to.
foreach(program ansible/cudaq.fact node-problem-detector/cudaq-check slurm/health-check)
    cmake_path(GET program PARENT_PATH folder)
    install(PROGRAMS ../etc/${program} DESTINATION "${CMAKE_INSTALL_DATADIR}/cudaq/${folder}")
endforeach()
foreach(file apt/90cudaq dnf/cudaq.py node-problem-detector/cudaq.json)
    cmake_path(GET file PARENT_PATH folder)
    install(FILES ../etc/${file} DESTINATION "${CMAKE_INSTALL_DATADIR}/cudaq/${folder}")
endforeach()

install(FILES kubernetes/runtimeclass.yaml DESTINATION "${CMAKE_INSTALL_DATADIR}/cudaq")
install(FILES ../LICENSE ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)

include(packages.cmake)
