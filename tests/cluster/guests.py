#!/usr/bin/python3
"""Boots node1 and node2 under QEMU, each with its own kernel, ssh, a soft-RoCE device and NFS mounts.

The guests are joined by a Unix socket and reach nothing else. Their CPUs are emulated, so times are
meaningless. docs/interconnects.md describes their file systems.
"""
import argparse
import contextlib
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
ROOT = SCRIPT_DIRECTORY.parent.parent
BUILD = Path(os.environ.get("MPIMETER_BUILD", ROOT / "build")).resolve()
IMAGE_DIRECTORY = BUILD / "cluster"
NODES = ("node1", "node2")
TIMEOUT_SECONDS = 1800
KERNEL_MODULES = "virtio_pci virtio_net 9pnet_virtio 9p crc32_generic rdma_rxe rdma_ucm nfsd nfsv3 nfsv4"
ETC_FILES = "alternatives openmpi libibverbs.d ld.so.cache nsswitch.conf netconfig services protocols rpc"


def wait_until(predicate: Callable[[], object], description: str, timeout: float = TIMEOUT_SECONDS) -> None:
    deadline = time.monotonic() + timeout
    while not predicate():
        if time.monotonic() > deadline:
            raise TimeoutError(f"timed out after {timeout:g} s waiting for {description}")
        time.sleep(0.1)


def run_tool(*arguments: object, **options) -> bytes:
    environment = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    return subprocess.check_output(list(map(str, arguments)), env=environment, **options)


def get_kernel_version() -> str:
    return next((IMAGE_DIRECTORY / "boot").glob("vmlinuz-*")).name.removeprefix("vmlinuz-")


def build_initramfs(path: Path) -> None:
    query = ("modprobe", "-d", IMAGE_DIRECTORY, "-S", get_kernel_version(), "--show-depends", "--all")
    lines = os.fsdecode(run_tool(*query, *KERNEL_MODULES.split())).splitlines()
    modules = dict.fromkeys(line.split()[1] for line in lines if line.startswith("insmod "))
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for directory in "bin", "modules", "proc", "sys", "dev", "new":
            (root / directory).mkdir()
        for index, module in enumerate(modules):
            shutil.copy(module, root / f"modules/{index:03}-{Path(module).name}")
        shutil.copy("/bin/busybox", root / "bin")
        shutil.copy(SCRIPT_DIRECTORY / "init", root)
        file_list = run_tool("find", ".", cwd=root)
        path.write_bytes(run_tool("cpio", "--quiet", "-o", "-H", "newc", cwd=root, input=file_list))


def list_read_only_mounts() -> list[tuple[Path, Path]]:
    """(host directory, mount point) pairs. /opt holds the runtime libraries of third-party compilers."""
    directories = [path for path in (Path("/usr"), Path("/opt"), ROOT, BUILD) if path.is_dir()]
    outermost = [path for path in directories if not set(path.parents) & set(directories)]
    return [(path, path) for path in outermost] + [(IMAGE_DIRECTORY, Path("/packages"))]


def escape_option(path: Path) -> str:
    return str(path).replace(",", ",,")


@dataclass
class RemoteScript:
    prefix: Path

    def is_finished(self) -> bool:
        return self.prefix.with_suffix(".status").exists()

    def wait_for_exit(self) -> tuple[int, str]:
        """Returns the exit status, and standard output merged with standard error."""
        wait_until(self.is_finished, f"the script {self.prefix}.running")
        output = self.prefix.with_suffix(".output").read_text(errors="replace")
        return int(self.prefix.with_suffix(".status").read_text()), output


