# The component "docker" has only links, by the names that NVIDIA's toolkit has too. So a plain
# installation leaves it out.
install(PROGRAMS nvidia-container-runtime-hook DESTINATION "${HELPERS_SUBDIR}")

set(hook "${CMAKE_CURRENT_BINARY_DIR}/nvidia-container-runtime-hook")
set(runtime "${CMAKE_CURRENT_BINARY_DIR}/nvidia-container-runtime")
file(CREATE_LINK "${BIN_TO_HELPERS}/nvidia-container-runtime-hook" "${hook}" SYMBOLIC)
file(CREATE_LINK "${BIN_TO_HELPERS}/cudaq-runtime" "${runtime}" SYMBOLIC)
install(FILES "${hook}" "${runtime}" TYPE BIN COMPONENT docker EXCLUDE_FROM_ALL)
