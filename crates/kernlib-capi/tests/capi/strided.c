/* Fails if a strided function or pow with one exponent differs from the packed one, or writes between its elements. */

#include <assert.h>
#include <kernlib.h>

/* More than two of the library's buffers hold. */
enum { N = 2503 };

#define CHECK(type, suffix) { \
    static type x[N], y[N], expected[N], cosines[N], wide[3 * N], out[2 * N]; \
    static int32_t n[N]; \
    for (int i = 0; i < N; i++) x[i] = wide[3 * i] = 0.01 * (i + 1), y[i] = 1.75, n[i] = i % 9 - 4; \
    \
    kernlib_exp_##suffix(N, x, expected); \
    kernlib_exp_strided_##suffix(N, wide, 3, out + 2 * N - 1, -2); \
    for (int i = 0; i < N; i++) assert(out[2 * N - 1 - 2 * i] == expected[i] && out[2 * i] == 0); \
    \
    kernlib_sincos_fast_##suffix(N, x, expected, cosines); \
    kernlib_sincos_fast_strided_##suffix(N, x, 1, out, 2, out + 1, 2); \
    for (int i = 0; i < N; i++) assert(out[2 * i] == expected[i] && out[2 * i + 1] == cosines[i]); \
    \
    kernlib_ldexp_strided_##suffix(N, y, 0, n + N - 1, -1, out, 1); \
    for (int i = 0; i < N; i++) assert(out[i] == 1.75 * (1 << (n[N - 1 - i] + 4)) / 16); \
    \
    kernlib_pow_##suffix(N, x, y, expected); \
    kernlib_pow_strided_##suffix(N, wide, 3, y, 0, wide, 3); \
    kernlib_pow_scalar_##suffix(N, x, 1.75, x); \
    for (int i = 0; i < N; i++) assert(x[i] == expected[i] && wide[3 * i] == expected[i] && wide[3 * i + 1] == 0); \
    \
    kernlib_exp_strided_##suffix(0, NULL, 5, NULL, 7); \
    kernlib_pow_scalar_##suffix(0, NULL, 2, NULL); \
}

int main(void) {
    CHECK(float, f32)
    CHECK(double, f64)
}
