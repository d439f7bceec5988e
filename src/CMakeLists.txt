muster_layer(base)
# Linked statically, so that a job on one host never loads it.
find_library(SODIUM_ARCHIVE libsodium.a REQUIRED)
muster_layer(job base ${SODIUM_ARCHIVE})
muster_layer(boot job)
muster_layer(type base)
# Reductions are vectorised by the compiler, and give the same bits with every instruction set.
set_source_files_properties(type/kernels.c PROPERTIES
                            COMPILE_OPTIONS "-fopenmp-simd;-ffp-contract=off")
muster_layer(net boot type)
muster_layer(msg net)
muster_layer(coll msg)
muster_layer(comm coll)
