// examples/softmax.cl in CUDA.

extern "C" __global__ void softmax(const float *logits, int columns, float *probabilities) {
    __shared__ float largest[256], total[256];
    int me = threadIdx.x, group = blockDim.x;
    const float *in = logits + (size_t)blockIdx.x * columns;
    float *out = probabilities + (size_t)blockIdx.x * columns;

    float peak = -INFINITY;
    for (int i = me; i < columns; i += group)
        peak = fmaxf(peak, in[i]);
    largest[me] = peak;
    __syncthreads();
    for (int reach = group / 2; reach > 0; reach /= 2) {
        if (me < reach)
            largest[me] = fmaxf(largest[me], largest[me + reach]);
        __syncthreads();
    }
    peak = largest[0];

    float sum = 0.0f;
    for (int i = me; i < columns; i += group)
        sum += expf(in[i] - peak);
    total[me] = sum;
    __syncthreads();
    for (int reach = group / 2; reach > 0; reach /= 2) {
        if (me < reach)
            total[me] += total[me + reach];
        __syncthreads();
    }

    float scale = 1.0f / total[0];
    for (int i = me; i < columns; i += group)
        out[i] = expf(in[i] - peak) * scale;
}
