"""The ctypes binding of sampler.h, which documents every name."""
import ctypes
from ctypes import POINTER, byref, c_bool, c_double, c_int, c_size_t, c_uint64, c_void_p
from enum import IntEnum
from typing import Callable


class Mode(IntEnum):
    MESSAGES = 0
    ESTIMATE = 1
    KERNEL = 2


class Action(IntEnum):
    DONE = 0
    TIME_BARRIERS = 1
    RUN_UNSAMPLED = 2
    RUN_SAMPLED = 3


class Options(ctypes.Structure):
    _fields_ = [
        ("mode", c_int),
        ("series_count", c_int),
        ("rank_count", c_int),
        ("warm_up_count", c_int),
        ("budget", c_double),
        ("operations", c_double),
        ("steady_after", c_double),
        ("period", c_double),
    ]


class Step(ctypes.Structure):
    _fields_ = [
        ("action", c_int),
        ("series_index", c_int),
        ("batch", c_uint64),
        ("invalidates", c_bool),
        ("reduces", c_bool),
    ]


def run_sampler(
    library: ctypes.CDLL, options: Options, perform_step: Callable[[Step], float]
) -> list[tuple[int, list[float]]]:
    """Performs every step, and returns the batch size and this rank's samples of each series."""
    library.mpimeter_create_sampler.restype = c_void_p
    library.mpimeter_get_sampler_step.restype = Step
    library.mpimeter_get_sampler_series.restype = POINTER(c_double)
    sampler = c_void_p(library.mpimeter_create_sampler(byref(options)))
    try:
        while (step := library.mpimeter_get_sampler_step(sampler)).action != Action.DONE:
            library.mpimeter_record_sampler_duration(sampler, c_double(perform_step(step)))
        series, batch, count = [], c_uint64(), c_size_t()
        for index in range(options.series_count):
            samples = library.mpimeter_get_sampler_series(sampler, index, byref(batch), byref(count))
            series.append((batch.value, samples[: count.value]))
        return series
    finally:
        library.mpimeter_free_sampler(sampler)
