"""`cudaq fleet` gets the same from the real VictoriaMetrics as from saved answers."""
import socket

from fakes.driver import DriverTree
from harness import wait_for
from harness.fleet import SavedFleet
from harness.monitoring import Server


def test_a_query_in_the_url_selects_a_part_of_the_fleet(cudaq, node, install, tmp):
    fleet = SavedFleet(cudaq, tmp)
    fleet.save("healthy", wrapper=node.wrapper)
    fleet.save("unprobed", root=DriverTree(tmp / "root").install().root)
    node.fall_off_bus(node.gpus[0].bus_id)
    node.remove("lib/modules/*/updates")
    fleet.save("ailing", wrapper=node.wrapper)
    wanted = cudaq.json("fleet", tmp / "hosts", "--require", "arch>=9", status=1)
    assert wanted["broken"] and wanted["unsafe_to_reboot"] and wanted["cannot_tell"]

    install("victoria-metrics")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with Server(tmp / "server", [*node.wrapper, "/usr/bin/victoria-metrics",
                                 f"-httpListenAddr={address}", "-storageDataPath=/run/data",
                                 "-search.latencyOffset=1s", "-search.disableCache"]) as server:
        server.known_address = address
        wait_for(lambda: "started VictoriaMetrics" in server.log, "the server")
        wait_for(lambda: "cannot ask" not in cudaq("fleet", "--prometheus", server.url).stderr)
        for host, text in fleet.metrics.items():
            path = f"/api/v1/import/prometheus?extra_label=instance={host}"
            assert server.request(path, "POST", body=text).status == 204

        def ask(query=""):
            return cudaq("fleet", "--json", "--require", "arch>=9", "--prometheus",
                         server.url + query)

        wait_for(lambda: ask().stdout == cudaq("fleet", "--json", "--require", "arch>=9",
                                               tmp / "hosts").stdout, "the same summary")
        assert ask("?deny_partial_response=1&extra_label=instance=healthy").returncode == 0
