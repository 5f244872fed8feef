/* Tells gcc of libmvec's functions, as glibc for AArch64 does only after Debian 12's. */

#include "functions.h"

#define DECLARE(name, type, ...) __attribute__((simd("notinbranch"))) type name(__VA_ARGS__);
#define DECLARE_UNARY(name, low, high) DECLARE(name, double, double) DECLARE(name##f, float, float)
#define DECLARE_BINARY(name, low, high) DECLARE(name, double, double, double) DECLARE(name##f, float, float, float)

FUNCTIONS(DECLARE_UNARY, DECLARE_BINARY)
