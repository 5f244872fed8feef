/* Calls SVML's names as ISPC does, for registers of FLOATS or DOUBLES lanes. FORM is empty or _ha. */

#include "functions.h"

typedef float floats __attribute__((vector_size(4 * FLOATS), aligned(4)));
typedef double doubles __attribute__((vector_size(8 * DOUBLES), aligned(8)));

#define TEXT(token) #token
#define SYMBOL(name, lanes, form) __asm__("__svml_" #name TEXT(lanes) TEXT(form))
#define AT(array, type) (*(type##s *)&array[i])

#define EACH(name, type, lanes, params, args) \
    type##s svml_##name params SYMBOL(name, lanes, FORM); \
    LOOP(name, type) { for (int i = 0; i < COUNT; i += lanes) AT(out, type) = svml_##name args; }
#define UNARY(name, low, high) \
    EACH(name, double, DOUBLES, (doubles), (AT(x, double))) EACH(name##f, float, FLOATS, (floats), (AT(x, float)))
#define BINARY(name, low, high) \
    EACH(name, double, DOUBLES, (doubles, doubles), (AT(x, double), AT(y, double))) \
    EACH(name##f, float, FLOATS, (floats, floats), (AT(x, float), AT(y, float)))

FUNCTIONS(UNARY, BINARY)

#if FLOATS == 4
#define REGISTER "xmm"
#elif FLOATS == 8
#define REGISTER "ymm"
#else
#define REGISTER "zmm"
#endif

/* The cosines come back in the second vector register, where no C declaration can put them. */
#define SINCOS(name, type, lanes) \
    type##s svml_##name(type##s) SYMBOL(name, lanes, FORM); \
    LOOP(name, type) { \
        for (int i = 0; i < COUNT; i += lanes) { \
            register type##s sine __asm__(REGISTER "0") = svml_##name(AT(x, type)); \
            register type##s cosine __asm__(REGISTER "1"); \
            __asm__ volatile("" : "+v"(sine), "=v"(cosine)); \
            AT(out, type) = sine; \
            AT(second, type) = cosine; \
        } \
    }

SINCOS(sincos, double, DOUBLES)
SINCOS(sincosf, float, FLOATS)
