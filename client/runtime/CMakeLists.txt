# All but main() is a library, which the fuzzers link too.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(runtime STATIC ${sources})
target_link_libraries(runtime PUBLIC worker)

# It lies among the helpers, since it starts the probe. Engines are given a link to it.
cudaq_helper(cudaq-runtime main.c)
target_link_libraries(cudaq-runtime PRIVATE runtime)

set(link "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cudaq-runtime")
file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
file(CREATE_LINK "${BIN_TO_HELPERS}/cudaq-runtime" "${link}" SYMBOLIC)
install(FILES "${link}" TYPE BIN)
