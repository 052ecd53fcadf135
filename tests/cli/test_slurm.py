"""A real slurmctld and two slurmd, on the lab's hosts, so that they reach nothing else and end with it."""
import os
import shutil
from pathlib import Path

import pytest
from clusters import PINGPONG_ARGUMENTS, read_launches, requires_lab, run_on_cluster
from conftest import run_mpimeter

MISSING = [
    name
    for name in ("munged", "slurmctld", "slurmd", "sbatch")
    if not shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
]
CONFIGURATION = """
ClusterName=lab
SlurmctldHost=a
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool-%n
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd-%n.pid
SlurmctldLogFile={directory}/slurmctld.log
SlurmdLogFile={directory}/slurmd-%n.log
TmpFS={directory}/tmp-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=a,b CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""
START = """
head -c 128 /dev/urandom > munge.key; chmod 600 munge.key; mkdir state spool-a spool-b tmp-a tmp-b
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munged.pid" \
    --log-file="$PWD/munged.log" --seed-file="$PWD/munged.seed"
slurmctld
until scontrol ping > /dev/null; do sleep 0.05; done
slurmd; on b slurmd
until [ "$(sinfo -h -t idle -o %D)" = 2 ]; do sleep 0.05; done
# From here, Slurm is the only way to the other host.
unset $(env | grep -E '^(OMPI_MCA_plm|PRTE_MCA_plm|HYDRA_)' | cut -d= -f1)
"""
JOB = f"""#!/bin/sh -e
#SBATCH --nodes=2 --exclusive --output=job.log
trap 'echo $? > ended' EXIT
mpimeter run {PINGPONG_ARGUMENTS} --out by-mpirun
mpimeter run barrier --launches 1 --ranks 2,3 --launcher srun --out by-srun
"""


@requires_lab
@pytest.mark.skipif(bool(MISSING), reason="it needs `scripts/packages install daemons`")
@pytest.mark.skipif(os.geteuid() != 0, reason="slurmd must be root to start a job")
@pytest.mark.serial
def test_batch_job_takes_its_hosts_from_the_allocation(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("s")  # socket paths are limited to 108 bytes
    monkeypatch.chdir(directory)
    Path("slurm.conf").write_text(CONFIGURATION.format(directory=directory))
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # which, unlike v2, is idle until it is used
    Path("job").write_text(JOB)
    script = START + "sbatch job; until [ -s ended ]; do sleep 0.05; done"
    run_on_cluster(script, env={"SLURM_CONF": str(directory / "slurm.conf")})
    assert Path("ended").read_text() == "0\n", Path("job.log").read_text()
    found = read_launches("by-mpirun") + sorted(read_launches("by-srun"), key=lambda launch: launch["ranks"])
    assert [launch["command"][0] == "srun" for launch in found] == [False, True, True]
    assert ["".join(rank["host"] for rank in launch["placement"]) for launch in found] == ["ab", "ab", "aab"]
    assert {(launch["fabric"], launch["points"][0]["wire"]) for launch in found} == {("tcp", "verified")}
    if len(os.sched_getaffinity(0)) > 1:
        assert found[2]["placement"][0]["cpus"] != found[2]["placement"][1]["cpus"]


def test_dry_run_respects_allocation_task_counts():
    allocation = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "a,b,c", "SLURM_JOB_CPUS_PER_NODE": "16(x2),8"}
    allocation.update(SLURM_NTASKS="9", SLURM_TASKS_PER_NODE="4(x2),1")
    arguments = "run barrier --fabric tcp:eth0 --dry-run".split()
    assert "-n 9 --host a:4,b:4,c:1" in run_mpimeter(*arguments, env=allocation).stdout
    printed = run_mpimeter(*arguments, "--ranks", 3, "--launcher", "srun", env=allocation).stdout.split()
    assert {"srun", "--mpi=pmix", "--export=ALL", "--nodelist=a,b,c", "--cpus-per-task=8"} < set(printed)
    assert "--host c:2" in run_mpimeter(*arguments, "--hosts", "c", env=allocation).stdout


def test_srun_needs_an_allocation(monkeypatch):
    monkeypatch.delenv("SLURM_JOB_ID", raising=False)
    assert "under sbatch or salloc" in run_mpimeter("run", "barrier", "--launcher", "srun", status=2).stderr
    assert "needs mpirun or srun" in run_mpimeter("run", "barrier", "--launcher", "qsub", status=2).stderr
