muster_layer(base)
muster_layer(job base)
