"""Tests between two QEMU guests; `make test-cluster` runs this file. Its name keeps it out of `make test`.

With MPIMETER_CLUSTER=DIRECTORY, it uses the guests of `guests.py serve DIRECTORY` instead of booting its own.
"""
import csv
import io
import json
import os
import random
import shutil
import string
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
from guests import BUILD, Cluster, boot_cluster, wait_until

HOSTS = "--hosts node1,node2"
# Every parallel kernel that has an output, and every variant with a writer of its own.
KERNELS = {
    "wordcount": ("tuned,allreduce,pipeline,mpi4py", "--input inputs/documents"),
    "bigrams": ("tuned", "--input inputs/documents"),
    "trigrams": ("tuned", "--input inputs/documents"),
    "ngrams": ("tuned", "--input inputs/documents"),
    "tfidf": ("tuned,allreduce,mpi4py", "--input inputs/documents"),
    "dedup": ("tuned,frame", "--input inputs/documents --threshold -1 --top 100"),
    "value-counts": ("frame", "--input inputs/long.csv"),
    "corr": ("frame", "--input inputs/wide.csv"),
}
KERNEL_RUN = "run inputs/kernels.suite --ranks 2 --launches 1 --budget 0.001 --no-reference"
PINGPONG_RUN = f"run pingpong --variant c --sizes 8,256K {HOSTS}"


