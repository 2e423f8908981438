// PyTorch's CPU generator: the Mersenne Twister MT19937, and the way each fill consumes it.
#include "random.h"

#include "element.h"

#include <pthread.h>

enum { WORDS = 624, TWIST_OFFSET = 397, NORMAL_BLOCK = 16 };

typedef struct {
  uint32_t words[WORDS];
  int next;
  uint64_t seed;
  bool seeded;
  bool has_spare; // Normal numbers come in pairs.
  double spare;
} Generator;

static Generator shared_generator = {.seed = 67280421310721};
static pthread_mutex_t generator_lock = PTHREAD_MUTEX_INITIALIZER;

static void seed_generator(Generator *g, uint64_t seed) {
  *g = (Generator){.words = {(uint32_t)seed}, .next = WORDS, .seeded = true};
  for (uint32_t i = 1; i < WORDS; i++)
    g->words[i] = 1812433253U * (g->words[i - 1] ^ g->words[i - 1] >> 30) + i;
}

// The words wait for the first draw: `verify` seeds before every call, and few calls draw.
void tmr_manual_seed(uint64_t seed) {
  pthread_mutex_lock(&generator_lock);
  shared_generator.seed = seed;
  shared_generator.seeded = false;
  pthread_mutex_unlock(&generator_lock);
}

static uint32_t next32(Generator *g) {
  if (g->next == WORDS) {
    for (int i = 0; i < WORDS; i++) {
      uint32_t mixed = (g->words[i] & 0x80000000U) | (g->words[(i + 1) % WORDS] & 0x7FFFFFFFU);
      g->words[i] = g->words[(i + TWIST_OFFSET) % WORDS] ^ mixed >> 1 ^ (mixed & 1) * 0x9908B0DFU;
    }
    g->next = 0;
  }
  uint32_t word = g->words[g->next++];
  word ^= word >> 11;
  word ^= word << 7 & 0x9D2C5680U;
  word ^= word << 15 & 0xEFC60000U;
  return word ^ word >> 18;
}

static uint64_t next64(Generator *g) {
  uint64_t high = next32(g);
  return high << 32 | next32(g);
}

// 16-bit reals are drawn as floats, and rounded last.
static TmrDtype drawn_as(TmrDtype dtype) { return dtype == TMR_DOUBLE ? TMR_DOUBLE : TMR_FLOAT; }

// A number in [0, 1) with as many random bits as `dtype` is drawn with.
static double next_unit(Generator *g, TmrDtype dtype) {
  int digits = dtype == TMR_DOUBLE ? 53 : 24;
  uint64_t bits = dtype == TMR_DOUBLE ? next64(g) : next32(g), steps = UINT64_C(1) << digits;
  return (double)(bits & (steps - 1)) / (double)steps;
}

static double rounded(double value, TmrDtype dtype) {
  TmrElement element;
  tmr_store_f64(&element, 0, dtype, value);
  return tmr_load_f64(&element, 0, dtype);
}

static void draw_uniform(Generator *g, void *out, int64_t count, TmrDtype dtype, TmrFill fill) {
  TmrDtype wide = drawn_as(dtype);
  double from = rounded(fill.a.real, wide), to = rounded(fill.b.real, wide);
  for (int64_t i = 0; i < count; i++) {
    double value = rounded(rounded(next_unit(g, dtype) * (to - from) + from, wide), dtype);
    tmr_store_f64(out, i, dtype, value == rounded(to, dtype) ? from : value);
  }
}

static void draw_integers(Generator *g, void *out, int64_t count, TmrDtype dtype, TmrFill fill) {
  uint64_t range = (uint64_t)fill.b.integer - (uint64_t)fill.a.integer;
  for (int64_t i = 0; i < count; i++) {
    uint64_t bits = range >> 28 ? next64(g) : next32(g);
    tmr_store_i64(out, i, dtype, (int64_t)(bits % range + (uint64_t)fill.a.integer));
  }
}

// Box and Muller's transform of two uniform numbers into two normal ones.
static void to_normal_pair(double for_radius, double for_angle, TmrDtype dtype, double pair[2]) {
  double radius = sqrt(-2 * log1p(-for_radius)), angle = rounded(2 * M_PI * for_angle, dtype);
  pair[0] = radius * cos(angle);
  pair[1] = radius * sin(angle);
}

static void draw_normal_singly(Generator *g, void *out, int64_t count, TmrDtype dtype,
                               TmrFill fill) {
  for (int64_t i = 0; i < count; i++) {
    double pair[2] = {g->spare, 0};
    if (!g->has_spare) {
      double for_angle = next_unit(g, TMR_DOUBLE);
      to_normal_pair(next_unit(g, TMR_DOUBLE), for_angle, TMR_DOUBLE, pair);
      g->spare = pair[1];
    }
    g->has_spare = !g->has_spare;
    tmr_store_f64(out, i, dtype, pair[0] * fill.b.real + fill.a.real);
  }
}

static void draw_normal_block(Generator *g, void *out, int64_t at, TmrDtype dtype, TmrFill fill) {
  double units[NORMAL_BLOCK], pair[2];
  for (int i = 0; i < NORMAL_BLOCK; i++) units[i] = next_unit(g, dtype);
  for (int i = 0; i < NORMAL_BLOCK / 2; i++) {
    to_normal_pair(units[i], units[i + NORMAL_BLOCK / 2], drawn_as(dtype), pair);
    for (int half = 0; half < 2; half++)
      tmr_store_f64(out, at + i + half * NORMAL_BLOCK / 2, dtype,
                    pair[half] * fill.b.real + fill.a.real);
  }
}

static void draw_normal_blocks(Generator *g, void *out, int64_t count, TmrDtype dtype,
                               TmrFill fill) {
  int64_t left_over = count % NORMAL_BLOCK;
  for (int64_t at = 0; at < count - left_over; at += NORMAL_BLOCK)
    draw_normal_block(g, out, at, dtype, fill);
  if (!left_over) return;
  // PyTorch redraws the last whole block. If it draws in place, it first draws for the partial one.
  for (int64_t i = 0; dtype == drawn_as(dtype) && i < left_over; i++) next_unit(g, dtype);
  draw_normal_block(g, out, count - NORMAL_BLOCK, dtype, fill);
}

void tmr_draw(void *out, int64_t count, TmrDtype dtype, TmrFill fill, bool for_contiguous) {
  pthread_mutex_lock(&generator_lock);
  Generator *g = &shared_generator;
  if (!g->seeded) seed_generator(g, g->seed);
  if (fill.kind == TMR_FILL_UNIFORM)
    draw_uniform(g, out, count, dtype, fill);
  else if (fill.kind == TMR_FILL_INTEGER)
    draw_integers(g, out, count, dtype, fill);
  else if (for_contiguous && count >= NORMAL_BLOCK)
    draw_normal_blocks(g, out, count, dtype, fill);
  else
    draw_normal_singly(g, out, count, dtype, fill);
  pthread_mutex_unlock(&generator_lock);
}
