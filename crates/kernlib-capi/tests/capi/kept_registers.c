/* Holds values in q8 to q23 across vector calls on AArch64, and fails if one changes or a result is wrong. */

#include <arm_neon.h>

__attribute__((aarch64_vector_pcs)) float64x2_t _ZGVnN2vv_pow(float64x2_t, float64x2_t);
__attribute__((aarch64_vector_pcs)) float32x2_t _ZGVnN2v_kernlib_exact_sinf(float32x2_t);

#define EACH(DO) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) DO(16) DO(17) DO(18) DO(19) DO(20) DO(21) DO(22) DO(23)
#define SET(n) register uint64x2_t q##n __asm__("v" #n) = {n, 100 + n}; __asm__ volatile("" : "+w"(q##n));
#define STORE(n) __asm__ volatile("str %q1, %0" : "=m"(after[n]) : "w"(q##n));
#define CHECK(n) failures += after[n][0] != n || after[n][1] != 100 + n;

int main(void) {
    uint64x2_t after[24];
    EACH(SET)
    float64x2_t powers = _ZGVnN2vv_pow((float64x2_t){2, -1}, (float64x2_t){3, 1e300});
    float32x2_t sines = _ZGVnN2v_kernlib_exact_sinf((float32x2_t){1, 1e30f});
    EACH(STORE)
    int failures = !(powers[0] > 7.999999 && powers[0] < 8.000001) || powers[1] != 1;
    failures += sines[0] != __builtin_sinf(1) || sines[1] != __builtin_sinf(1e30f);
    EACH(CHECK)
    return failures != 0;
}
