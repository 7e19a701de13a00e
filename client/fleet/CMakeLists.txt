# The programs that speak HTTP. They are a component of their own, so that a package can keep their
# libraries off hosts that need neither.
option(CUDAQD_HTTP "Build cudaq-exporter and cudaq-fleet" ON)

install(FILES "${PROJECT_SOURCE_DIR}/etc/prometheus/cudaq.rules.yml"
              "${PROJECT_SOURCE_DIR}/etc/grafana/cudaq.dashboard.json"
        DESTINATION "${CMAKE_INSTALL_DATADIR}/cudaq")

# The parsers need no HTTP, and the fuzzers link them too.
add_library(fleet-hosts STATIC answer.c endpoint.c hosts.c image.c members.c transcript.c
            workload.c)
# Of the worker only pure functions are used, so that fleet and check judge by the same code.
target_link_libraries(fleet-hosts PUBLIC cli worker)

if(NOT CUDAQD_HTTP)
    return()
endif()

pkg_check_modules(curl IMPORTED_TARGET libcurl>=7.61)
pkg_check_modules(microhttpd IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(NOT curl_FOUND OR NOT microhttpd_FOUND)
    message(FATAL_ERROR "Install libcurl and libmicrohttpd with their headers, or build without "
                        "cudaq-exporter and cudaq-fleet: -DCUDAQD_HTTP=OFF")
endif()

add_executable(cudaq-exporter exporter.c)
target_link_libraries(cudaq-exporter PRIVATE client-static PkgConfig::microhttpd)

add_executable(cudaq-fleet files.c fleet.c gpu-index.c prometheus.c promql.c report.c series.c
               summary.c)
target_link_libraries(cudaq-fleet PRIVATE fleet-hosts PkgConfig::curl)

install(TARGETS cudaq-exporter cudaq-fleet COMPONENT http)
