"""Fabric selection, transport pinning and fabric verification."""
import os
import subprocess
from pathlib import Path

import pytest
from clusters import (
    PINGPONG_ARGUMENTS,
    make_interface_files,
    make_port_files,
    read_launches,
    requires_lab,
    run_on_cluster,
    write_launcher_wrapper,
    write_tree,
)
from conftest import PROGRAM, ROOT, read_rows, run_mpimeter

SECOND_LINK = """
ip link add eth1 index 50 type veth peer name eth1 netns /proc/fs/host.b
ip address add 198.19.0.1/24 dev eth1; ip link set eth1 up
on b 'ip address add 198.19.0.2/24 dev eth1; ip link set eth1 up'
"""
PORTS = {
    **make_port_files("mlx4_0:1", state="1: DOWN"),
    **make_port_files("mlx4_0:2", rate="40 Gb/sec (4X QDR)"),
    **make_port_files("mlx5_0:1"),
    **make_port_files("mlx5_1:1", layer="Ethernet", rate="200 Gb/sec (4X HDR)"),
}

# UCX patches mmap in place, which sometimes crashes a process in which ASan intercepts it.
UCX_WITHOUT_HOOKS = {"UCX_MEM_EVENTS": "no"}


def run_dry_run(arguments, status=0, **env):
    return run_mpimeter(
        "run", *PINGPONG_ARGUMENTS.split(), *arguments.split(), "--dry-run", status=status, env=env
    )


def test_fastest_active_port_of_requested_type_is_pinned():
    root = write_tree("sys", PORTS)
    for fabric, chosen in [("ib", "mlx5_0:1"), ("roce", "mlx5_1:1"), ("ib:mlx4_0:2", "mlx4_0:2")]:
        arguments = run_dry_run(f"--fabric {fabric}", MPIMETER_SYSFS=root, UCX_TLS="tcp,sm").stdout.split()
        assert {"OMPI_MCA_pml=ucx", "OMPI_MCA_pml_ucx_tls=any", "OMPI_MCA_pml_ucx_devices=any"} < set(
            arguments
        )
        pin = next(i for i, word in enumerate(arguments) if word.endswith("/pin"))
        forwarded = {word for word in arguments[pin:] if "UCX_" in word}
        assert forwarded == {"UCX_TLS=rc,self", f"UCX_NET_DEVICES={chosen}"}


@pytest.mark.parametrize("fabric", ["ib:mlx4_0:1", "ib:mlx5_1:1", "roce:mlx5_0:1", "ipoib", "tcp:eth9"])
def test_absent_fabric_error_lists_available_adapters(fabric):
    stderr = run_dry_run(f"--fabric shm,{fabric}", status=2, MPIMETER_SYSFS=write_tree("sys", PORTS)).stderr
    assert "mlx4_0:1 (ib, DOWN)" in stderr and "mlx5_1:1 (roce, 200 Gbit/s)" in stderr


def test_non_infiniband_and_non_roce_rdma_ports_are_ignored():
    fast = {"rate": "400 Gb/sec (4X NDR)"}
    tree = {
        **PORTS,
        **make_port_files("hfi1_0:1", **fast),
        **make_port_files("cxgb4_0:1", layer="Ethernet", **fast),
    }
    tree.update(make_port_files("mlx5_2:1", layer="Ethernet", gid="0000:0000:0000", **fast))
    tree["class/infiniband/cxgb4_0/node_type"] = "4: RNIC"
    for number in range(40):
        tree.update(make_interface_files(f"eth{number}"))
    root = write_tree("sys", tree)
    for fabric, chosen in [("ib", "mlx5_0:1"), ("roce", "mlx5_1:1"), ("roce:mlx5_2:1", "mlx5_2:1")]:
        assert f"UCX_NET_DEVICES={chosen}" in run_dry_run(f"--fabric {fabric}", MPIMETER_SYSFS=root).stdout
    stderr = run_dry_run("--fabric ib:hfi1_0:1", status=2, MPIMETER_SYSFS=root).stderr
    assert "hfi1_0:1 (rdma" in stderr
    assert "mlx5_2:1 (roce, no IPv4 address" in stderr
    assert "and 28 more" in stderr


