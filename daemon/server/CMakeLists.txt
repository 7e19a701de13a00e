# All but main() is a library, which a fuzzer links too.
add_library(server STATIC answer.c cache.c changes.c child.c connection.c jobs.c mounts.c
            prober.c question.c rpc.c server.c service.c subscription.c user.c util.c worker.c)
target_link_libraries(server PUBLIC daemon-shared PkgConfig::systemd PkgConfig::uv)

cudaq_program(cudaqd main.c)
target_link_libraries(cudaqd PRIVATE server)
