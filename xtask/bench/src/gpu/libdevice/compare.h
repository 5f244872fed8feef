// Arguments for the kernels of compare.rs, and a digest of their results.

static __device__ inline ulong mixed(ulong x) {
    for (int round = 0; round < 2; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return x ^ x >> 32;
}

// Random bits, or such with long runs of ones and zeros, as ties and limits have.
static __device__ inline ulong pattern(ulong seed) {
    ulong bits = mixed(seed), choice = mixed(bits), run = ~0ul >> choice % 64 << (choice >> 6) % 64;
    switch ((choice >> 12) % 8) {
        case 0: return run;
        case 1: return ~run;
        case 2: return bits & run;
        case 3: return bits | run;
        default: return bits;
    }
}

// The same in a float's fraction, with an exponent that is anywhere, moderate, or at an end of the range.
static __device__ inline ulong float_pattern(ulong seed, int fraction_bits, int exponent_bits) {
    ulong choice = mixed(~seed), exponents = 1ul << exponent_bits, near = (choice >> 4) % 4 ? 80 : 8;
    ulong exponent = choice % 4 == 0 ? choice >> 8 : choice % 4 == 1 ? (choice >> 8) % 4 - 2
                                                   : exponents / 2 - near / 4 + (choice >> 8) % near;
    ulong sign = (choice >> 2) % 2;
    return (sign << exponent_bits | exponent % exponents) << fraction_bits | pattern(seed) >> (64 - fraction_bits);
}

static __device__ inline float any(float, ulong seed) { return __builtin_bit_cast(float, uint(float_pattern(seed, 23, 8))); }
static __device__ inline double any(double, ulong seed) { return __builtin_bit_cast(double, float_pattern(seed, 52, 11)); }
template <class T> static __device__ inline T any(T, ulong seed) {
    return T(long(pattern(seed)) >> (mixed(~seed) % 2 ? 0 : mixed(~seed) / 2 % 64));
}

static __device__ inline float counted(float, ulong index) { return __builtin_bit_cast(float, uint(index)); }
template <class T> static __device__ inline T counted(T, ulong index) { return T(index); }

static __device__ inline ulong bits(float x) { return __builtin_bit_cast(uint, x); }
static __device__ inline ulong bits(double x) { return __builtin_bit_cast(ulong, x); }
template <class T> static __device__ inline ulong bits(T x) { return x; }

// One NaN for all, as math leaves sign and payload open.
static __device__ inline float one_nan(float x) { return uint(bits(x) << 1) > 0xff000000 ? __builtin_nanf("") : x; }
static __device__ inline double one_nan(double x) { return bits(x) << 1 > 0xffeul << 52 ? __builtin_nan("") : x; }
template <class T> static __device__ inline T one_nan(T x) { return x; }

static __device__ inline float flushed(float x) { return bits(x) & 0x7f800000 ? x : counted(x, bits(x) & 0x80000000); }
template <class T> static __device__ inline T flushed(T x) { return x; }

// A result that is rounded up to the least normal number may have been flushed before.
static __device__ inline float flushed_early(float x) { return bits(x) << 33 == 1ul << 56 ? flushed(x / 2) : x; }
