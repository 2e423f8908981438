// The elementwise operations. One row gives an operation its CPU and CUDA kernels and, in the
// first two tables, its C++ function, method, in-place method and _out form.
//
// A row is X(name, inputs, typing, floating expression, integer expression). The expressions see
// the inputs as a, b and c and the parameters as p and q, all of type T: float, double or int64_t.
//
//   typing     accepts           gives
//   ANY        every dtype       the promoted dtype
//   NUMBER     all but bool      the promoted dtype
//   DIVISION   all but bool      the promoted dtype; an integer zero in b is an error
//   BOUNDED    every dtype       the dtype promoted with p and q too
//   FLOATING   every dtype       the promoted dtype, or float for integers
//   REAL       floating dtypes   the promoted dtype
//   BITS       integers, bool    the promoted dtype
//   TEST       every dtype       bool
//   CHOICE     a mask in a       the dtype promoted from b and c
#ifndef TMR_OPS_H
#define TMR_OPS_H

// clang-format off
#define TMR_UNARY_OPS(X)                                                                           \
  X(abs,         1, NUMBER,   fabs(a),                      a < 0 ? -a : a)                        \
  X(neg,         1, NUMBER,   -a,                           -a)                                    \
  X(sign,        1, ANY,      (a > 0) - (a < 0),            (a > 0) - (a < 0))                     \
  X(relu,        1, NUMBER,   a < 0 ? 0 : a,                a < 0 ? 0 : a)                         \
  X(floor,       1, NUMBER,   floor(a),                     a)                                     \
  X(ceil,        1, NUMBER,   ceil(a),                      a)                                     \
  X(round,       1, NUMBER,   rint(a),                      a)                                     \
  X(trunc,       1, NUMBER,   trunc(a),                     a)                                     \
  X(frac,        1, REAL,     a - trunc(a),                 0)                                     \
  X(reciprocal,  1, FLOATING, 1 / a,                        0)                                     \
  X(sqrt,        1, FLOATING, sqrt(a),                      0)                                     \
  X(rsqrt,       1, FLOATING, 1 / sqrt(a),                  0)                                     \
  X(exp,         1, FLOATING, exp(a),                       0)                                     \
  X(expm1,       1, FLOATING, expm1(a),                     0)                                     \
  X(log,         1, FLOATING, log(a),                       0)                                     \
  X(log2,        1, FLOATING, log2(a),                      0)                                     \
  X(log10,       1, FLOATING, log10(a),                     0)                                     \
  X(log1p,       1, FLOATING, log1p(a),                     0)                                     \
  X(sin,         1, FLOATING, sin(a),                       0)                                     \
  X(cos,         1, FLOATING, cos(a),                       0)                                     \
  X(tan,         1, FLOATING, tan(a),                       0)                                     \
  X(atan,        1, FLOATING, atan(a),                      0)                                     \
  X(tanh,        1, FLOATING, tanh(a),                      0)                                     \
  X(erf,         1, FLOATING, erf(a),                       0)                                     \
  X(sigmoid,     1, FLOATING, 1 / (1 + exp(-a)),            0)                                     \
  X(silu,        1, REAL,     a / (1 + exp(-a)),            0)                                     \
  X(gelu,        1, REAL,     a / 2 * (1 + erf(a * (T)0.7071067811865476)), 0)                     \
  X(isnan,       1, TEST,     isnan(a) != 0,                0)                                     \
  X(logical_not, 1, TEST,     a == 0,                       a == 0)                                \
  X(bitwise_not, 1, BITS,     0,                            ~a)

#define TMR_BINARY_OPS(X)                                                                          \
  X(mul,          2, ANY,      a * b,                       a * b)                                 \
  X(div,          2, FLOATING, a / b,                       0)                                     \
  X(floor_divide, 2, DIVISION, TMR_FLOOR_DIVIDE(a, b),      tmr_floor_divide_int(a, b))            \
  X(remainder,    2, DIVISION, TMR_REMAINDER(fmod(a, b), b), TMR_REMAINDER(tmr_mod_int(a, b), b))  \
  X(fmod,         2, DIVISION, fmod(a, b),                  tmr_mod_int(a, b))                     \
  X(atan2,        2, FLOATING, atan2(a, b),                 0)                                     \
  X(maximum,      2, ANY,      isnan(a) || a > b ? a : b,   a > b ? a : b)                         \
  X(minimum,      2, ANY,      isnan(a) || a < b ? a : b,   a < b ? a : b)                         \
  X(eq,           2, TEST,     a == b,                      a == b)                                \
  X(ne,           2, TEST,     a != b,                      a != b)                                \
  X(lt,           2, TEST,     a < b,                       a < b)                                 \
  X(le,           2, TEST,     a <= b,                      a <= b)                                \
  X(gt,           2, TEST,     a > b,                       a > b)                                 \
  X(ge,           2, TEST,     a >= b,                      a >= b)                                \
  X(logical_and,  2, TEST,     a != 0 && b != 0,            a && b)                                \
  X(logical_or,   2, TEST,     a != 0 || b != 0,            a || b)                                \
  X(logical_xor,  2, TEST,     (a != 0) != (b != 0),        !a != !b)                              \
  X(bitwise_and,  2, BITS,     0,                           a & b)                                 \
  X(bitwise_or,   2, BITS,     0,                           a | b)                                 \
  X(bitwise_xor,  2, BITS,     0,                           a ^ b)

// Operations whose C++ signatures are their own.
#define TMR_OTHER_OPS(X)                                                                           \
  X(fill,       0, ANY,     p,                              p)                                     \
  X(add,        2, ANY,     a + p * b,                      a + p * b)                             \
  X(sub,        2, NUMBER,  a - p * b,                      a - p * b)                             \
  X(pow,        2, NUMBER,  pow(a, b),                      tmr_pow_int(a, b))                     \
  X(pow_scalar, 1, BOUNDED, TMR_POW_SCALAR(a, p),           tmr_pow_int(a, p))                     \
  X(clamp,      1, BOUNDED, (a < p ? p : a) > q ? q : a < p ? p : a,                               \
                                                            (a < p ? p : a) > q ? q : a < p ? p : a) \
  X(clamp_min,  1, BOUNDED, a < p ? p : a,                  a < p ? p : a)                         \
  X(clamp_max,  1, BOUNDED, a > p ? p : a,                  a > p ? p : a)                         \
  X(threshold,  1, NUMBER,  a <= p ? q : a,                 a <= p ? q : a)                        \
  X(leaky_relu, 1, REAL,    a > 0 ? a : a * p,              0)                                     \
  X(addcmul,    3, NUMBER,  a + p * b * c,                  a + p * b * c)                         \
  X(addcdiv,    3, REAL,    a + p * b / c,                  0)                                     \
  X(where,      3, CHOICE,  a != 0 ? b : c,                 a ? b : c)

#define TMR_OPS(X) TMR_UNARY_OPS(X) TMR_BINARY_OPS(X) TMR_OTHER_OPS(X)

#define TMR_OP_ENUMERATOR(name, ...) TMR_OP_##name,
typedef enum { TMR_OPS(TMR_OP_ENUMERATOR) TMR_OP_END } TmrOp;
#undef TMR_OP_ENUMERATOR
// clang-format on

#endif
