/* Calls the special functions by SVML's names, and holds them to ULP by libm's long double. FORM is empty or _ha. */

#include <float.h>
#include <math.h>
#include <stdio.h>

typedef float floats __attribute__((vector_size(4 * FLOATS)));
typedef double doubles __attribute__((vector_size(8 * DOUBLES)));

#define TEXT(token) #token
#define SYMBOL(name, lanes, form) __asm__("__svml_" #name TEXT(lanes) TEXT(form))
#define COUNT 256

static const long double PI = 3.14159265358979323846264338327950288L;

/* Each gives the true value at x. An inverse takes one of Newton's steps from y, which is near it. */
typedef long double Truth(long double x, long double y);
#define TRUTH(name) static long double true_##name(long double x, long double y)

static long double erf_slope(long double y) { return 2 / sqrtl(PI) * expl(-y * y); }
TRUTH(invcbrt) { return 1 / cbrtl(x); }
TRUTH(cdfnorm) { return erfcl(-x / sqrtl(2)) / 2; }
TRUTH(erfinv) { return y - (erfl(y) - x) / erf_slope(y); }
TRUTH(erfcinv) { return y + (erfcl(y) - x) / erf_slope(y); }
TRUTH(cdfnorminv) { return y - (true_cdfnorm(y, 0) - x) * sqrtl(8) / erf_slope(y / sqrtl(2)); }
TRUTH(sinpi) { return sinl(PI * (x - rintl(x))) * (fmodl(rintl(x), 2) ? -1 : 1); }
TRUTH(cospi) { return true_sinpi(x + 0.5L, 0); }

static int failures;

static void judge(const char *name, Truth *truth, int digits, long double x, long double y) {
    long double expected = truth(x, y);
    if (!(fabsl(y - expected) <= ldexpl(ULP, ilogbl(expected) + 1 - digits))) {
        printf("%s(%La) is %La, not %La\n", name, x, y, expected);
        failures++;
    }
}

#define SWEEP(name, type, lanes, low, high, call, verdict) { \
    type##s svml_##name(type##s) SYMBOL(name, lanes, FORM); \
    for (int first = 0; first < COUNT; first += lanes) { \
        type##s x, y, second; \
        for (int lane = 0; lane < lanes; lane++) x[lane] = low + (high - (low)) * (first + lane + 0.3) / COUNT; \
        call; \
        for (int lane = 0; lane < lanes; lane++) { verdict; } \
    } \
}
#define JUDGE(name, truth, type, y) judge(#name, truth, sizeof(type) == 4 ? FLT_MANT_DIG : DBL_MANT_DIG, x[lane], y[lane])
#define ONE(name, truth, type, lanes, low, high) \
    SWEEP(name, type, lanes, low, high, y = svml_##name(x), JUDGE(name, truth, type, y))
#define BOTH(name, low, high) \
    ONE(name, true_##name, double, DOUBLES, low, high) ONE(name##f, true_##name, float, FLOATS, low, high)

#if FLOATS == 4
#define REGISTER "xmm"
#elif FLOATS == 8
#define REGISTER "ymm"
#else
#define REGISTER "zmm"
#endif

/* The cosines come back in the second vector register, where no C declaration can put them. */
#define SINCOSPI(name, type, lanes) \
    SWEEP(name, type, lanes, -9, 9, \
        register type##s sine __asm__(REGISTER "0") = svml_##name(x); \
        register type##s cosine __asm__(REGISTER "1"); \
        __asm__ volatile("" : "+v"(sine), "=v"(cosine)); \
        y = sine; second = cosine, \
        JUDGE(name, true_sinpi, type, y); JUDGE(name, true_cospi, type, second))

int main(void) {
    BOTH(invcbrt, -1e6, 1e6)
    BOTH(cdfnorm, -3, 3)
    BOTH(erfinv, -0.9, 0.9)
    BOTH(erfcinv, 0, 0.9)
    BOTH(cdfnorminv, 0, 0.45)
    SINCOSPI(sincospi, double, DOUBLES)
    SINCOSPI(sincospif, float, FLOATS)
    return failures != 0;
}
