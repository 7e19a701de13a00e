add_library(common STATIC buffer.c map.c pool.c process.c socket.c str.c text.c version.c)
target_link_libraries(common PUBLIC PkgConfig::cjson)
