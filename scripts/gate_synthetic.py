#!/usr/bin/env python3
"""The verdicts of `compare` and `gate` for one kernel whose launches have seeded log-normal noise."""
import argparse
import random

from gate_rates import Launch, compare_runs

LAUNCH_COUNT = 10
RETRY_COUNT = 2
SLOWDOWNS = (1, 1.1, 1.25)
REPORTED_VERDICTS = ("pass", "regression")
# Standard deviations between launches and between runs, and the number of baseline runs.
SCENARIOS = ((0.01, 0, 1), (0.05, 0, 1), (0.05, 0, 3), (0.1, 0, 1), (0.1, 0, 3), (0.3, 0, 1),
             (0.01, 0.03, 1), (0.01, 0.03, 3), (0.01, 0.03, 10))


def make_launches(generator: random.Random, level: float, noise: float) -> list[Launch]:
    fields = {"benchmark": "wordcount", "variant": "tuned", "version": 1, "kind": "kernel", "input": "zipf",
              "fabric": "shm", "ranks": 1, "threads": 1, "source": "measured"}
    times = [level * generator.lognormvariate(0, noise) for _ in range(LAUNCH_COUNT)]
    return [{**fields, "points": [{"bytes": 1, "median": time, "mean": time, "min": time}]} for time in times]


def simulate_gate(program: str, seed: int, slowdown: float,
                  scenario: tuple[float, float, int]) -> tuple[str, str]:
    """Returns the verdicts of `compare` and of `gate`. Repeated measurements share the drift of their run."""
    noise, drift, run_count = scenario
    generator = random.Random(seed)
    baseline = [make_launches(generator, generator.lognormvariate(0, drift), noise) for _ in range(run_count)]
    level = slowdown * generator.lognormvariate(0, drift)
    candidate, verdicts = [], []
    for retry in range(RETRY_COUNT + 1):
        candidate.append(make_launches(generator, level, noise))
        verdicts.append(compare_runs(program, baseline, *candidate)["verdict"])
        if verdicts[-1] == "pass" or (retry and verdicts[-1] == "regression"):
            break
    return verdicts[0], verdicts[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/mpimeter")
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    columns = ["launch noise", "run drift", "baseline runs", *(f"{slowdown}x" for slowdown in SLOWDOWNS)]
    print("Percent pass/regression; `compare`, then `gate`.\n")
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for scenario in SCENARIOS:
        cells = [f"{scenario[0]:.0%}", f"{scenario[1]:.0%}", str(scenario[2])]
        for slowdown in SLOWDOWNS:
            trials = [simulate_gate(options.program, seed, slowdown, scenario)
                      for seed in range(options.trials)]
            cells.append(", ".join(
                "/".join(f"{100 * verdicts.count(name) / options.trials:g}" for name in REPORTED_VERDICTS)
                for verdicts in zip(*trials)))
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
