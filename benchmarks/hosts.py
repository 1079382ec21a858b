"""Hosts as network namespaces on one switch. This process is on the cell's, at 10.9.0.1."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HOSTS = {"camera": "10.9.0.2", "inspector": "10.9.0.3"}


def run(line):
    subprocess.run(line.split(), check=True)


def enclose(prepare=lambda folder: {}):
    """Run this script again with a network, mounts and processes of its own. Whatever it starts ends with it.

    `prepare` gets the run's temporary folder, and returns further variables for it.
    """
    if os.environ.get("ENCLOSED") and os.getpid() == 1:
        return
    with tempfile.TemporaryDirectory() as scratch:
        own = {"ENCLOSED": 1, "TMPDIR": scratch, "ROS_LOG_DIR": scratch, **prepare(Path(scratch))}
        enclosure = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
        set_up = ["sh", "-c", 'ip link set lo up && mount -t tmpfs shm /dev/shm && exec env "$@"', "sh"]
        variables = [f"{name}={value}" for name, value in own.items()]
        sys.exit(subprocess.run([*enclosure, *set_up, *variables, sys.executable, *sys.argv]).returncode)


def build():
    """Only after `enclose`."""
    assert os.getpid() == 1
    for line in ("mount -t tmpfs run /run", "ip link add switch type bridge", "ip address add 10.9.0.1/24 dev switch"):
        run(line)
    run("ip link set switch up")
    run("ip route add default dev switch")
    for host, address in HOSTS.items():
        run(f"ip netns add {host}")
        run(f"ip link add {host} type veth peer name eth0 netns {host}")
        run(f"ip link set {host} master switch up")
        for line in (
            f"address add {address}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
            "route add default dev eth0",
        ):
            run(f"ip -n {host} {line}")


def on(host):
    """The start of a command that runs there, with shared memory of its own."""
    own_memory = ["sh", "-c", 'mount -t tmpfs shm /dev/shm && exec "$@"', "sh"]
    return ["ip", "netns", "exec", host, *own_memory] if host in HOSTS else []


def plug(host, is_in):
    run(f"ip link set {host} {'master switch' if is_in else 'nomaster'}")


def lose(host, share):
    """Of the packets that the host receives."""
    run(f"ip netns exec {host} iptables-legacy -t mangle -F")
    if share:
        run(
            f"ip netns exec {host} iptables-legacy -t mangle -A PREROUTING -i eth0 "
            f"-m statistic --mode random --probability {share} -j DROP"
        )
