/* Holds each function of `kernlib.isph` to the array function, which other tests judge. `cases.h` lists them, and
 * `cases.ispc` calls each under a mask. */

#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Four of the widest gangs: one all active, one all inactive, and two mixed. */
enum { GANG = 64, LEN = 4 * GANG, COLUMNS = 5, TRAPPED = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

typedef void OnArrays(size_t, void *, void *, void *, void *, void *);

void call(int32_t number, void **columns, int8_t *active, int32_t len, int32_t is_uniform);
int32_t gang_size(void);

#define CASE(symbol, types) OnArrays symbol;
#include "cases.h"
#undef CASE

static const struct Case {
    const char *name;
    OnArrays *on_arrays;
    /* A letter for each argument and then each result: float, double, int or long. */
    const char *types;
} CASES[] = {
#define CASE(symbol, types) {#symbol, symbol, types},
#include "cases.h"
};

/* The linker sends ISPC's calls of one array function here, to see that they take the whole gang at once. */
static size_t last_count;
OnArrays __real_kernlib_frexp_f32;
void __wrap_kernlib_frexp_f32(size_t count, void *a, void *b, void *c, void *d, void *e) {
    last_count = count;
    __real_kernlib_frexp_f32(count, a, b, c, d, e);
}

static size_t size_of(char type) { return type == 'd' || type == 'l' ? 8 : 4; }

/* An inactive lane gets a signalling NaN, or what most functions raise an exception for. */
static void fill(char type, void *column, const int8_t *active) {
    for (int i = 0; i < LEN; i++) {
        const double hostile[] = {-INFINITY, 0, -2, 3e38}, value = active[i] ? 0.1 + 0.8 * drand48() : hostile[i % 4];
        const int signals = !active[i] && i % 5 == 0;
        switch (type) {
        case 'f': ((float *)column)[i] = signals ? __builtin_nansf("") : (float)value; break;
        case 'd': ((double *)column)[i] = signals ? __builtin_nans("") : value; break;
        case 'i': ((int32_t *)column)[i] = active[i] ? 1 + i % 5 : -2000; break;
        default: ((int64_t *)column)[i] = i;
        }
    }
}

static int holds(int number, int is_uniform) {
    const struct Case *it = &CASES[number];
    const int count = strlen(it->types);
    static uint64_t found[COLUMNS][LEN], expected[COLUMNS][LEN];
    int8_t active[LEN];
    for (int i = 0; i < LEN; i++)
        active[i] = i < GANG || (i >= 2 * GANG && drand48() < 0.4);
    for (int column = 0; column < count; column++)
        fill(it->types[column], found[column], active);
    memcpy(expected, found, sizeof found);

    feclearexcept(TRAPPED);
    for (int i = 0; i < LEN; i++) {
        void *at[COLUMNS] = {0};
        for (int column = 0; column < count; column++)
            at[column] = (char *)expected[column] + i * size_of(it->types[column]);
        if (active[i])
            it->on_arrays(1, at[0], at[1], at[2], at[3], at[4]);
    }
    const int due = fetestexcept(TRAPPED);
    feclearexcept(TRAPPED);
    call(number, (void *[]){found[0], found[1], found[2], found[3], found[4]}, active, LEN, is_uniform);
    if (strcmp(it->name, "kernlib_frexp_f32") == 0)
        assert(last_count == (is_uniform ? 1 : gang_size()));
    return fetestexcept(TRAPPED) == due && memcmp(found, expected, sizeof found) == 0;
}

int main(void) {
    int failed = 0;
    for (size_t number = 0; number < sizeof CASES / sizeof *CASES; number++)
        for (int is_uniform = 0; is_uniform < 2; is_uniform++)
            if (!holds(number, is_uniform))
                failed = printf("%s, %s\n", CASES[number].name, is_uniform ? "uniform" : "varying");
    return failed != 0;
}
