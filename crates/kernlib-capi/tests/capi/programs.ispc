// What `ispc_driver.c` runs: math by SVML's names, and tasks.

// A task for each function that ISPC takes from SVML, which fills a row of `out`.
#define MATH(T, NAME)                                                                                     \
    task void NAME##_row(uniform int len, const uniform T xs[], const uniform T ys[], uniform T out[]) {  \
        foreach (i = 0 ... len) {                                                                         \
            const T x = xs[i], y = ys[i];                                                                 \
            T result, other;                                                                              \
            switch (taskIndex) {                                                                          \
            case 0: result = sin(x); break;                                                               \
            case 1: result = cos(x); break;                                                               \
            case 2: result = tan(x); break;                                                               \
            case 3: result = asin(x); break;                                                              \
            case 4: result = acos(x); break;                                                              \
            case 5: result = atan(x); break;                                                              \
            case 6: result = exp(x); break;                                                               \
            case 7: result = log(x); break;                                                               \
            case 8: result = sqrt(x); break;                                                              \
            case 9: result = atan2(x, y); break;                                                          \
            case 10: result = pow(x, y); break;                                                           \
            case 11: sincos(x, &result, &other); break;                                                   \
            default: sincos(x, &other, &result); break;                                                   \
            }                                                                                             \
            out[taskIndex * len + i] = result;                                                            \
        }                                                                                                 \
    }                                                                                                     \
    task void NAME##_rows(uniform int len, const uniform T xs[], const uniform T ys[], uniform T out[]) { \
        launch[13] NAME##_row(len, xs, ys, out);                                                          \
    }                                                                                                     \
    export void NAME(uniform int len, const uniform T xs[], const uniform T ys[], uniform T out[]) {      \
        launch NAME##_rows(len, xs, ys, out);                                                             \
    }

MATH(float, float_math)
MATH(double, double_math)

task void mark(uniform int cells[]) {
    const uniform int index = (taskIndex2 * taskCount1 + taskIndex1) * taskCount0 + taskIndex0;
    if (index == taskIndex && taskCount == taskCount0 * taskCount1 * taskCount2 && threadIndex < threadCount)
        cells[index] += 1 + taskIndex0 + 100 * taskIndex1 + 10000 * taskIndex2;
}

export void mark_grid(uniform int columns, uniform int rows, uniform int layers, uniform int cells[]) {
    launch[columns, rows, layers] mark(cells);
}

task void add(uniform int64 value, uniform int64 *uniform sum) {
    atomic_add_global(sum, value);
}

// A launch for each number below `count`, and a sync halfway.
export uniform int64 sum_by_single_tasks(uniform int count) {
    uniform int64 sum = 0;
    for (uniform int value = 0; value < count; ++value) {
        launch add(value, &sum);
        if (value == count / 2)
            sync;
    }
    sync;
    return sum;
}

// Each level reads its children's results from its own stack, so a sync that returns early shows.
task void descend(uniform int depth, uniform int leaves[]) {
    uniform int below[3] = {1, 0, 0};
    if (depth > 0) {
        launch[3] descend(depth - 1, below);
        sync;
    }
    leaves[taskIndex] = below[0] + below[1] + below[2];
}

export uniform int count_leaves(uniform int depth) {
    uniform int leaves[1];
    launch descend(depth, leaves);
    sync;
    return leaves[0];
}
