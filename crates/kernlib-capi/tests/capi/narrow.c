/* Holds functions of all 65,536 halves and bfloat16s against libm's long double. */

#include <kernlib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { ALL = 1 << 16 };

static long double from_f16(uint16_t bits) {
    _Float16 number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static long double from_bf16(uint16_t bits) {
    uint32_t wide = (uint32_t)bits << 16;
    float number;
    memcpy(&number, &wide, sizeof number);
    return number;
}

/* Whether `found` is within `ulp` of `expected`, in a type of so many digits whose exponents reach from 1 - top to top. */
static int is_near(long double found, long double expected, double ulp, int digits, int top) {
    if (isnan(expected)) return isnan(found);
    if (fabsl(expected) >= ldexpl(2 - ldexpl(1, -digits), top)) return found == copysignl(INFINITY, expected);
    int exponent = fabsl(expected) < ldexpl(1, 1 - top) ? 1 - top : ilogbl(expected);
    return fabsl(found - expected) <= ldexpl(ulp, exponent + 1 - digits);
}

#define CHECK(suffix, digits, top, ulp, call, formula) \
    call; \
    for (int i = 0; i < ALL; i++) { \
        long double x = from_##suffix(all[i]); \
        if (!is_near(from_##suffix(out[i]), formula, ulp, digits, top) && failures++ < 10) \
            printf("%s of %#x is %#x\n", #call, all[i], out[i]); \
    }

/* `three` is the bits of 3. The result of a float within 1 ULP may round to the other side of a tie. */
#define CHECK_ALL(suffix, digits, top, three) \
    CHECK(suffix, digits, top, 0.5, kernlib_exp_exact_##suffix(ALL, all, out), expl(x)) \
    CHECK(suffix, digits, top, 0.501, kernlib_log_##suffix(ALL, all, out), logl(x)) \
    CHECK(suffix, digits, top, 0.501, kernlib_sin_fast_##suffix(ALL, all, out), sinl(x)) \
    CHECK(suffix, digits, top, 0.501, kernlib_pow_scalar_##suffix(ALL, all, three, out), x * x * x) \
    CHECK(suffix, digits, top, 0.5, kernlib_ldexp_strided_##suffix(ALL, all, 1, &down, 0, out, 1), x / 8) \
    CHECK(suffix, digits, top, 0.501, kernlib_atan_strided_##suffix(ALL, all + ALL - 1, -1, out + ALL - 1, -1), atanl(x))

int main(void) {
    static uint16_t all[ALL], out[ALL];
    const int32_t down = -3;
    int failures = 0;
    for (int i = 0; i < ALL; i++) all[i] = i;
    CHECK_ALL(f16, 11, 15, 0x4200)
    CHECK_ALL(bf16, 8, 127, 0x4040)
    return failures != 0;
}