@requires_lab
def test_vlan_on_fast_bond_is_preferred_and_reported():
    tree = {
        **make_interface_files("eth0"),
        **make_interface_files("eth1"),
        **make_interface_files("bond0", speed=50000),
    }
    tree.update({**make_interface_files("ens1", speed=25000), **make_interface_files("ens2", speed=25000)})
    del tree["class/net/eth1/device/vendor"], tree["class/net/bond0/device/vendor"]
    tree.update({"class/net/eth1/lower_bond0": Path("../bond0"), "class/net/bond0/bonding/mode": "802.3ad 4"})
    tree.update({f"class/net/bond0/lower_{name}": Path("..", name) for name in ("ens1", "ens2")})
    script = f"{SECOND_LINK} mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --out r"
    run_on_cluster(script, env={"MPIMETER_SYSFS": write_tree("sys", tree)})
    run_mpimeter("report", "r", "--out", "report")
    assert "tcp: eth1 at 50 Gbit/s" in Path("report/index.html").read_text()


def test_dry_run_starts_nothing_on_other_hosts():
    Path("mpirun").write_text("#!/bin/sh\ntouch started\n")
    os.chmod("mpirun", 0o755)
    process = run_dry_run("--hosts a,b --fabric ib,ipoib,tcp:eth0", MPIMETER_MPIRUN="./mpirun")
    assert process.stdout.count("--host a:1,b:1") == 3 and "btl_tcp_if_include=eth0" in process.stdout
    assert "ADAPTER stands for" in process.stderr and not Path("started").exists()


@requires_lab
def test_ucx_does_not_fall_back_from_missing_port():
    root = write_tree("sys", PORTS)
    run_on_cluster(
        f"mpimeter run {PINGPONG_ARGUMENTS} --fabric ib --out r",
        status=4,
        env={"MPIMETER_SYSFS": root, **UCX_WITHOUT_HOOKS},
    )
    assert all("median" not in point for launch in read_launches("r") for point in launch["points"])


@requires_lab
def test_auto_records_detected_ucx_transport():
    ucx = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
    ucx.update(UCX_WITHOUT_HOOKS, UCX_TLS="tcp,self", UCX_NET_DEVICES="eth0")
    process = run_on_cluster(f"mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --fabric auto --out r", env=ucx)
    (launch,) = read_launches("r")
    assert launch["settings"]["OMPI_MCA_pml"] == "ucx" and "went over tcp" in process.stdout
    assert (launch["proof"]["carrier"], launch["points"][0]["wire"]) == ("tcp", "verified")


@requires_lab
def test_default_tcp_ignores_docker0_and_accepts_different_interface_names():
    docker = "ip link add docker0 type veth peer name v0; ip address add 172.17.0.1/16 dev docker0; "
    docker += "ip link set v0 up; ip link set docker0 up"
    script = f"""{docker}; on b '{docker}; ip link set eth0 down; ip link set eth0 name ens3 up'
        mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --out r
        mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --fabric tcp:docker0"""
    assert "docker0 does not join the hosts" in run_on_cluster(script, status=2).stderr
    (launch,) = read_launches("r")
    assert [host["adapter"] for host in launch["hosts"]] == ["eth0", "ens3"]
    assert (launch["fabric"], launch["points"][0]["wire"]) == ("tcp", "verified")
    assert "link_rate" not in launch  # a veth's speed means nothing
    assert {"shared-cores", "oversubscribed"} & set(launch["flags"])


