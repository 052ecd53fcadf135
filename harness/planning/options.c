#include "harness/planning/options.h"

#include "harness/fabrics/fabric.h"
#include "harness/launchers/launcher.h"

const Option sweep_options[] = {
    {"fabric", "FABRICS", FABRIC_NAMES " (default: what the hosts have)"},
    {"ranks", "LIST", "rank counts, such as 1,2,6 or 1:16 (default: doubling up to the cores)"},
    {"threads", "LIST", "threads for each rank (default: 1)"},
    {"variant", "VARIANTS", "variants, or all (default: those that are not optional)"},
    {"sizes", "LIST", "message sizes, such as 8:4M or 8,1K,1M; for kernels alone, sizes of generated input"},
    {"weak", "SIZE", "weak scaling: generate this much input for each worker"},
    {"input", "PATH", "a kernel's file, directory or generate preset; or shapes of a message benchmark"},
    {"fit", nullptr, "skip points with more workers than there are cores"},
    {"no-mpi-check", nullptr, "accept a program whose ranks share its work without a visible MPI_Init"},
    {"launches", "N", "launches of each point; intervals need 6 (default: 10)"},
    {"budget", "SECONDS", "time to sample each point in each launch"},
    {"timeout", "SECONDS", "limit for one launch (default: 600)"},
    {}};

const Option cluster_options[] = {
    {"hosts", "LIST", "hosts, as a,b or a:SLOTS,b:SLOTS (default: Slurm's allocation, or this machine)"},
    {"hostfile", "FILE", "hosts, one a line, as NAME or NAME slots=N"},
    {"launcher", LAUNCHER_NAMES, "srun needs a Slurm allocation (default: mpirun)"},
    {}};

const Option whole_run_options[] = {
    {"label", "TEXT", "names this run in tables and figures"},
    {"seed", "N", "seeds the order of the launches (default: 1)"},
    {"full", nullptr, "run a study at its full size"},
    {"no-reference", nullptr, "check outputs against each other only, for inputs too large for one rank"},
    {}};
