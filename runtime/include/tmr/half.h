// Conversions between float and the two 16-bit floating types, for C, C++ and CUDA alike.
// They round to nearest, ties to even.
#ifndef TMR_HALF_H
#define TMR_HALF_H

#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define TMR_HOST_DEVICE __host__ __device__
#else
#define TMR_HOST_DEVICE
#endif
#ifdef __cplusplus
#define TMR_INLINE TMR_HOST_DEVICE inline
#else
#define TMR_INLINE static inline
#endif

TMR_INLINE uint32_t tmr_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

TMR_INLINE float tmr_bits_float(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

TMR_INLINE float tmr_half_to_float(uint16_t half) {
  uint32_t sign = (uint32_t)(half & 0x8000U) << 16, rest = half & 0x7FFFU;
  if (rest >= 0x7C00U) return tmr_bits_float(sign | 0x7F800000U | rest << 13);
  if (rest >= 0x0400U) return tmr_bits_float(sign | ((rest << 13) + (112U << 23)));
  return tmr_bits_float(sign | tmr_float_bits((float)rest / 16777216.0F));
}

TMR_INLINE uint16_t tmr_float_to_half(float value) {
  uint32_t bits = tmr_float_bits(value), sign = bits >> 16 & 0x8000U, rest = bits & 0x7FFFFFFFU;
  if (rest > 0x7F800000U) return (uint16_t)(sign | 0x7E00U);
  if (rest >= 0x47800000U) return (uint16_t)(sign | 0x7C00U);
  // Adding 0.5 makes the hardware round to a multiple of 2^-24, the subnormal half's step.
  if (rest < 0x38800000U)
    return (uint16_t)(sign | (tmr_float_bits(tmr_bits_float(rest) + 0.5F) - 0x3F000000U));
  return (uint16_t)(sign | (rest - (112U << 23) + 0xFFFU + (rest >> 13 & 1U)) >> 13);
}

TMR_INLINE float tmr_bfloat16_to_float(uint16_t bits) {
  return tmr_bits_float((uint32_t)bits << 16);
}

TMR_INLINE uint16_t tmr_float_to_bfloat16(float value) {
  uint32_t bits = tmr_float_bits(value);
  if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FC0U;
  return (uint16_t)((bits + 0x7FFFU + (bits >> 16 & 1U)) >> 16);
}

#endif
