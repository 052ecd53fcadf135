/* Determines which MPI library a user's program links. */
#pragma once

typedef struct {
    bool lacks_mpi; /* it links no MPI library, and can neither load one nor start a program */
    /* The interned path of an MPI library with another ABI than mpimeter's, or nullptr. */
    const char *foreign_library;
} ProgramLinkage;

/* Reads the executable and its shared libraries. A script or a static executable gives {}. */
ProgramLinkage linkage_inspect_program(const char *path);
