// Copies between tensors of one dtype, in the widest units that their alignment allows.
#include <launch.cuh>
#include <type_traits>

namespace tmr_cuda {
namespace {

// Made of whole words where it can be, so that it takes few registers.
template <int bytes> struct alignas(bytes) Unit {
  using Word =
      std::conditional_t<bytes == 1, uint8_t, std::conditional_t<bytes == 2, uint16_t, uint32_t>>;
  Word words[bytes / sizeof(Word)];
};

// Each thread issues this many loads before it waits for the first.
constexpr int LOADS = 4;
constexpr int WIDEST = 16;

// The largest power of two, up to WIDEST, that divides every number that was or-ed into `bits`.
int alignment(uint64_t bits) { return static_cast<int>(smaller(bits & -bits, WIDEST)); }

uint64_t stride_bits(const TmrLoop &loop, int first_dim) {
  uint64_t bits = WIDEST;
  for (int d = first_dim; d < loop.rank; d++)
    bits |=
        (loop.operands[0].strides[d] | loop.operands[1].strides[d]) * loop.operands[0].item_size;
  return bits;
}

uint64_t address_bits(const TmrLoop &loop) {
  return reinterpret_cast<uintptr_t>(loop.operands[0].data) |
         reinterpret_cast<uintptr_t>(loop.operands[1].data);
}

// Neighbouring threads take neighbouring units of the destination.
template <int bytes> struct CopyUnits {
  using Shared = char;
  TmrLoop loop;

  __device__ void run(Block block, Shared &) const {
    block.each_thread([&](int thread) {
      int64_t first = block.index * LOADS * THREADS + thread, offsets[LOADS][2] = {};
      Unit<bytes> units[LOADS] = {};
      for (int i = 0; i < LOADS; i++) {
        if (first + i * THREADS >= loop.numel) continue;
        tmr_loop_offsets(&loop, first + i * THREADS, 2, offsets[i]);
        units[i] = reinterpret_cast<const Unit<bytes> *>(loop.operands[1].data)[offsets[i][1]];
      }
      for (int i = 0; i < LOADS; i++)
        if (first + i * THREADS < loop.numel)
          reinterpret_cast<Unit<bytes> *>(loop.operands[0].data)[offsets[i][0]] = units[i];
    });
  }
};

bool copy_units(int gpu, TmrLoop loop, TmrError *err) {
  int size = loop.operands[0].item_size, bytes = size;
  if (loop.operands[0].strides[0] == 1 && loop.operands[1].strides[0] == 1)
    bytes = alignment(address_bits(loop) | stride_bits(loop, 1) | loop.sizes[0] * size);
  int64_t per_unit = bytes / size;
  loop.numel /= per_unit;
  loop.sizes[0] /= per_unit;
  for (int d = 1; d < loop.rank; d++)
    for (int i = 0; i < 2; i++) loop.operands[i].strides[d] /= per_unit;
  int64_t blocks = pieces(loop.numel, LOADS * THREADS);
  switch (bytes) {
  case 1: return launch(gpu, CopyUnits<1>{loop}, blocks, err);
  case 2: return launch(gpu, CopyUnits<2>{loop}, blocks, err);
  case 4: return launch(gpu, CopyUnits<4>{loop}, blocks, err);
  case 8: return launch(gpu, CopyUnits<8>{loop}, blocks, err);
  default: return launch(gpu, CopyUnits<WIDEST>{loop}, blocks, err);
  }
}

constexpr int TILE_BYTES = 16 << 10, MOST_TILE_ROWS = 2048;

struct Tiling {
  char *to;
  const char *from;
  TmrLoop batch;
  TmrCrossing matrix;
  int64_t tile_rows, tile_columns, tiles_down, tiles_across;
};

// A block reads one tile into shared memory along the source's rows, and writes it out along the
// destination's, so that both are coalesced. Threads count units through the tile as if its rows
// were joined: where a side is packed, as three channels are, a unit may span rows.
template <int size, int bytes> struct TransposeTiles {
  static constexpr unsigned per_unit = bytes / size;
  // Neighbouring threads read rows that are `per_unit` apart. Shifting each such group of rows
  // puts them in different banks.
  static constexpr unsigned skew = bytes >= 8 ? 8 : 4, part = bytes < skew ? bytes : skew;
  struct alignas(WIDEST) Shared {
    char data[TILE_BYTES + MOST_TILE_ROWS * 4];
  };
  Tiling tiling;

  __device__ static char *place(Shared &tile, unsigned row, unsigned column, unsigned columns) {
    return tile.data + (row * columns + column) * size + row / per_unit * skew;
  }

  __device__ void read(int thread, Shared &tile, const char *from, unsigned columns,
                       unsigned count) const {
    constexpr unsigned step = THREADS * per_unit;
    for (unsigned first = thread * per_unit; first < count; first += LOADS * step) {
      Unit<bytes> units[LOADS] = {};
      for (unsigned i = 0, at = first; i < LOADS; i++, at += step)
        if (at < count)
          units[i] = *reinterpret_cast<const Unit<bytes> *>(
              from + at / columns * tiling.matrix.from_pitch + at % columns * size);
      for (unsigned i = 0, at = first; i < LOADS; i++, at += step)
        for (unsigned k = 0; at < count && k < bytes / part; k++) {
          Unit<part> piece;
          memcpy(&piece, reinterpret_cast<char *>(&units[i]) + k * part, part);
          reinterpret_cast<Unit<part> *>(place(tile, at / columns, at % columns, columns))[k] =
              piece;
        }
    }
  }

  __device__ void write(int thread, Shared &tile, char *to, unsigned rows, unsigned columns) const {
    for (unsigned at = thread * per_unit; at < rows * columns; at += THREADS * per_unit) {
      unsigned column = at / rows, row = at % rows;
      char *target = to + column * tiling.matrix.to_pitch + row * size;
      Unit<bytes> unit;
      for (unsigned i = 0; i < per_unit; i++) {
        auto element = *reinterpret_cast<Unit<size> *>(place(tile, row, column, columns));
        memcpy(reinterpret_cast<char *>(&unit) + i * size, &element, size);
        column += ++row == rows;
        if (row == rows) row = 0;
      }
      *reinterpret_cast<Unit<bytes> *>(target) = unit;
    }
  }

  __device__ void run(Block block, Shared &tile) const {
    const TmrCrossing &m = tiling.matrix;
    int64_t offsets[2], per_matrix = tiling.tiles_down * tiling.tiles_across;
    tmr_loop_offsets(&tiling.batch, block.index / per_matrix, 2, offsets);
    int64_t row = block.index % per_matrix / tiling.tiles_across * tiling.tile_rows;
    int64_t column = block.index % tiling.tiles_across * tiling.tile_columns;
    auto rows = static_cast<unsigned>(smaller(tiling.tile_rows, m.rows - row));
    auto columns = static_cast<unsigned>(smaller(tiling.tile_columns, m.columns - column));
    const char *from = tiling.from + (offsets[1] + column) * size + row * m.from_pitch;
    char *to = tiling.to + (offsets[0] + row) * size + column * m.to_pitch;
    block.each_thread([&](int thread) { read(thread, tile, from, columns, rows * columns); });
    block.each_thread([&](int thread) { write(thread, tile, to, rows, columns); });
  }
};

// Tiles are near square, unless one side of the matrix is short: then they take all of it.
void choose_tiles(Tiling &t) {
  const TmrCrossing &m = t.matrix;
  int64_t elements = TILE_BYTES / m.run_bytes, side = m.run_bytes == 1 ? 128 : 64;
  t.tile_rows = smaller(m.rows, side);
  if (m.columns < elements / side)
    t.tile_rows = smaller(smaller(m.rows, MOST_TILE_ROWS), elements / m.columns / WIDEST * WIDEST);
  t.tile_columns = smaller(m.columns, elements / t.tile_rows);
  if (t.tile_columns < m.columns) t.tile_columns -= t.tile_columns % WIDEST;
  t.tiles_down = pieces(m.rows, t.tile_rows);
  t.tiles_across = pieces(m.columns, t.tile_columns);
}

// What a unit must divide on one side: its rows' pitch and length or, if the tiles are packed
// there, only the whole matrix. Tiles start at multiples of WIDEST elements.
uint64_t side_bits(int64_t pitch, int64_t length, int64_t tile_length, const TmrCrossing &m) {
  bool packed = pitch == length * m.run_bytes && tile_length == length;
  return packed ? m.rows * m.columns * m.run_bytes : pitch | length * m.run_bytes;
}

template <int size> bool transpose_tiles(int gpu, const Tiling &tiling, int bytes, TmrError *err) {
  int64_t blocks = tiling.batch.numel * tiling.tiles_down * tiling.tiles_across;
  constexpr int word = size == 8 ? 8 : 4;
  if (bytes == WIDEST) return launch(gpu, TransposeTiles<size, WIDEST>{tiling}, blocks, err);
  if (bytes >= word) return launch(gpu, TransposeTiles<size, word>{tiling}, blocks, err);
  return launch(gpu, TransposeTiles<size, size>{tiling}, blocks, err);
}

} // namespace

bool copy(int gpu, const TmrLoop *loop, TmrError *err) {
  if (loop->operands[0].dtype != loop->operands[1].dtype) return convert(gpu, loop, err);
  int size = loop->operands[0].item_size;
  Tiling t = {};
  if (!tmr_loop_crossing(loop, size, &t.matrix, &t.batch)) return copy_units(gpu, *loop, err);
  t.to = loop->operands[0].data;
  t.from = loop->operands[1].data;
  choose_tiles(t);
  const TmrCrossing &m = t.matrix;
  int bytes = alignment(address_bits(*loop) | stride_bits(t.batch, 0) |
                        side_bits(m.from_pitch, m.columns, t.tile_columns, m) |
                        side_bits(m.to_pitch, m.rows, t.tile_rows, m));
  switch (size) {
  case 1: return transpose_tiles<1>(gpu, t, bytes, err);
  case 2: return transpose_tiles<2>(gpu, t, bytes, err);
  case 4: return transpose_tiles<4>(gpu, t, bytes, err);
  default: return transpose_tiles<8>(gpu, t, bytes, err);
  }
}

} // namespace tmr_cuda
