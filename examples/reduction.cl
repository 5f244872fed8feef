// The sum of each work-group's values. The size of a group is a power of two, and scratch holds a float for each item.
//
//   kernlib run reduction.cl --global COUNT --local 256 in:values.npy local:1024 out:sums.npy:COUNT/256

kernel void reduction(global const float *values, local float *scratch, global float *sums) {
    int me = get_local_id(0);
    scratch[me] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        if (me < reach)
            scratch[me] += scratch[me + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0)
        sums[get_group_id(0)] = scratch[0];
}
