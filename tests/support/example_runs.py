"""Launches that between them fill every kind of table and figure."""
from runs import SPREAD, make_kernel_launches, make_launch, make_point, make_sweep_launches

SIZES = [0] + [1 << power for power in range(23)]


def get_hockney_times(alpha, rate, switch=1 << 30, handshake=0.0, sizes=SIZES):
    return {size: alpha + size / rate + handshake * (size >= switch) for size in sizes}


def make_pingpong_launches():
    shared = dict(time_name="latency")
    return (
        make_sweep_launches(get_hockney_times(2e-7, 12e9, 4096, 1.5e-6), **shared)
        + make_sweep_launches(get_hockney_times(5e-7, 12e9, 4096, 1.5e-6), variant="mpi4py", **shared)
        + make_sweep_launches(
            get_hockney_times(3e-5, 1.1e8, 65536, 3e-4), fabric="lab:1gbit", source="emulated", **shared
        )
    )


def make_overlap_launches(variant, hidden):
    def make_overlap_point(size, factor):
        transfer = (1e-5 + size / 1e9) * factor
        values = {"time.transfer": [transfer, "s"], "time.compute": [transfer, "s"], "overlap": [hidden, ""]}
        return make_point(size, transfer * (2 - hidden), values=values)

    return [
        make_launch(
            [make_overlap_point(1 << power, factor) for power in range(10, 23, 2)],
            benchmark="overlap",
            variant=variant,
        )
        for factor in SPREAD
    ]


def make_scaling_launches(ranks, threads=1, size=1 << 24, **fields):
    """A serial part of 5%, and communication that grows with the ranks."""
    work, workers = size / (1 << 24), ranks * threads
    parts = {"count": 0.95 * work / workers, "shuffle": 0.01 * (ranks - 1), "write": 0.05 * work}
    values = {f"time.{name}": [seconds, "s"] for name, seconds in parts.items()}
    for activity, phase in (("compute", "count"), ("communication", "shuffle"), ("io", "write")):
        values[f"split.{activity}"] = [parts[phase], "s"]
    values.update(exchanged=[1024 * (ranks - 1), "B"], memory=[size // ranks, "B"])
    return make_kernel_launches(sum(parts.values()), ranks, size, values=values, threads=threads, **fields)


def make_all_launches():
    launches = (
        make_pingpong_launches()
        + make_overlap_launches("plain", 0.02)
        + make_overlap_launches("polling", 0.7)
    )
    for ranks in (2, 4, 8):
        launches += make_sweep_launches({0: ranks * 1e-6}, benchmark="barrier", kind="group", ranks=ranks)
    for ranks in (1, 2, 4, 8):
        launches += (
            make_scaling_launches(ranks)
            + make_scaling_launches(ranks, threads=2)
            + make_scaling_launches(ranks, size=1 << 27)
        )
        launches += make_scaling_launches(ranks, size=ranks << 22, parameters="weak=4194304")
    return (
        launches
        + make_scaling_launches(16, flags=["oversubscribed"])
        + make_kernel_launches(0.9, size=1 << 24, variant="serial")
    )
