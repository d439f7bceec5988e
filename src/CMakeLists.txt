muster_layer(base)
muster_layer(job base)
muster_layer(boot job)
muster_layer(type base)
# Reductions are vectorised by the compiler, and give the same bits with every instruction set.
set_source_files_properties(type/kernels.c PROPERTIES
                            COMPILE_OPTIONS "-fopenmp-simd;-ffp-contract=off")
muster_layer(comm coll boot)
