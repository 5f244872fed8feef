// The softmax of each row of a matrix. A work-group takes a row, and its size is a power of two up to 256.
//
//   kernlib run softmax.cl --global ROWS*256 --local 256 in:logits.npy COLUMNS out:probabilities.npy:ROWS*COLUMNS

kernel void softmax(global const float *logits, int columns, global float *probabilities) {
    local float largest[256], total[256];
    int me = get_local_id(0), group = get_local_size(0);
    global const float *in = logits + get_group_id(0) * columns;
    global float *out = probabilities + get_group_id(0) * columns;

    // Subtracting the largest logit keeps every exponential at or below one.
    float peak = -INFINITY;
    for (int i = me; i < columns; i += group)
        peak = fmax(peak, in[i]);
    largest[me] = peak;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = group / 2; reach > 0; reach /= 2) {
        if (me < reach)
            largest[me] = fmax(largest[me], largest[me + reach]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    peak = largest[0];

    float sum = 0.0f;
    for (int i = me; i < columns; i += group)
        sum += exp(in[i] - peak);
    total[me] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = group / 2; reach > 0; reach /= 2) {
        if (me < reach)
            total[me] += total[me + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float scale = 1.0f / total[0];
    for (int i = me; i < columns; i += group)
        out[i] = exp(in[i] - peak) * scale;
}