@requires_lab
def test_traffic_on_another_interface_contradicts_the_run():
    env = write_launcher_wrapper("OMPI_MCA_btl_tcp_if_include=eth1")
    script = f"{SECOND_LINK} mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --fabric tcp:eth0 --out r"
    assert "eth0 did not carry the payload" in run_on_cluster(script, status=4, env=env).stderr
    (point,) = read_launches("r")[0]["points"]
    assert point["wire"] == "contradicted" and "median" not in point


@requires_lab
@pytest.mark.parametrize("variant", ["c", "mpi4py"])
def test_tcp_launch_over_shared_memory_is_contradicted(variant):
    if "is skipped" in run_dry_run(f"--variant c,{variant}").stderr:
        pytest.skip("mpi4py is missing")
    script = f"mpimeter run {PINGPONG_ARGUMENTS} --variant {variant} --fabric tcp --out r"
    stderr = run_on_cluster(script, status=4, env=write_launcher_wrapper("OMPI_MCA_btl=self,vader")).stderr
    assert "went over shm" in stderr and read_launches("r")[0]["points"][0]["wire"] == "contradicted"


@requires_lab
def test_single_host_run_is_verified_and_flagged():
    run_on_cluster(f"mpimeter run {PINGPONG_ARGUMENTS} --out r")
    found = {launch["fabric"]: launch for launch in read_launches("r")}
    assert [found[name]["points"][0]["wire"] for name in ("shm", "tcp")] == ["verified"] * 2
    assert "one-host" in found["tcp"]["flags"] and "one-host" not in found["shm"].get("flags", [])


@requires_lab
def test_duplicate_or_unreachable_hosts_are_rejected():
    assert (
        "are both a"
        in run_on_cluster(f"mpimeter run {PINGPONG_ARGUMENTS} --hosts a,198.18.0.1", status=4).stderr
    )
    assert (
        "cannot start on the hosts"
        in run_on_cluster(f"mpimeter run {PINGPONG_ARGUMENTS} --hosts a,c", status=4).stderr
    )
    assert not Path("results").exists()


@requires_lab
@pytest.mark.serial
def test_timeout_on_unreachable_interface_suggests_cause():
    lose = "ip neighbour add 198.19.0.{} lladdr 02:00:00:00:09:09 dev eth1"
    script = f"""{SECOND_LINK} {lose.format(2)}; on b {lose.format(1)}
        mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --fabric tcp:eth1 --timeout 1.5 --out r"""
    stderr = run_on_cluster(script, status=4).stderr
    assert "timed out after 1.5 s" in stderr and "firewall" in stderr


def test_launcher_that_starts_singletons_is_detected():
    Path("mpirun").write_text('#!/bin/sh\nuntil [ "${1##*/}" = pin ]; do shift; done\nexec "$@"\n')
    os.chmod("mpirun", 0o755)
    process = run_mpimeter(
        "run", *PINGPONG_ARGUMENTS.split(), "--fabric", "shm", status=4, env={"MPIMETER_MPIRUN": "./mpirun"}
    )
    assert "2 ranks were asked for, but the job has 1" in process.stderr


@requires_lab
def test_ipoib_on_mock_sysfs_is_labelled_emulated():
    root = write_tree("sys", make_interface_files("eth0", kind=32, speed=1))
    script = f"""mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --out r
        mpimeter run {PINGPONG_ARGUMENTS} --hosts a,b --fabric tcp:eth0"""
    assert "eth0 (ipoib" in run_on_cluster(script, status=2, env={"MPIMETER_SYSFS": root}).stderr
    (launch,) = read_launches("r")
    assert launch["proof"]["counted"] > launch["proof"]["payload"] and "staged-counters" in launch["flags"]
    assert launch["link_rate"] == 125000 and launch["points"][0]["flags"] == ["above-link-rate"]
    labels = {(row["fabric"], row["source"], row["wire"]) for row in read_rows("r")}
    assert labels == {("ipoib", "emulated", "unverified")}