def write_csv(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def generate_inputs(directory):
    """Each output is a few blocks of 64 KiB long, so that the ranks' parts meet inside a page."""
    generator = random.Random(1)
    words = ["".join(generator.choices(string.ascii_lowercase, k=12)) for _ in range(20000)]
    (directory / "documents").mkdir(parents=True)
    for index in range(120):
        tokens = generator.choices(words[:100], k=60) + generator.choices(words, k=140)
        (directory / f"documents/{index:03}.txt").write_text(" ".join(tokens))
    for name, row_count in ("long.csv", 20000), ("short.csv", 9000):
        write_csv(directory / name, [("key", "number"), *zip(words, range(row_count))])
    header = [f"column{index}" for index in range(130)]
    write_csv(directory / "wide.csv", [header, *([generator.random() for _ in header] for _ in range(20))])
    lines = (f"{name} --variant {variants} {options}\n" for name, (variants, options) in KERNELS.items())
    (directory / "kernels.suite").write_text("".join(lines))


def run_on_host(*arguments, cwd=None):
    return subprocess.check_output([BUILD / "bin/mpimeter", *arguments], cwd=cwd, text=True)


def read_launches(run_directory):
    return [json.loads(line) for line in (run_directory / "launches.jsonl").read_text().splitlines()]


def has_failed(launch):
    return any("error" in point for point in launch["points"])


def get_checksums(launches):
    return {(item["benchmark"], item["variant"]): item["points"][0].get("checksum") for item in launches}


def show_rows(run_directory):
    return list(csv.DictReader(io.StringIO(run_on_host("show", run_directory, "--format", "csv"))))


class Workspace:
    """A directory of the same name on the host, and on each NFS mount of the guests."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.name = uuid.uuid4().hex[:8]
        self.host_directory = cluster.directory / self.name
        generate_inputs(self.host_directory / "inputs")
        shutil.make_archive(self.host_directory / "inputs", "tar", self.host_directory, "inputs")
        for version in 3, 4:
            self.run_script(f"tar -xf /exchange/{self.name}/inputs.tar", version)

    def submit_script(self, script, nfs_version=3):
        directory = f"/nfs{nfs_version}/{self.name}"
        return self.cluster.submit_script(f"set -e; mkdir -p {directory}; cd {directory}\n{script}")

    def run_script(self, script, nfs_version=3, expected_status=0):
        status, output = self.submit_script(script, nfs_version).wait_for_exit()
        assert status == expected_status, output
        return output

    def fetch_path(self, name, nfs_version=3):
        """Copies from the server's own file system, which no client's cache can mask."""
        copy = f"{self.name}/{name}.{uuid.uuid4().hex[:8]}"
        self.run_script(f"cp -r /export/v{nfs_version}/{self.name}/{name} /exchange/{copy}")
        return self.cluster.directory / copy


@pytest.fixture(name="workspace", scope="session")
def create_workspace():
    if directory := os.environ.get("MPIMETER_CLUSTER"):
        yield Workspace(Cluster(Path(directory)))
    else:
        with boot_cluster() as cluster:
            yield Workspace(cluster)


@pytest.fixture(name="local_checksums", scope="session")
def compute_local_checksums(workspace):
    run_on_host(*KERNEL_RUN.split(), "--out", "local", cwd=workspace.host_directory)
    return get_checksums(read_launches(workspace.host_directory / "local"))


@pytest.fixture(name="kernel_launches", scope="session", params=[3, 4], ids=["nfs3", "nfs4"])
def launch_kernels(request, workspace):
    # On v4 the driver and rank 0 are different clients, so the driver reads files that another host made.
    hosts = HOSTS if request.param == 3 else "--hosts node2,node1"
    script = f"mpimeter {KERNEL_RUN} {hosts} --fabric tcp:eth0 --out kernels"
    status, output = workspace.submit_script(script, request.param).wait_for_exit()
    assert status in (0, 4), output  # the test of a failed launch reports it
    return read_launches(workspace.fetch_path("kernels", request.param))


@pytest.mark.parametrize(
    "benchmark_name, variant",
    [(name, variant) for name, (variants, _) in KERNELS.items() for variant in variants.split(",")],
)
def test_kernel_output_equals_local_output(kernel_launches, local_checksums, benchmark_name, variant):
    key = benchmark_name, variant
    (launch,) = (item for item in kernel_launches if (item["benchmark"], item["variant"]) == key)
    assert not has_failed(launch), launch["points"]
    assert {host["name"] for host in launch["hosts"]} == {"node1", "node2"}
    assert launch["points"][0]["checksum"] == local_checksums[key]


@pytest.mark.parametrize("nfs_version", [3, 4])
def test_mmf_write_csv_creates_and_replaces_files(workspace, nfs_version):
    workspace.run_script(
        "mkdir csv; mpirun --allow-run-as-root --host node1:2,node2:2 --map-by node --bind-to none"
        f" --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 {BUILD}/tests/cluster/rewrite_csv"
        " inputs/long.csv csv/new inputs/long.csv csv/replaced inputs/short.csv csv/replaced",
        nfs_version,
    )
    inputs = workspace.host_directory / "inputs"
    written = {path.name: path.read_bytes() for path in workspace.fetch_path("csv", nfs_version).iterdir()}
    assert sorted(written) == ["new", "replaced"]
    assert written["new"] == (inputs / "long.csv").read_bytes()
    assert written["replaced"] == (inputs / "short.csv").read_bytes()


def test_error_on_remote_ranks_reaches_the_driver(workspace):
    output = workspace.run_script(
        "mpimeter app value-counts inputs/long.csv --column absent --hosts node2,node1 --ranks 2 --out out",
        expected_status=2,
    )
    assert output.count("absent") == 1 and "\0" not in output, output


def test_roce_and_tcp_are_verified_and_soft_roce_is_emulated(workspace):
    workspace.run_script(f"mpimeter {PINGPONG_RUN} --fabric roce,tcp:eth0 --launches 1 --out fabrics")
    run_directory = workspace.fetch_path("fabrics")
    proofs = {launch["fabric"]: launch["proof"] for launch in read_launches(run_directory)}
    assert {fabric: (proof["verdict"], proof["carrier"]) for fabric, proof in proofs.items()} == {
        "roce": ("verified", "roce"),
        "tcp:eth0": ("verified", "tcp"),
    }, proofs
    sources = {(row["fabric"], row["source"]) for row in show_rows(run_directory)}
    assert sources == {("roce", "emulated"), ("tcp:eth0", "measured")}
    assert "roce (emulated)" in run_on_host("show", run_directory)


def test_auto_over_soft_roce_is_emulated(workspace):
    workspace.run_script(
        "export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_TLS=rc,self\n"
        f"UCX_UD_VERBS_ETH_DGID_CHECK=n mpimeter {PINGPONG_RUN} --fabric auto --launches 1 --out auto"
    )
    assert {row["source"] for row in show_rows(workspace.fetch_path("auto"))} == {"emulated"}


def test_dead_guest_fails_the_run_and_resume_completes_it(workspace):
    # Only a timeout detects a host that is silent, and it must exceed a launch at this machine's load.
    start_time = time.monotonic()
    workspace.run_script("mpirun --allow-run-as-root --host node1,node2 true")
    timeout = round(20 + 8 * (time.monotonic() - start_time))
    options = f"--fabric tcp:eth0 --launches 3 --budget 0.5 --timeout {timeout}"
    driver = workspace.submit_script(f"mpimeter {PINGPONG_RUN} {options} --out interrupted")
    # Rank 0 starts its records after MPI_Init, so this ends while a later launch is measuring.
    watcher = workspace.submit_script(
        "until [ -s interrupted/launches.jsonl ] && [ -s interrupted/scratch/records.jsonl ]\n"
        "do sleep 0.3; done"
    )
    wait_until(lambda: watcher.is_finished() or driver.is_finished(), "the second launch")
    assert not driver.is_finished(), driver.wait_for_exit()
    workspace.cluster.halt_guest("node2")
    try:
        wait_until(driver.is_finished, "the driver to exit", timeout=3 * timeout + 120)
    finally:
        workspace.cluster.reboot_guest("node2")
    status, output = driver.wait_for_exit()
    assert status == 4 and "--resume" in output, output
    workspace.run_script("if busybox pidof micro mpirun; then exit 1; fi")
    run_directory = workspace.fetch_path("interrupted")
    finished = [launch for launch in read_launches(run_directory) if not has_failed(launch)]
    assert 1 <= len(finished) < 3 and show_rows(run_directory)

    workspace.run_script("mpimeter run --resume interrupted --timeout 900")
    resumed = [
        launch for launch in read_launches(workspace.fetch_path("interrupted")) if not has_failed(launch)
    ]
    assert resumed[: len(finished)] == finished
    assert sorted(launch["round"] for launch in resumed) == [0, 1, 2]


class SummaryPlugin:
    def __init__(self):
        self.outcomes = {}

    def pytest_runtest_logreport(self, report):
        self.outcomes[report.nodeid] = self.outcomes.get(report.nodeid, True) and report.passed


if __name__ == "__main__":
    summary = SummaryPlugin()
    exit_status = pytest.main([__file__, "--noconftest", "-v", *sys.argv[1:]], plugins=[summary])
    passed_count = sum(summary.outcomes.values())
    print(f"{passed_count} passed, {len(summary.outcomes) - passed_count} failed")
    sys.exit(exit_status)
