cudaq_program(cudaqd answer.c cache.c changes.c child.c connection.c jobs.c listener.c main.c
              methods.c prober.c question.c rpc.c subscription.c user.c util.c worker.c)
target_link_libraries(cudaqd PRIVATE daemon-shared PkgConfig::systemd PkgConfig::uv)
