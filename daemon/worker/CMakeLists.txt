# All but main() is a library, which the unit tests link too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.c")
add_library(worker STATIC ${sources})
target_include_directories(worker PUBLIC .)
target_link_libraries(worker PUBLIC daemon-shared PkgConfig::elf PkgConfig::yaml ${CMAKE_DL_LIBS})

cudaq_helper(cudaq-worker main.c)
target_link_libraries(cudaq-worker PRIVATE worker)
