python: ["3.13"]
mpi: [openmpi]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
