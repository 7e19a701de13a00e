# CPack reads this once for each format, which CPACK_GENERATOR names.
if(CPACK_INSTALLED_DIRECTORIES)
    return() # The source package needs none of it.
endif()

set(here "${CMAKE_CURRENT_LIST_DIR}")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(CPACK_GENERATOR STREQUAL TGZ)
    set(CPACK_PRE_BUILD_SCRIPTS "${here}/tarball/stage.cmake")
    return()
endif()

# The units name the programs by their final paths, so the prefix must be the true one.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)

set(core_summary "tells where CUDA is on a machine, and whether it works")
set(core_description
"cudaq finds CUDA's libraries, headers and programs, in toolkits, wheels and
conda environments. It reports the state of the NVIDIA driver, with the cause
and the fix when that is broken, and what a container needs of it.

This package has the command, the socket-activated daemon, and the client
library with its header. It has nothing to do with NVIDIA's CUDA-Q.")

set(http_summary "Prometheus exporter and fleet report for cudaq")
set(http_description
"cudaq-exporter serves the state of a host's NVIDIA driver to Prometheus, and
cudaq fleet reports on the drivers of many hosts. They are apart from cudaq so
that it needs no HTTP library.")

set(docker_summary "lets cudaq serve docker run --gpus")
set(docker_description
"This package gives cudaq-runtime the two names by which Docker and existing
configurations know NVIDIA's container toolkit, and so cannot be installed
beside that. \"cudaq runtime docker --default\" prints what Docker needs besides.")
set(docker_conflicts
    "nvidia-container-toolkit, nvidia-container-toolkit-base, nvidia-container-runtime")

if(CPACK_GENERATOR STREQUAL DEB)
    include("${here}/deb/settings.cmake")
elseif(CPACK_GENERATOR STREQUAL RPM)
    include("${here}/rpm/settings.cmake")
endif()
