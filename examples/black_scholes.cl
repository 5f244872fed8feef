// Prices European options by the Black-Scholes formula, one to a work-item.
//
//   kernlib run black_scholes.cl --global OPTIONS \
//       in:spot.npy in:strike.npy in:years.npy RATE VOLATILITY out:call.npy out:put.npy

// The probability that a standard normal variable is below x.
static float normal_cdf(float x) {
    return 0.5f + 0.5f * erf(x * M_SQRT1_2_F);
}

kernel void black_scholes(global const float *spot, global const float *strike, global const float *years,
                          float rate, float volatility, global float *call, global float *put) {
    size_t i = get_global_id(0);
    float s = spot[i], k = strike[i], t = years[i];

    float spread = volatility * sqrt(t);
    float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = k * exp(-rate * t);

    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}
