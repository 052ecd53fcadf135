"""validate_simulator.py MPIMETER OUT RATE [JOB...]: the simulator's predictions beside the lab's times.

The platform is calibrated on the lab's ping-pong alone. INPUT in the environment names a corpus or preset.
"""

import csv
import os
import subprocess
import sys


def main(program: str, out: str, rate: str, *jobs: str) -> None:
    def run_mpimeter(*arguments: str) -> str:
        return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout

    def measure_job(job: str, fabric: str, run: str) -> float:
        arguments = ["--input", os.environ.get("INPUT", "nlp-large"), "--variant", "tuned", "--ranks", "2"]
        run_mpimeter("run", job, *arguments, "--fabric", fabric, "--launches", "3", "--out", run)
        table = csv.DictReader(run_mpimeter("show", run, "--format", "csv").splitlines())
        return next(float(row["value"]) for row in table if row["metric"] == "time")

    lab, platform = f"lab:{rate}", f"{out}/{rate}.xml"
    if not os.path.exists(platform):
        sizes = "0,1K,4K,16K,64K,256K,1M"
        run_mpimeter(
            "run", "pingpong", "--fabric", lab, "--sizes", sizes, "--launches", "3", "--out", f"{out}/{rate}"
        )
        run_mpimeter("platform", f"{out}/{rate}", "--out", platform)
    for job in jobs or ["trigrams", "dedup"]:
        emulated = measure_job(job, lab, f"{out}/{rate}-{job}-lab")
        simulated = measure_job(job, f"sim:{platform}", f"{out}/{rate}-{job}-sim")
        error = simulated / emulated - 1
        print(f"{job} at {rate}: emulated {emulated:.3f} s, simulated {simulated:.3f} s, error {error:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
