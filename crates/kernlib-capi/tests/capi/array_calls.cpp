// Calls the array functions from C++: in two pieces that fill no whole vector, and the second of them in place.

#include "functions.h"
#include <algorithm>
#include <kernlib.h>

constexpr int FIRST = 301;

#define PIECES(name, type, function, ...) \
    extern "C" LOOP(name, type) { \
        function(FIRST, x, __VA_OPT__(y,) out); \
        std::copy(x + FIRST, x + COUNT, out + FIRST); \
        function(COUNT - FIRST, out + FIRST, __VA_OPT__(y + FIRST,) out + FIRST); \
    }
#define BOTH(name, ...) \
    PIECES(name, double, kernlib_##name##_f64, __VA_ARGS__) PIECES(name##f, float, kernlib_##name##_f32, __VA_ARGS__)
#define UNARY(name, low, high) BOTH(name)
#define BINARY(name, low, high) BOTH(name, binary)

FUNCTIONS(UNARY, BINARY)

extern "C" LOOP(sincos, double) { kernlib_sincos_f64(COUNT, x, out, second); }
extern "C" LOOP(sincosf, float) { kernlib_sincos_f32(COUNT, x, out, second); }