class Cluster:
    """Running guests. They see `directory` as /exchange, and any process can attach to them through it."""

    def __init__(self, directory: Path):
        self.directory = directory.resolve()
        self.control = self.directory / "control"

    def submit_script(self, script: str, node: str = "node1") -> RemoteScript:
        prefix = self.control / node / uuid.uuid4().hex
        prefix.write_text(script)
        prefix.rename(self.control / node / f"queue/{prefix.name}.sh")
        return RemoteScript(prefix)

    def halt_guest(self, node: str) -> None:
        """Stops the CPU. As after a power failure, the guest closes no connection and answers no packet."""
        self._send_monitor_commands(node, "stop")

    def reboot_guest(self, node: str) -> None:
        (self.control / node / "ready").unlink()
        self._send_monitor_commands(node, "system_reset", "cont")
        self.wait_for_boot(node)

    def wait_for_boot(self, node: str, process: subprocess.Popen | None = None) -> None:
        def is_ready() -> bool:
            log = (self.control / node / "console.log").read_text(errors="replace")
            if "Kernel panic" in log or (process and process.poll() is not None):
                raise RuntimeError(f"{node} did not boot:\n{log}")
            return (self.control / node / "ready").exists()

        wait_until(is_ready, f"{node} to boot")

    def _send_monitor_commands(self, node: str, *commands: str) -> None:
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.settimeout(TIMEOUT_SECONDS)
            monitor.connect(str(self.control / node / "monitor"))
            with monitor.makefile("rw") as stream:
                for command in "qmp_capabilities", *commands:
                    print(f'{{"execute": "{command}"}}', file=stream, flush=True)
                    reply = next(line for line in stream if line.startswith(('{"return"', '{"error"')))
                    if reply.startswith('{"error"'):
                        raise RuntimeError(f"QEMU refused {command} for {node}: {reply}")

    def write_configuration(self) -> None:
        if self.control.exists():
            raise SystemExit(f"{self.control} exists; name a directory that no other cluster has used")
        (self.control / "etc").mkdir(parents=True)
        run_tool("cp", "-a", *(f"/etc/{name}" for name in ETC_FILES.split()), self.control / "etc")
        shutil.copy(SCRIPT_DIRECTORY / "boot", self.control)
        (self.control / "build_directory").write_text(str(BUILD))
        lines = (f"share{index} {path}\n" for index, (_, path) in enumerate(list_read_only_mounts()))
        (self.control / "mounts").write_text("".join(lines))
        run_tool("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.control / "client_key")
        run_tool("dropbearkey", "-t", "ed25519", "-f", self.control / "host_key", stderr=subprocess.STDOUT)
        build_initramfs(self.control / "initramfs")

    def start_guest(self, node: str) -> subprocess.Popen:
        number = NODES.index(node) + 1
        (self.control / node / "queue").mkdir(parents=True)
        shares = [f"path={escape_option(self.directory)},mount_tag=exchange"] + [
            f"path={escape_option(path)},mount_tag=share{index},readonly=on,multidevs=remap"
            for index, (path, _) in enumerate(list_read_only_mounts())
        ]
        # QEMU reuses translated code only at the same address, hence norandmaps. On a loaded host, the
        # kernel's check of the emulated timer fails at random.
        kernel_options = f"console=ttyS0 quiet mitigations=off norandmaps no_timer_check node_index={number}"
        link_options = f"server={'on' if number == 1 else 'off'},addr.type=unix,addr.path=link"
        command = [
            *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64"),
            *("-accel", "tcg", "-cpu", "max,la57=off"),
            *("-m", "1500", "-display", "none", "-nodefaults", "-serial", "stdio", "-initrd", "initramfs"),
            *("-kernel", f"{IMAGE_DIRECTORY}/boot/vmlinuz-{get_kernel_version()}", "-append", kernel_options),
            *("-qmp", f"unix:{node}/monitor,server=on,wait=off"),
            *("-netdev", f"stream,id=link,{link_options}"),
            *("-device", f"virtio-net-pci,netdev=link,mac=52:54:00:00:00:0{number},romfile="),
            *(word for share in shares for word in ("-virtfs", f"local,security_model=none,{share}")),
        ]
        with open(self.control / node / "console.log", "wb") as log:
            process = subprocess.Popen(
                command, cwd=self.control, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT
            )
        wait_until(lambda: (self.control / "link").exists() or process.poll() is not None, "QEMU to start")
        return process


@contextlib.contextmanager
def boot_cluster(directory: Path | None = None) -> Iterator[Cluster]:
    """Without `directory`, uses a temporary one."""
    if platform.machine() != "x86_64":
        raise SystemExit("the guests run this machine's programs, so it must be x86-64")
    if not (IMAGE_DIRECTORY / "complete").exists():
        raise SystemExit(f"{IMAGE_DIRECTORY} holds no guest kernel; run `make cluster-image`")
    with contextlib.ExitStack() as stack:
        cluster = Cluster(directory or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        cluster.write_configuration()
        processes = {}
        for node in NODES:
            processes[node] = stack.enter_context(cluster.start_guest(node))
            stack.callback(processes[node].kill)
        for node, process in processes.items():
            cluster.wait_for_boot(node, process)
        yield cluster


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    run = actions.add_parser("run", help="boot, run the bash script on standard input, and shut down")
    run.add_argument("directory", type=Path, nargs="?", help="the guests' /exchange (default: temporary)")
    serve = actions.add_parser("serve", help="boot, and keep the guests running until interrupted")
    serve.add_argument("directory", type=Path, help="the guests' /exchange")
    send = actions.add_parser("send", help="run the bash script on standard input in the guests of `serve`")
    send.add_argument("directory", type=Path, help="the directory given to `serve`")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as stack:
        if arguments.action == "send":
            cluster = Cluster(arguments.directory)
            if not (cluster.control / "node1/ready").exists():
                parser.error(f"no guest has booted in {arguments.directory}")
        else:
            cluster = stack.enter_context(boot_cluster(arguments.directory))
        if arguments.action == "serve":
            print("node1 and node2 are ready", flush=True)
            with contextlib.suppress(KeyboardInterrupt):
                signal.pause()
            return 0
        status, output = cluster.submit_script(sys.stdin.read()).wait_for_exit()
        print(output, end="")
        return status


if __name__ == "__main__":
    sys.exit(main())
