// The five SPMD examples of the kernlib crate, in ISPC. Each takes a size, a number of tasks, its output and its inputs.

// The part of `count` items that a task takes.
#define MY_PART(count)                                                    \
    const uniform int share = (count + taskCount - 1) / taskCount;        \
    const uniform int first = min((uniform int)taskIndex * share, count); \
    const uniform int end = min(first + share, count)

task void draw_rows(uniform int side, uniform int limit, uniform int image[]) {
    MY_PART(side);
    for (uniform int y = first; y < end; ++y) {
        const uniform float c_im = y * (2.0f / side) - 1.0f;
        foreach (x = 0 ... side) {
            const float c_re = x * (3.0f / side) - 2.0f;
            float re = c_re, im = c_im;
            int steps = 0;
            for (; steps < limit; ++steps) {
                if (re * re + im * im > 4.0f)
                    break;
                const float next_re = re * re + (c_re - im * im), next_im = (re + re) * im + c_im;
                unmasked {
                    re = next_re;
                    im = next_im;
                }
            }
            image[y * side + x] = steps;
        }
    }
}

export void mandelbrot(uniform int side, uniform int tasks, uniform int image[]) {
    launch[tasks] draw_rows(side, 256, image);
}

static inline float normal_cdf(float x) {
    const float t = 1.0f / (abs(x) * 0.2316419f + 1.0f);
    const float series = ((t * 1.3302745f - 1.8212559f) * t + 1.7814779f) * t - 0.35656378f;
    const float tail = (series * t + 0.31938154f) * t * 0.3989423f * exp(-0.5f * x * x);
    return select(x > 0.0f, 1.0f - tail, tail);
}

task void price_some(uniform int len, uniform float calls[], const uniform float spots[], const uniform float strikes[],
                     const uniform float expiries[]) {
    const uniform float rate = 0.1f, volatility = 0.2f;
    MY_PART(len);
    foreach (i = first ... end) {
        const float spot = spots[i], strike = strikes[i], years = expiries[i];
        const float spread = volatility * sqrt(years);
        const float d1 = (years * (rate + 0.5f * volatility * volatility) + log(spot / strike)) / spread;
        calls[i] = spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread);
    }
}

export void options(uniform int len, uniform int tasks, uniform float calls[], const uniform float spots[],
                    const uniform float strikes[], const uniform float expiries[]) {
    launch[tasks] price_some(len, calls, spots, strikes, expiries);
}

#define RING(reach)                                                                                    \
    (cube[cell - reach] + cube[cell + reach] + cube[cell - reach * side] + cube[cell + reach * side] + \
     cube[cell - reach * area] + cube[cell + reach * area])

task void step_layers(uniform int side, uniform float next[], const uniform float cube[]) {
    const uniform int area = side * side;
    MY_PART(side - 4);
    for (uniform int z = first + 2; z < end + 2; ++z)
        for (uniform int y = 2; y < side - 2; ++y)
            foreach (x = 2 ... side - 2) {
                const int cell = z * area + y * side + x;
                next[cell] = RING(2) * -0.005f + (RING(1) * 0.08f + cube[cell] * 0.55f);
            }
}

export void stencil(uniform int side, uniform int tasks, uniform float next[], const uniform float cube[]) {
    launch[tasks] step_layers(side, next, cube);
}

task void count_above(uniform int len, uniform int counts[], const uniform float values[]) {
    MY_PART(len);
    uniform int count = 0;
    foreach (i = first ... end)
        count += popcnt(values[i] > 0.5f);
    counts[taskIndex] = count;
}

task void copy_above(uniform int len, const uniform int starts[], uniform int kept[], const uniform float values[]) {
    MY_PART(len);
    uniform int count = starts[taskIndex];
    foreach (i = first ... end) {
        const float value = values[i];
        count += packed_store_active(value > 0.5f, &kept[count], (int)intbits(value));
    }
}

export void compaction(uniform int len, uniform int tasks, uniform int kept[], const uniform float values[]) {
    uniform int *uniform starts = uniform new uniform int[tasks + 1];
    launch[tasks] count_above(len, starts + 1, values);
    sync;
    starts[0] = 0;
    for (uniform int part = 1; part < tasks; ++part)
        starts[part] += starts[part - 1];
    launch[tasks] copy_above(len, starts, kept, values);
    sync;
    delete[] starts;
}

task void multiply_rows(uniform int rows, uniform float product[], const uniform int columns[],
                        const uniform float values[], const uniform float x[]) {
    MY_PART(rows);
    foreach (row = first ... end) {
        float sum = 0.0f;
        for (uniform int entry = 0; entry < 8; ++entry)
            sum += values[entry * rows + row] * x[columns[entry * rows + row]];
        product[row] = sum;
    }
}

export void sparse(uniform int rows, uniform int tasks, uniform float product[], const uniform int columns[],
                   const uniform float values[], const uniform float x[]) {
    launch[tasks] multiply_rows(rows, product, columns, values, x);
}
