/* Loops as anyone writes them, for the compiler to vectorise. */

#define _GNU_SOURCE
#include "functions.h"
#include <math.h>

#define EACH(name, type, statement) LOOP(name, type) { for (int i = 0; i < COUNT; i++) statement; }
#define UNARY(name, low, high) EACH(name, double, out[i] = name(x[i])) EACH(name##f, float, out[i] = name##f(x[i]))
#define BINARY(name, low, high) \
    EACH(name, double, out[i] = name(x[i], y[i])) EACH(name##f, float, out[i] = name##f(x[i], y[i]))

FUNCTIONS(UNARY, BINARY)

/* gcc vectorises sincos only when it is told to, and is kept from rewriting the call. */
#define SINCOS(name, type) \
    LOOP(name, type) { _Pragma("omp simd") for (int i = 0; i < COUNT; i++) name(x[i], &out[i], &second[i]); }

SINCOS(sincos, double)
SINCOS(sincosf, float)
