// Operations whose results' positions depend on the values. They have no CUDA kernels.
#include "element.h"
#include "factory.h"
#include "tensor.h"

#include <stdlib.h>

static bool check_on_host(const TmrTensor *x, const char *call, TmrError *err) {
  return tmr_check_elements(x, err) &&
         (x->device.type == TMR_CPU || TMR_UNSUPPORTED(err, "%s is not modelled on CUDA", call));
}

// Where x keeps the element that is number `index` in row-major order of `shape`, were its
// coordinate along `dim` 0.
static int64_t offset_of(const TmrTensor *x, const TmrTensor *shape, int64_t index, int dim) {
  int64_t offset = 0;
  for (int d = shape->rank - 1; d >= 0; index /= shape->sizes[d--])
    if (d != dim) offset += index % shape->sizes[d] * x->strides[d];
  return offset;
}

// Loops go along the last dimension, so that offset_of divides once for each row.
static int64_t row_width(const TmrTensor *x) { return x->rank ? x->sizes[x->rank - 1] : 1; }
static int64_t row_step(const TmrTensor *x) { return x->rank ? x->strides[x->rank - 1] : 0; }

// Constant sizes compile to one move, and not to a call.
static void copy_element(char *to, const char *from, int64_t size) {
  switch (size) {
  case 1: *to = *from; break;
  case 2: memcpy(to, from, 2); break;
  case 4: memcpy(to, from, 4); break;
  default: memcpy(to, from, 8);
  }
}

typedef struct {
  int64_t key, index;
} Entry;

static int compare_entries(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

// An integer that orders as the element does.
static int64_t sort_key(const TmrTensor *x, int64_t offset) {
  if (!tmr_dtype_is_floating(x->dtype)) return tmr_load_i64(tmr_first_element(x), offset, x->dtype);
  double value = tmr_load_f64(tmr_first_element(x), offset, x->dtype), size = fabs(value);
  int64_t bits;
  memcpy(&bits, &size, sizeof bits);
  return isnan(value) ? INT64_MAX : value < 0 ? -bits : bits;
}

TmrTensor *tmr_argsort(const TmrTensor *x, int64_t dim, bool descending, TmrError *err) {
  int d;
  if (!check_on_host(x, "sort", err) || !tmr_wrap_dim(dim, x->rank, &d, err)) return NULL;
  TmrTensor *out = tmr_empty_as(x, (TmrOptions){.dtype = TMR_INT64}, TMR_PRESERVE, err);
  if (!out || x->numel == 0) return out;
  if (x->rank == 0) return tmr_keep_if(out, tmr_fill(out, (TmrFill){.kind = TMR_FILL_ZEROS}, err));
  int64_t length = x->sizes[d], *order = tmr_storage_data(out->storage);
  Entry *line = tmr_malloc((size_t)length * sizeof *line, err);
  TmrTensor lines = *x;
  lines.sizes[d] = 1;
  for (int64_t n = 0; line && n < x->numel / length; n++) {
    int64_t from = offset_of(x, &lines, n, d), to = offset_of(out, &lines, n, d);
    for (int64_t i = 0; i < length; i++) {
      int64_t key = sort_key(x, from + i * x->strides[d]);
      line[i] = (Entry){descending ? ~key : key, i};
    }
    qsort(line, (size_t)length, sizeof *line, compare_entries);
    for (int64_t i = 0; i < length; i++) order[to + i * out->strides[d]] = line[i].index;
  }
  out = tmr_keep_if(out, line != NULL);
  free(line);
  return out;
}

TmrTensor *tmr_gather(const TmrTensor *x, int64_t dim, const TmrTensor *index, TmrError *err) {
  int d;
  if (!check_on_host(x, "gather", err) || !check_on_host(index, "gather", err) ||
      !tmr_wrap_dim(dim, x->rank, &d, err))
    return NULL;
  bool fits = index->dtype == TMR_INT64 && index->rank == x->rank;
  for (int i = 0; fits && i < x->rank; i++) fits = i == d || index->sizes[i] <= x->sizes[i];
  if (!fits)
    return TMR_INVALID_NULL(err,
                            "gather expects int64 indices of the tensor's rank that fit in it");
  TmrTensor *out = tmr_empty(tmr_sizes(index), (TmrOptions){.dtype = x->dtype}, err);
  int64_t size = (int64_t)tmr_dtype_size(x->dtype);
  int64_t length = x->rank ? x->sizes[d] : 1, stride = x->rank ? x->strides[d] : 0;
  int64_t width = row_width(index), index_step = row_step(index);
  int64_t step = d == x->rank - 1 ? 0 : row_step(x);
  for (int64_t n = 0; out && n < index->numel; n += width) {
    const char *places = tmr_first_element(index), *from = tmr_first_element(x);
    int64_t first_place = offset_of(index, index, n, -1), start = offset_of(x, index, n, d);
    char *row = out->storage->data + n * size;
    for (int64_t i = 0; i < width; i++) {
      int64_t at = tmr_load_i64(places, first_place + i * index_step, TMR_INT64);
      if (at < 0 || at >= length)
        return tmr_keep_if(out, TMR_INVALID(err, "gather: index %" PRId64 " is out of bounds", at));
      copy_element(row + i * size, from + (start + i * step + at * stride) * size, size);
    }
  }
  return tmr_inherit_grad(out, x);
}

// Counts the elements that are not zero. With `out`, also writes their coordinates.
static int64_t find_nonzero(const TmrTensor *x, TmrTensor *out) {
  int64_t count = 0, width = row_width(x), step = row_step(x), place[TMR_MAX_RANK];
  int64_t *coordinates = out ? tmr_storage_data(out->storage) : NULL;
  for (int64_t n = 0; n < x->numel; n += width) {
    int64_t start = offset_of(x, x, n, -1), rest = n;
    for (int d = x->rank - 1; d >= 0; rest /= x->sizes[d--]) place[d] = rest % x->sizes[d];
    for (int64_t i = 0; i < width; i++) {
      if (tmr_load_f64(tmr_first_element(x), start + i * step, x->dtype) == 0) continue;
      for (int d = 0; coordinates && d < x->rank; d++)
        coordinates[d * out->sizes[0] + count] = d == x->rank - 1 ? i : place[d];
      count++;
    }
  }
  return count;
}

TmrTensor *tmr_nonzero(const TmrTensor *x, TmrError *err) {
  if (!check_on_host(x, "nonzero", err)) return NULL;
  int64_t count = find_nonzero(x, NULL);
  // PyTorch returns the coordinates column by column.
  TmrTensor *out = tmr_empty_strided(TMR_INTS(count, x->rank), TMR_INTS(1, count),
                                     (TmrOptions){.dtype = TMR_INT64}, err);
  if (out) find_nonzero(x, out);
  return out;
}
