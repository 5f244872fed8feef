/* A loop on floats that calls a function of doubles, as C does wherever the f of expf is left out. */

#include <math.h>

__attribute__((noinline)) void mixed(int count, const float *__restrict x, float *__restrict out) {
    for (int i = 0; i < count; i++) out[i] = exp(x[i]) + sinf(x[i]);
}

int main(void) {
    static float x[1003], out[1003];
    for (int i = 0; i < 1003; i++) x[i] = i / 100.0f;
    mixed(1003, x, out);
    int failures = 0;
    for (int i = 0; i < 1003; i++) failures += !(fabsl(out[i] / (expl(x[i]) + sinl(x[i])) - 1) < 1e-6);
    return failures != 0;
}
