/* Calls under a condition. It fails on a wrong result, and with TRAPS if a lane that the condition excludes is computed. */

#define _GNU_SOURCE
#include <fenv.h>
#ifdef AS_LIBMVEC
#include <math.h>
__attribute__((simd, const)) double log(double), pow(double, double);
__attribute__((simd, const)) float logf(float), powf(float, float);
#else
#include <kernlib_math.h>
#endif

enum { N = 2048 };

#define CHECK(name, type, call, formula) \
    __attribute__((noinline)) void loop_##name(const type *__restrict x, type *__restrict out) { \
        for (int i = 0; i < N; i++) out[i] = x[i] > 0 ? call : 7; \
    } \
    static int fails_##name(void) { \
        type x[N], out[N]; \
        int failures = 0; \
        /* Each pattern of eight lanes comes up. The excluded ones would raise invalid and divide-by-zero. */ \
        for (int i = 0; i < N; i++) x[i] = i / 8 >> i % 8 & 1 ? 1.5 + i / 128.0 : -1.5 * (i % 2); \
        loop_##name(x, out); \
        for (int i = 0; i < N; i++) failures += x[i] > 0 ? !(fabsl(out[i] / (formula) - 1) < 1e-6) : out[i] != 7; \
        return failures; \
    }

CHECK(logf, float, logf(x[i]), logl(x[i]))
CHECK(log, double, log(x[i]), logl(x[i]))
CHECK(powf, float, powf(x[i], x[i]), powl(x[i], x[i]))
CHECK(pow, double, pow(x[i], x[i]), powl(x[i], x[i]))
CHECK(ldexpf, float, ldexpf(x[i], 3), 8 * x[i])
CHECK(ldexp, double, ldexp(x[i], 3), 8 * x[i])

int main(void) {
    int failures = fails_logf() + fails_log() + fails_powf() + fails_pow() + fails_ldexpf() + fails_ldexp();
#ifdef TRAPS
    failures += fetestexcept(FE_INVALID | FE_DIVBYZERO);
#endif
    return failures != 0;
}
