# cudaq-exporter and cudaq-fleet
