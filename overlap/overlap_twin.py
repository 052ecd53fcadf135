"""overlap.c's `plain` through mpi4py."""
import math

import twin
from pingpong_twin import Pair

INITIAL_STEPS, CALIBRATION_COUNT = 256, 2


class Overlap(Pair):
    parts = ("transfer", "compute")

    def setup(self) -> None:
        super().setup()
        transfer = self.estimate("transfer")
        self.steps = INITIAL_STEPS
        for _ in range(CALIBRATION_COUNT):
            self.steps = math.ceil(self.steps * transfer / self.estimate("compute"))

    def compute_steps(self) -> None:
        value = 0.0
        for _ in range(self.steps):
            value = value * 0.999 + 1.0

    def run(self, repetitions: int) -> None:
        if self.part == "compute":
            for _ in range(repetitions):
                self.compute_steps()
            return
        overlaps_compute = self.part is None
        for _ in range(repetitions):
            receive = self.comm.Irecv(self.incoming, self.peer)
            send = self.comm.Isend(self.outgoing, self.peer)
            if overlaps_compute:
                self.compute_steps()
            receive.Waitall((receive, send))

    def verify(self) -> None:
        transfer, compute = self.median("transfer"), self.median("compute")
        self.report("overlap", (transfer + compute - self.median(None)) / min(transfer, compute), "")
        super().verify()


if __name__ == "__main__":
    twin.main(Overlap)
