// What the kernels of calls.rs need of CUDA's headers, for clang to compile them against a libdevice alone.

// `F` stands for the float type.
#define AT(type, symbol, result, name, params, args) \
    namespace of_##type { \
        typedef type F; \
        extern "C" __device__ result symbol params; \
        static __device__ inline result name params { return symbol args; } \
    } \
    using of_##type::name;
#define BOTH(result, name, params, args) \
    AT(float, __nv_##name##f, result, name, params, args) AT(double, __nv_##name, result, name, params, args)
#define UNARY(name) BOTH(F, name, (F x), (x))
#define BINARY(name) BOTH(F, name, (F x, F y), (x, y))
#define QUICK(name) AT(float, __nv_fast_##name, F, __##name, (F x), (x))

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos)
UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(fabs)
UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(rint) UNARY(round)
UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) BINARY(remainder)
BOTH(F, fma, (F x, F y, F z), (x, y, z))
BOTH(F, frexp, (F x, int *n), (x, n))
BOTH(int, ilogb, (F x), (x))
BOTH(F, ldexp, (F x, int n), (x, n))
BOTH(F, modf, (F x, F *whole), (x, whole))
BOTH(F, remquo, (F x, F y, int *n), (x, y, n))
BOTH(void, sincos, (F x, F *sine, F *cosine), (x, sine, cosine))
BOTH(void, sincospi, (F x, F *sine, F *cosine), (x, sine, cosine))
QUICK(cosf) QUICK(exp10f) QUICK(expf) QUICK(log10f) QUICK(log2f) QUICK(logf) QUICK(sinf) QUICK(tanf)
AT(float, __nv_fast_fdividef, F, __fdividef, (F x, F y), (x, y))
AT(float, __nv_fast_powf, F, __powf, (F x, F y), (x, y))
