# All but the command table and main() is a library, so that other programs can print alike.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(cli STATIC ${sources})
target_link_libraries(cli PUBLIC client-static)

cudaq_program(cudaq main.c)
target_link_libraries(cudaq PRIVATE cli)
