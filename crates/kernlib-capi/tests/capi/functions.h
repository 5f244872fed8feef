/* libmvec's functions of one result, each with the range of its arguments. */
#define FUNCTIONS(UNARY, BINARY) \
    UNARY(acos, -1, 1) UNARY(acosh, 1, 50) UNARY(asin, -1, 1) UNARY(asinh, -50, 50) UNARY(atan, -50, 50) \
    UNARY(atanh, -1, 1) UNARY(cbrt, -1e6, 1e6) UNARY(cos, -1e7, 1e7) UNARY(cosh, -80, 80) UNARY(erf, -5, 5) \
    UNARY(erfc, -5, 9) UNARY(exp, -80, 80) UNARY(exp10, -30, 30) UNARY(exp2, -120, 120) UNARY(expm1, -3, 3) \
    UNARY(log, 0, 100) UNARY(log10, 0, 100) UNARY(log1p, -1, 3) UNARY(log2, 0, 100) UNARY(sin, -100, 100) \
    UNARY(sinh, -80, 80) UNARY(tan, -100, 100) UNARY(tanh, -5, 5) \
    BINARY(atan2, -10, 10) BINARY(hypot, -1e9, 1e9) BINARY(pow, 0, 12)

#define COUNT 1024

/* The loop that each test defines for each function. sincos alone writes `second`. */
#define LOOP(name, type) \
    void loop_##name(const type *__restrict x, const type *__restrict y, type *__restrict out, type *__restrict second)
