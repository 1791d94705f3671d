import subprocess
import sys


def test_a_host_loads_no_proxy_or_lasting_sandbox_until_a_command_runs():
    script = """import sys, actors.host.root, gateway.methods as methods
methods.every()
late = ("actors.sandboxes", "actors.processes.namespaces", "cryptography", "inotify", "pygit2")
print(*(name for name in sys.modules if name.startswith(late)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
