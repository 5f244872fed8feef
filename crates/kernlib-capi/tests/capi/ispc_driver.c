/* Runs `programs.ispc`, and judges it against libm's long double and against arithmetic. */

#include <assert.h>
#include <float.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "programs.h"

enum { LEN = 1003, FUNCTIONS = 13 };

static long double truth(int function, long double x, long double y) {
    const long double all[FUNCTIONS] = {sinl(x), cosl(x),  tanl(x),      asinl(x),   acosl(x), atanl(x), expl(x),
                                        logl(x), sqrtl(x), atan2l(x, y), powl(x, y), sinl(x),  cosl(x)};
    return all[function];
}

#define JUDGE(T, DIGITS, run)                                                                         \
    {                                                                                                 \
        static T x[LEN], y[LEN], out[FUNCTIONS][LEN];                                                 \
        for (int i = 0; i < LEN; i++)                                                                 \
            x[i] = drand48(), y[i] = 8 * drand48() - 4;                                               \
        run(LEN, x, y, out[0]);                                                                       \
        for (int function = 0; function < FUNCTIONS; function++)                                      \
            for (int i = 0; i < LEN; i++) {                                                           \
                const long double expected = truth(function, x[i], y[i]);                             \
                const long double ulp = ldexpl(1, ilogbl(expected) + 1 - DIGITS);                     \
                if (!(fabsl(out[function][i] - expected) <= 4 * ulp)) {                               \
                    printf(#T " function %d at %a, %a: %a\n", function, x[i], y[i], out[function][i]); \
                    return 1;                                                                         \
                }                                                                                     \
            }                                                                                         \
    }

static void run_many_tasks(void) {
    static int32_t cells[20][50][100];
    mark_grid(100, 50, 20, cells[0][0]);
    mark_grid(100, 0, 20, cells[0][0]);
    for (int z = 0; z < 20; z++)
        for (int y = 0; y < 50; y++)
            for (int x = 0; x < 100; x++) {
                assert(cells[z][y][x] == 1 + x + 100 * y + 10000 * z);
                cells[z][y][x] = 0;
            }
    assert(sum_by_single_tasks(100000) == 4999950000);
    assert(count_leaves(10) == 59049);
}

static size_t bytes_in_use(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* With an argument, it also runs many tasks. */
int main(int argc, char **argv) {
    /* A deadlock ends here. */
    alarm(300);
    srand48(6);
    JUDGE(float, FLT_MANT_DIG, float_math)
    JUDGE(double, DBL_MANT_DIG, double_math)
    if (argc > 1) {
        run_many_tasks();
        const size_t before = bytes_in_use();
        run_many_tasks();
        run_many_tasks();
        /* The least block that each sync could lose would come to 1.8 MB. */
        assert(bytes_in_use() < before + (1 << 20));
    }
    return 0;
}
