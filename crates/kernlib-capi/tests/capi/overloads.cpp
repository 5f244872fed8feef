// The functions of std, which the header must reach and must not break.

#include <kernlib_math.h>

#include <cmath>
#include <complex>
#include <random>
#include <valarray>

template <class T> __attribute__((noinline)) void loop(const T *__restrict x, T *__restrict out) {
    for (int i = 0; i < 64; i++) out[i] = std::exp(x[i]) + std::pow(x[i], x[i]);
}

template <class T> bool works() {
    T x[64], out[64];
    for (int i = 0; i < 64; i++) x[i] = T(i) / 16;
    loop(x, out);
    return std::abs(out[32] - (4 + 7.389056098930650L)) < 1e-5 && std::abs(std::exp(std::complex<T>(0, 0)) - T(1)) < 1e-9;
}

struct Logger {
    int log(int level) { return level; }
};

#ifndef __clang__
static_assert(std::exp(0.0f) > 0.5f && std::log(1.0) < 0.5, "gcc still computes these as it compiles");
#endif

int main() { return !(works<float>() && works<double>() && Logger().log(1)); }
