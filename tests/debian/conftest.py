"""These tests download Debian's driver and build it, which takes minutes. CI leaves them out."""
import os

collect_ignore_glob = [] if os.environ.get("CUDAQD_SLOW_TESTS") else ["*"]
