// Layout changes, cut into tiles that fit the first-level cache.
#include "kernels.h"
#include "transpose.h"

enum {
  TILE_BYTES = 16 << 10,
  // Memory takes writes much faster in long runs, so a tile is tall: this much of each
  // destination row, from at most this many source rows.
  TILE_HEIGHT = 1024,
  TILE_ROWS = 512,
  LONGEST_RUN = 1024, // Longer runs copy as fast untiled.
  STREAM_FROM = 8 << 20,
  STAGE_BYTES = 96 << 10,
  // Rows that are a multiple of this apart compete for the same few places in the cache.
  CONFLICT_PITCH = 1024,
  STRIP_ROWS = 32,
  STRIP_WIDTH = 256,
};

// A batch of matrices, each cut into tiles.
typedef struct {
  TmrLoop batch;
  TmrMatrix matrix;
  int64_t tile_rows, tile_columns, tiles_down, tiles_across;
} Tiling;

typedef struct {
  TmrMatrix matrix;
  int64_t rows_above, rows_below;
} Tile;

static Tile tile_at(const Tiling *tiling, int64_t index) {
  TmrMatrix m = tiling->matrix;
  int64_t offsets[2], per_matrix = tiling->tiles_down * tiling->tiles_across;
  tmr_loop_offsets(&tiling->batch, index / per_matrix, 2, offsets);
  int64_t row = index % per_matrix / tiling->tiles_across * tiling->tile_rows;
  int64_t column = index % tiling->tiles_across * tiling->tile_columns;
  int64_t item_size = tiling->batch.operands[0].item_size;
  m.to += offsets[0] * item_size + column * m.to_pitch + row * m.size;
  m.from += offsets[1] * item_size + row * m.from_pitch + column * m.size;
  m.rows = tmr_min(tiling->tile_rows, m.rows - row);
  m.columns = tmr_min(tiling->tile_columns, m.columns - column);
  return (Tile){m, row, tiling->matrix.rows - row - m.rows};
}

static void transpose(const TmrMatrix *m) {
  if (tmr_transpose_vectorised(m)) return;
  if (m->rows >= m->columns && m->size < TMR_LINE)
    for (int64_t c = 0; c < m->columns; c++)
      tmr_move_strided(m->to + c * m->to_pitch, m->size, m->from + c * m->size, m->from_pitch,
                       m->rows, m->size);
  else
    for (int64_t r = 0; r < m->rows; r++)
      tmr_move_strided(m->to + r * m->size, m->to_pitch, m->from + r * m->from_pitch, m->size,
                       m->columns, m->size);
}

// Small elements are read from more rows at once than the cache can hold at a conflicting pitch,
// so such rows are first packed together, a strip at a time.
static void transpose_without_conflicts(const TmrMatrix *m) {
  int64_t width = m->columns * m->size;
  if (m->size > 2 || m->from_pitch % CONFLICT_PITCH || width > STRIP_WIDTH) {
    transpose(m);
    return;
  }
  _Alignas(TMR_LINE) char packed[STRIP_ROWS * STRIP_WIDTH];
  for (int64_t row = 0; row < m->rows; row += STRIP_ROWS) {
    int64_t rows = tmr_min(STRIP_ROWS, m->rows - row);
    tmr_move_strided(packed, width, m->from + row * m->from_pitch, m->from_pitch, rows, width);
    transpose(
        &(TmrMatrix){m->to + row * m->size, packed, m->to_pitch, width, rows, m->columns, m->size});
  }
}

static void copy_tiles(const void *context, int64_t begin, int64_t end) {
  for (int64_t index = begin; index < end; index++) {
    Tile tile = tile_at(context, index);
    transpose_without_conflicts(&tile.matrix);
  }
}

static bool is_ragged(const char *first_row, int64_t pitch) {
  return ((uintptr_t)first_row | (uintptr_t)pitch) % TMR_LINE != 0;
}

// Only whole lines stream well, so where rows do not start on one, each tile's share of a row is
// moved on to the next line boundary. That takes a few source rows from the tile below.
static int64_t rows_read(const Tile *tile) {
  const TmrMatrix *m = &tile->matrix;
  return m->rows +
         (is_ragged(m->to, m->to_pitch) ? tmr_min(TMR_LINE / m->size, tile->rows_below) : 0);
}

// An odd number of lines, to stay clear of conflicts, unless the rows are to be written as one.
static int64_t stage_pitch(const TmrMatrix *m, int64_t rows) {
  if (m->to_pitch == m->rows * m->size) return m->to_pitch;
  return (rows * m->size + TMR_LINE - 1) / TMR_LINE * TMR_LINE | TMR_LINE;
}

