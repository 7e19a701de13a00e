# cudaq-probe
