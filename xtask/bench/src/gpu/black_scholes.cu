// examples/black_scholes.cl in CUDA.

static __device__ float normal_cdf(float x) {
    return 0.5f + 0.5f * erff(x * 0.70710678f);
}

extern "C" __global__ void black_scholes(const float *spot, const float *strike, const float *years,
                                         float rate, float volatility, float *call, float *put) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float s = spot[i], k = strike[i], t = years[i];

    float spread = volatility * sqrtf(t);
    float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = k * expf(-rate * t);

    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}
