// Transposes matrices of any pitch and offset, in aligned units of 16 bytes. A block reads a tile
// into shared memory along the source's rows, and writes it out along the target's.
//
// - It loads the whole units that cover each row. The pitch in shared memory equals the source's
//   modulo 16, so they stay aligned there.
// - It reads a unit's worth of extra rows, so that each row of the target can start at its own
//   aligned place. Only the matrix's edges are written by single elements.
// - Where a tile's rows follow each other in memory, as with three channels, they are one run.
//
// "Row" and "column" are the source's throughout.
#include "copying.cuh"

#include <launch.cuh>

namespace tmr_cuda {
namespace {

constexpr unsigned TURN = 1 << 16; // One, in fixed point.

struct Tiling {
  char *to;
  const char *from;
  int64_t from_bytes; // From the source's first element to the end of its last.
  Places batch;
  TmrCrossing matrix;

  unsigned tile_rows, tile_columns, extra_rows;
  Divisor tiles_down, tiles_across;
  unsigned pitch, skew; // In shared memory: see `place`.

  unsigned rows_per_run, loads;
  Divisor loads_per_run;

  bool ragged; // The target's runs may start or end inside a unit.
  Divisor stores_per_run, edges_per_run;

  Divisor joined_rows;
  unsigned period;       // The rows from one wrap to the next, as far as one unit can tell.
  unsigned turn_per_row; // Its reciprocal, in fixed point.
};

// One block's share.
struct Tile {
  char *to;
  const char *from;
  char *shared;
  unsigned lead;          // Bytes from the start of the first unit to the first element.
  unsigned rows, columns; // With the extra rows.
  bool top, bottom;
};

// With `joined`, the whole tile is one run of the target. Otherwise each column is.
// With elements of one byte, the count of instructions is as near its limit as the memory is.
template <unsigned size, bool joined> struct Transpose : Tiling {
  using Shared = Unit<WIDEST>; // The first of as many as the launch asks for.
  using Element = Unit<size>;
  static constexpr unsigned per_unit = WIDEST / size;

  // Neighbouring threads gather from rows that are `per_unit` apart. The skew makes that an odd
  // number of units, which spreads them over the banks.
  TMR_HOST_DEVICE unsigned place(unsigned row, unsigned column) const {
    return row * pitch + row / per_unit * skew + column * size;
  }

  // There may be no memory past the source's two ends.
  __device__ bool in_source(const char *start, int64_t bytes) const {
    return start >= from && start + bytes <= from + from_bytes;
  }

  __device__ void read_by_elements(char *unit, const char *source) const {
    TMR_ROLLED
    for (unsigned at = 0; at < WIDEST; at += size)
      if (in_source(source + at, size))
        *reinterpret_cast<Element *>(unit + at) = *reinterpret_cast<const Element *>(source + at);
  }

  template <bool at_an_end> __device__ void read(unsigned thread, const Tile &tile) const {
    unsigned run_bytes = (rows_per_run - 1) * pitch + tile.columns * size;
    unsigned end = tile.lead + place(tile.rows - 1, tile.columns);
    TMR_ROLLED
    for (unsigned first = thread; first < loads; first += LOADS * THREADS) {
      Unit<WIDEST> units[LOADS];
      unsigned places[LOADS];
      bool loaded[LOADS];
      for (unsigned i = 0; i < LOADS; i++) {
        unsigned run = first + i * THREADS, unit = loads_per_run.split(run);
        unsigned row = run * rows_per_run, start = tile.lead + place(row, 0);
        places[i] = (start / WIDEST + unit) * WIDEST;
        const char *source =
            tile.from + row * matrix.from_pitch + static_cast<int>(places[i] - start);
        loaded[i] = first + i * THREADS < loads && places[i] < start + run_bytes && places[i] < end;
        if (at_an_end && loaded[i] && !in_source(source, WIDEST)) {
          read_by_elements(tile.shared + places[i], source);
          loaded[i] = false;
        }
        if (loaded[i]) units[i] = *reinterpret_cast<const Unit<WIDEST> *>(source);
      }
      for (unsigned i = 0; i < LOADS; i++)
        if (loaded[i]) *reinterpret_cast<Unit<WIDEST> *>(tile.shared + places[i]) = units[i];
    }
  }

  // `count` elements of one of the target's runs, from number `at` on. They lie a pitch apart,
  // but for a skew at a new group of rows and a wrap at each new column.
  template <unsigned count>
  __device__ Unit<count * size> pick(const Tile &tile, unsigned run, unsigned at) const {
    unsigned column = joined ? at : run, row = joined ? joined_rows.split(column) : at;
    unsigned to_skew = per_unit - row % per_unit, to_wrap = tile_rows - row;
    const char *first = tile.shared + tile.lead + place(row, column);
    const char *skewed = !joined || to_skew < to_wrap ? first + skew : first;
    int wrap = static_cast<int>(size - pitch - place(tile_rows - 1, 0));
    unsigned turns = to_wrap < period ? (period - to_wrap) * turn_per_row : 0;
    Unit<count * size> unit;
    for (unsigned i = 0; i < count; i++, turns += turn_per_row) {
      int wraps = joined ? static_cast<int>(turns / TURN) : 0;
      Element element = *reinterpret_cast<const Element *>(
          (i < to_skew ? first : skewed) + (static_cast<int>(i * pitch) + wraps * wrap));
      memcpy(reinterpret_cast<char *>(&unit) + i * size, &element, size);
    }
    return unit;
  }

  // Calls work(run, its elements, those before its first whole unit, the job's number in it).
  template <class Work>
  __device__ void share_out(unsigned thread, const Tile &tile, Divisor per_run, Work work) const {
    unsigned jobs = (joined ? 1 : tile.columns) * static_cast<unsigned>(per_run.value);
    TMR_ROLLED
    for (unsigned job = thread; job < jobs; job += THREADS) {
      unsigned run = joined ? 0 : job, in_run = joined ? job : per_run.split(run);
      char *target = tile.to + run * matrix.to_pitch;
      auto head = static_cast<unsigned>(-reinterpret_cast<uintptr_t>(target)) % WIDEST / size;
      work(run, reinterpret_cast<Element *>(target), head, in_run);
    }
  }

  __device__ void write(unsigned thread, const Tile &tile) const {
    unsigned length = joined ? tile.rows * tile.columns : tile.rows;
    auto write_unit = [&](unsigned run, Element *target, unsigned head, unsigned unit) {
      unsigned at = head + unit * per_unit;
      if (at + per_unit <= length)
        *reinterpret_cast<Unit<WIDEST> *>(target + at) = pick<per_unit>(tile, run, at);
    };
    auto write_edge = [&](unsigned run, Element *target, unsigned head, unsigned edge) {
      unsigned own_head = tile.top ? head : 0;
      unsigned units = length > head ? (length - head) / per_unit : 0;
      // After a full share of units, the rest is the next tile's.
      if (edge >= own_head && units == stores_per_run.value) return;
      unsigned at = edge < own_head ? edge : head + units * per_unit + edge - own_head;
      if (at < length) target[at] = pick<1>(tile, run, at);
    };
    share_out(thread, tile, stores_per_run, write_unit);
    if (ragged && (tile.top || tile.bottom)) share_out(thread, tile, edges_per_run, write_edge);
  }

  __device__ void run(Block block, Shared &shared) const {
    auto rest = static_cast<uint32_t>(block.index);
    int64_t column = int64_t{tiles_across.split(rest)} * tile_columns;
    int64_t row = int64_t{tiles_down.split(rest)} * tile_rows;
    Offsets first = batch.of(rest);
    Tile tile;
    tile.to = to + (first.to + row) * size + column * matrix.to_pitch;
    tile.from = from + (first.from + column) * size + row * matrix.from_pitch;
    tile.shared = reinterpret_cast<char *>(&shared);
    tile.lead = reinterpret_cast<uintptr_t>(tile.from) % WIDEST;
    tile.rows = static_cast<unsigned>(smaller(tile_rows + extra_rows, matrix.rows - row));
    tile.columns = static_cast<unsigned>(smaller(tile_columns, matrix.columns - column));
    tile.top = row == 0;
    tile.bottom = row + tile.rows == matrix.rows;
    int64_t span = (tile.rows - 1) * matrix.from_pitch + tile.columns * size;
    bool inside = in_source(tile.from - WIDEST, span + 2 * WIDEST);
    block.each_thread(
        [&](int thread) { inside ? read<false>(thread, tile) : read<true>(thread, tile); });
    block.each_thread([&](int thread) { write(thread, tile); });
  }
};

struct Shape {
  int64_t rows, columns;
};

// For elements of 1, 2, 4 and 8 bytes. docs/performance.md has what was timed with these tiles.
constexpr Shape aligned_tiles[] = {{128, 128}, {64, 128}, {64, 64}, {64, 32}};
constexpr Shape ragged_tiles[] = {{256, 64}, {256, 64}, {128, 32}, {128, 16}};
constexpr int MOST_JOINED_ROWS = 256, JOINED_ROW_BYTES = 128;
constexpr int SMALL_TILE_BYTES = 8 << 10; // A tile with a short side grows past this.

bool packed_source(const TmrCrossing &m, int64_t tile_columns) {
  return tile_columns == m.columns && m.from_pitch == m.columns * m.run_bytes;
}

bool packed_target(const TmrCrossing &m) { return m.to_pitch == m.rows * m.run_bytes; }

// Rows that are loaded apart lie a unit apart, so that no two of their units overlap.
int64_t shared_pitch(const TmrCrossing &m, int64_t tile_columns) {
  if (packed_source(m, tile_columns)) return m.from_pitch;
  return (pieces(tile_columns * m.run_bytes, WIDEST) + 1) * WIDEST + m.from_pitch % WIDEST;
}

Shape choose_tile(const TmrCrossing &m, bool ragged_source, bool ragged_target) {
  int64_t size = m.run_bytes;
  Shape tile =
      (ragged_source || ragged_target ? ragged_tiles : aligned_tiles)[__builtin_ctzll(size)];
  if (ragged_target && packed_target(m) && m.rows <= MOST_JOINED_ROWS)
    tile = {MOST_JOINED_ROWS, JOINED_ROW_BYTES / size};
  while (m.rows * tile.columns * size <= SMALL_TILE_BYTES) tile.columns *= 2;
  tile.columns = smaller(tile.columns, m.columns);
  while (tile.rows * shared_pitch(m, tile.columns) <= SMALL_TILE_BYTES) tile.rows *= 2;
  return {smaller(tile.rows, m.rows), tile.columns};
}

void plan_loads(Tiling &t, const TmrLoop &batch) {
  int64_t size = t.matrix.run_bytes, rows = t.tile_rows + t.extra_rows;
  t.pitch = shared_pitch(t.matrix, t.tile_columns);
  t.skew = t.pitch / size % 2 ? 0 : WIDEST;
  // A run ends at a gap, in the source or in shared memory.
  t.rows_per_run = !packed_source(t.matrix, t.tile_columns) ? 1 : t.skew ? WIDEST / size : rows;
  // Tiles, and runs of several rows, start a whole number of units apart.
  int longest_lead = WIDEST - alignment(batch, 1, 0, t.rows_per_run > 1 ? 0 : t.matrix.from_pitch);
  t.loads_per_run = Divisor(pieces(longest_lead + t.rows_per_run * t.tile_columns * size, WIDEST));
  t.loads = pieces(rows, t.rows_per_run) * t.loads_per_run.value;
}

template <int size, bool joined>
bool launch_tiles(int gpu, const Tiling &t, int64_t matrices, TmrError *err) {
  Transpose<size, joined> kernel = {t};
  int64_t length = joined ? t.tile_rows * t.tile_columns : t.tile_rows;
  kernel.stores_per_run = Divisor(pieces(length, kernel.per_unit));
  kernel.edges_per_run = Divisor(smaller(2 * (kernel.per_unit - 1), length));
  kernel.joined_rows = Divisor(t.tile_rows);
  kernel.period = smaller(t.tile_rows, kernel.per_unit);
  kernel.turn_per_row = pieces(TURN, kernel.period);
  int64_t end = WIDEST - size + kernel.place(t.tile_rows + t.extra_rows - 1, t.tile_columns);
  return launch(gpu, kernel, matrices * t.tiles_down.value * t.tiles_across.value, err,
                pieces(end, WIDEST));
}

template <int size> bool launch_tiles(int gpu, const Tiling &t, int64_t matrices, TmrError *err) {
  bool joined = t.ragged && t.tiles_down.value == 1 && packed_target(t.matrix);
  return joined ? launch_tiles<size, true>(gpu, t, matrices, err)
                : launch_tiles<size, false>(gpu, t, matrices, err);
}

} // namespace

bool transpose(int gpu, const TmrLoop &loop, const TmrCrossing &matrix, TmrLoop batch,
               TmrError *err) {
  int size = loop.operands[0].item_size;
  Tiling t = {};
  t.to = batch.operands[0].data = loop.operands[0].data;
  t.from = batch.operands[1].data = loop.operands[1].data;
  int64_t last[2];
  tmr_loop_offsets(&loop, loop.numel - 1, 2, last);
  t.from_bytes = (last[1] + 1) * size;
  t.batch = Places(batch);
  t.matrix = matrix;
  t.ragged = alignment(batch, 0, 0, matrix.to_pitch | matrix.rows * size) < WIDEST;
  bool ragged_source = alignment(batch, 1, 0, matrix.from_pitch) < WIDEST;

  Shape tile = choose_tile(matrix, ragged_source, t.ragged);
  t.tile_rows = tile.rows;
  t.tile_columns = tile.columns;
  t.extra_rows = t.ragged && tile.rows < matrix.rows ? WIDEST / size - 1 : 0;
  t.tiles_down = Divisor(pieces(matrix.rows, tile.rows));
  t.tiles_across = Divisor(pieces(matrix.columns, tile.columns));
  plan_loads(t, batch);
  switch (size) {
  case 1: return launch_tiles<1>(gpu, t, batch.numel, err);
  case 2: return launch_tiles<2>(gpu, t, batch.numel, err);
  case 4: return launch_tiles<4>(gpu, t, batch.numel, err);
  default: return launch_tiles<8>(gpu, t, batch.numel, err);
  }
}

} // namespace tmr_cuda
