# purposes/counters.c: atomic adds go to the cells that rseq writes.
s/const bool has_own = cpu < counters->cpus;/const bool has_own = counters->cpus;/
s/counters->shards + cpu :/counters->shards + cpu % counters->cpus :/
s/^\tif (has_own)$/\tif (cpu < counters->cpus)/
s/has_own ? 0 : row/row/