static TmrAhead source_of(const Tile *tile) {
  const TmrMatrix *m = &tile->matrix;
  int64_t width = m->columns * m->size, rows = rows_read(tile);
  if (m->from_pitch == width)
    return (TmrAhead){.row = m->from, .bytes = width * rows, .rows_left = 1, .rate = 1};
  return (TmrAhead){m->from, 0, width, m->from_pitch, rows, 1 + is_ragged(m->from, m->from_pitch)};
}

static void stream_tile(const Tile *tile, TmrAhead ahead) {
  _Alignas(TMR_LINE) char stage[STAGE_BYTES];
  const TmrMatrix *m = &tile->matrix;
  TmrMatrix staged = *m;
  staged.to = stage;
  staged.rows = rows_read(tile);
  staged.to_pitch = stage_pitch(m, staged.rows);
  transpose_without_conflicts(&staged);
  int64_t height = m->rows * m->size;
  if (m->to_pitch == height) {
    tmr_stream(m->to, stage, height * m->columns, &ahead);
    return;
  }
  for (int64_t c = 0; c < m->columns; c++) {
    char *to = m->to + c * m->to_pitch;
    int64_t shift = (int64_t)(-(uintptr_t)to % TMR_LINE);
    int64_t begin = tile->rows_above ? tmr_min(shift, height) : 0;
    int64_t end = tmr_min(height + shift, staged.rows * m->size);
    tmr_stream(to + begin, stage + c * staged.to_pitch + begin, end - begin, &ahead);
  }
  tmr_fetch_ahead(&ahead, INT32_MAX);
}

// For results too large for the cache: a tile is transposed into a buffer, and the next one is
// fetched while that is written out.
static void stream_tiles(const void *context, int64_t begin, int64_t end) {
  Tile next = tile_at(context, begin);
  for (int64_t index = begin; index < end; index++) {
    Tile tile = next;
    if (index + 1 < end) next = tile_at(context, index + 1);
    stream_tile(&tile, source_of(&next));
  }
  tmr_stream_fence();
}

// A side that is not much longer than `wanted` stays whole; others are cut at multiples of `unit`.
static int64_t piece_length(int64_t side, int64_t wanted, int64_t unit) {
  if (wanted < unit) wanted = unit;
  return side <= wanted + wanted / 2 ? side : wanted / unit * unit;
}

static void choose_tiles(Tiling *tiling) {
  const TmrMatrix *m = &tiling->matrix;
  int64_t unit = TMR_LINE % m->size ? 1 : TMR_LINE / m->size;
  int64_t rows = tmr_min(TILE_HEIGHT / m->size, TILE_ROWS);
  if (rows * m->size * m->columns < TILE_BYTES) rows = TILE_BYTES / (m->size * m->columns);
  tiling->tile_rows = piece_length(m->rows, rows < 4 ? 4 : rows, unit);
  tiling->tile_columns = piece_length(m->columns, TILE_BYTES / (tiling->tile_rows * m->size), unit);
  tiling->tiles_down = (m->rows - 1) / tiling->tile_rows + 1;
  tiling->tiles_across = (m->columns - 1) / tiling->tile_columns + 1;
}

// The hardware follows a few channels or long runs by itself, and is faster left alone.
static bool should_stream(const Tiling *tiling, int64_t bytes) {
  const TmrMatrix *m = &tiling->matrix;
  int64_t most_rows = tmr_min(tiling->tile_rows + TMR_LINE / m->size, m->rows);
  int64_t most_pitch =
      m->to_pitch == tiling->tile_rows * m->size ? m->to_pitch : most_rows * m->size + 2 * TMR_LINE;
  return bytes >= STREAM_FROM && m->size <= 8 && TMR_LINE % m->size == 0 && m->rows >= 8 &&
         m->columns >= 8 && most_pitch * tiling->tile_columns <= STAGE_BYTES;
}

bool tmr_copy_by_tiles(const TmrLoop *loop) {
  Tiling tiling;
  TmrCrossing crossing;
  if (!tmr_loop_crossing(loop, LONGEST_RUN, &crossing, &tiling.batch)) return false;
  tiling.matrix = (TmrMatrix){loop->operands[0].data, loop->operands[1].data, crossing.to_pitch,
                              crossing.from_pitch,    crossing.rows,          crossing.columns,
                              crossing.run_bytes};
  choose_tiles(&tiling);
  int64_t bytes = loop->numel * loop->operands[0].item_size;
  tmr_parallel(tiling.batch.numel * tiling.tiles_down * tiling.tiles_across, bytes,
               should_stream(&tiling, bytes) ? stream_tiles : copy_tiles, &tiling);
  return true;
}
