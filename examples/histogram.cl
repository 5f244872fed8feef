// How often each value occurs among COUNT bytes. Each work-group counts in local memory, then adds to the result.
//
//   kernlib run histogram.cl --global 65536 in:bytes.npy COUNT out:counts.npy:256

#define BINS 256

kernel void histogram(global const uchar *bytes, uint count, global uint *counts) {
    local uint bins[BINS];
    int me = get_local_id(0), group = get_local_size(0);
    for (int bin = me; bin < BINS; bin += group)
        bins[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&bins[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int bin = me; bin < BINS; bin += group)
        atomic_add(&counts[bin], bins[bin]);
}
