muster_layer(base)
muster_layer(job base)
muster_layer(boot job)
muster_layer(comm coll boot)