@requires_lab
@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="it needs processors 0 and 1")
def test_ranks_are_bound_near_adapter_or_flagged():
    machine = {"HWLOC_XMLFILE": str(ROOT / "tests/data/two-sockets.xml"), "HWLOC_THISSYSTEM": "1"}
    run_on_cluster("mpimeter run barrier --hosts a,b --ranks 2,4 --launches 1 --out r", env=machine)
    two, four = sorted(read_launches("r"), key=lambda launch: launch["ranks"])
    assert [(rank["cpus"], rank["near_adapter"]) for rank in two["placement"]] == [("1", True)] * 2
    assert [rank["near_adapter"] for rank in four["placement"]] == [False, True] * 2
    assert "far-from-adapter" in four["flags"] and "far-from-adapter" not in two["flags"]


def test_settings_files_are_recorded_and_cannot_break_a_fabric():
    clashing = "btl_tcp_if_exclude = lo\nrmaps_base_mapping_policy = ppr:1:node\nhwloc_base_bind_to_core=1\n"
    for run, text in [("plain", ""), ("clash", clashing)]:
        text += "# pml = cm\nbtl_tcp_eager_limit = 1\nbtl_tcp_eager_limit = 32768\r\n"
        home = write_tree(run + "-home", {".openmpi/mca-params.conf": text, "ucx.conf": "UCX_RNDV_THRESH=9"})
        run_mpimeter("run", *PINGPONG_ARGUMENTS.split(), "--fabric", "tcp", "--out", run, env={"HOME": home})
        settings = read_launches(run)[0]["settings"]
        assert (settings["OMPI_MCA_btl_tcp_eager_limit"], settings["UCX_RNDV_THRESH"]) == ("32768", "9")
        assert settings["OMPI_MCA_pml"] == "ob1" and "OMPI_MCA_btl_tcp_if_exclude" not in settings


def test_enforced_transport_conflicting_with_fabric_is_rejected():
    directory = write_tree("etc", {"openmpi-mca-params-override.conf": "pml = ucx"})
    assert "enforces pml=ucx" in run_dry_run("--fabric tcp", status=2, OPAL_SYSCONFDIR=directory).stderr
    run_dry_run("--fabric auto", OPAL_SYSCONFDIR=directory)


def test_shared_memory_works_where_cross_memory_attach_is_denied():
    subprocess.run(["cc", "-o", "deny", ROOT / "tests/support/programs/deny_cross_memory.c"], check=True)
    subprocess.run(
        ["./deny", PROGRAM, "run", *PINGPONG_ARGUMENTS.split(), "--fabric", "shm", "--out", "r"], check=True
    )
    settings = read_launches("r")[0]["settings"].items()
    assert {("OMPI_MCA_btl_vader_single_copy_mechanism", "none"), ("OMPI_MCA_smsc", "^cma")} & set(settings)


def test_network_suite_covers_each_fabric():
    titles = run_mpimeter("run", "network", "--fabric", "shm,tcp", "--dry-run").stdout
    for name in "pingpong", "stream", "bistream", "allreduce", "links":
        assert f"# {name} c on shm" in titles and f"# {name} c on tcp" in titles


def test_doctor_launches_two_ranks():
    report = run_mpimeter("doctor").stdout
    topics = {line.split()[1] for line in report.splitlines() if not line.startswith(" ")}
    assert topics >= set("launcher workers gnuplot packages cores fabrics namespaces launch".split())
    assert "2 ranks on shm took" in report and os.listdir() == []


def test_doctor_prints_hint_for_each_problem():
    Path("mpirun").write_text('#!/bin/sh\n[ "$1" = --version ] && echo "HYDRA build details:"\n')
    os.chmod("mpirun", 0o755)
    report = run_mpimeter(
        "doctor", status=4, env={"MPIMETER_MPIRUN": "./mpirun", "PATH": "/nonexistent"}
    ).stdout
    assert "is not of the library" in report and "cure: install gnuplot-nox" in report
    lines = report.splitlines()
    for line, after in zip(lines, lines[1:]):
        assert "cure: " in after or not line.startswith(("PROBLEM", "note"))
