// A loop for each function, type and form, with the signature of our array function.

#include <kernlib.isph>

#define ONE(NAME, T, F)                                                         \
    export void NAME(uniform int count, const uniform T x[], uniform T out[]) { \
        foreach (i = 0 ... count)                                               \
            out[i] = F(x[i]);                                                   \
    }

#define TWO(NAME, T, F)                                                                              \
    export void NAME(uniform int count, const uniform T x[], const uniform T y[], uniform T out[]) { \
        foreach (i = 0 ... count)                                                                    \
            out[i] = F(x[i], y[i]);                                                                  \
    }

#define PAIR(NAME, T, F)                                                                                \
    export void NAME(uniform int count, const uniform T x[], uniform T firsts[], uniform T seconds[]) { \
        foreach (i = 0 ... count) {                                                                     \
            T first, second;                                                                            \
            F(x[i], &first, &second);                                                                   \
            firsts[i] = first;                                                                          \
            seconds[i] = second;                                                                        \
        }                                                                                               \
    }

#define FORMS(LOOP, F, T, TAG) \
    LOOP(own_##F##_##TAG, T, F) LOOP(fast_##F##_##TAG, T, kernlib_##F##_fast) LOOP(precise_##F##_##TAG, T, kernlib_##F)
#define RACE(LOOP, F) FORMS(LOOP, F, float, f32) FORMS(LOOP, F, double, f64)

RACE(ONE, acos)
RACE(ONE, asin)
RACE(ONE, atan)
RACE(TWO, atan2)
RACE(ONE, cos)
RACE(ONE, exp)
RACE(ONE, log)
RACE(TWO, pow)
RACE(ONE, sin)
RACE(PAIR, sincos)
RACE(ONE, tan)
