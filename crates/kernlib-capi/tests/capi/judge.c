/* Runs each loop, and fails if a result is more than ULP from that of libm's long double function. */

#define _GNU_SOURCE
#include "functions.h"
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int failures;

static void judge(const char *name, long double x, long double found, long double expected, int digits) {
    long double error = fabsl(found - expected) / ldexpl(1, ilogbl(expected) + 1 - digits);
    if (!(error <= ULP)) {
        printf("%s(%La) is %La, which is %.2Lf ULP off\n", name, x, found, error);
        failures++;
    }
}

#define TRY(name, type, low, high, checks) { \
    LOOP(name, type); \
    type x[COUNT], y[COUNT], out[COUNT], second[COUNT]; \
    int digits = sizeof(type) == sizeof(float) ? FLT_MANT_DIG : DBL_MANT_DIG; \
    for (int i = 0; i < COUNT; i++) { \
        x[i] = (low) + ((high) - (low)) * drand48(); \
        y[i] = (low) + ((high) - (low)) * drand48(); \
    } \
    loop_##name(x, y, out, second); \
    for (int i = 0; i < COUNT; i++) { checks; } \
}
#define BOTH(name, low, high, checks) TRY(name, double, low, high, checks) TRY(name##f, float, low, high, checks)
#define UNARY(name, low, high) BOTH(name, low, high, judge(#name, x[i], out[i], name##l(x[i]), digits))
#define BINARY(name, low, high) BOTH(name, low, high, judge(#name, x[i], out[i], name##l(x[i], y[i]), digits))

int main(void) {
    srand48(1);
    FUNCTIONS(UNARY, BINARY)
    BOTH(sincos, -100, 100,
         judge("sincos", x[i], out[i], sinl(x[i]), digits); judge("sincos", x[i], second[i], cosl(x[i]), digits))
    return failures != 0;
}
