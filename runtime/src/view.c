// Tensors that share another's storage.
#include "tensor.h"

#include <stdlib.h>
#include <string.h>

TmrTensor *tmr_alias(const TmrTensor *x, TmrError *err) {
  if (!tmr_check_strided(x, err)) return NULL;
  TmrTensor *view = tmr_malloc(sizeof *view, err);
  if (!view) return NULL;
  memcpy(view, x, offsetof(TmrTensor, sizes));
  view->storage = NULL;
  view->references = 1;
  view->wrapped = false;
  tmr_take_geometry(view, x);
  return view;
}

typedef struct {
  size_t rank;
  int64_t sizes[TMR_MAX_RANK + 1], strides[TMR_MAX_RANK + 1];
} Shape;

static void append(Shape *shape, int64_t size, int64_t stride) {
  shape->sizes[shape->rank] = size;
  shape->strides[shape->rank++] = stride;
}

static void append_dims(Shape *shape, const TmrTensor *x, int begin, int end) {
  for (int d = begin; d < end; d++) append(shape, x->sizes[d], x->strides[d]);
}

static TmrTensor *view_with(const TmrTensor *x, TmrInts sizes, TmrInts strides, int64_t offset,
                            TmrError *err) {
  if (offset < 0) return TMR_INVALID_NULL(err, "invalid storage offset %" PRId64, offset);
  TmrTensor *view = tmr_alias(x, err);
  if (!view) return NULL;
  view->offset = offset;
  return tmr_keep_if(view, tmr_set_sizes(view, sizes, err) && tmr_set_strides(view, strides, err));
}

static TmrTensor *view_of_shape(const TmrTensor *x, const Shape *shape, int64_t offset,
                                TmrError *err) {
  return view_with(x, (TmrInts){shape->sizes, shape->rank}, (TmrInts){shape->strides, shape->rank},
                   offset, err);
}

TmrTensor *tmr_as_strided(const TmrTensor *x, TmrInts sizes, TmrInts strides, int64_t offset,
                          TmrError *err) {
  TmrTensor *view = view_with(x, sizes, strides, offset, err);
  size_t bytes;
  return tmr_keep_if(view, view && tmr_bytes_needed(view, &bytes, err) &&
                               (bytes <= x->storage->bytes ||
                                TMR_INVALID(err,
                                            "sizes %s, strides %s and offset %" PRId64
                                            " are out of bounds for a storage of %zu bytes",
                                            tmr_ints_text(sizes).text, tmr_ints_text(strides).text,
                                            offset, x->storage->bytes)));
}

// Replaces a size of -1 with what is left over.
static bool infer_sizes(TmrInts sizes, int64_t numel, Shape *shape, TmrError *err) {
  if (!tmr_check_rank(sizes.count, err)) return false;
  int64_t known = 1, *inferred = NULL;
  bool valid = true;
  shape->rank = sizes.count;
  for (size_t d = 0; d < sizes.count; d++) {
    shape->sizes[d] = sizes.data[d];
    if (sizes.data[d] == -1 && !inferred)
      inferred = &shape->sizes[d];
    else if (sizes.data[d] < 0 || __builtin_mul_overflow(known, sizes.data[d], &known))
      valid = false;
  }
  if (!valid || (inferred ? known == 0 || numel % known != 0 : known != numel))
    return TMR_INVALID(err, "shape %s is invalid for input of size %" PRId64,
                       tmr_ints_text(sizes).text, numel);
  if (inferred) *inferred = numel / known;
  return true;
}

// Finds strides that show x's elements in the new shape: each evenly spaced run of x's dimensions
// must be covered by whole new dimensions.
static bool find_view_strides(const TmrTensor *x, Shape *shape) {
  if (x->numel == 0 || x->rank == 0) {
    bool same = tmr_ints_equal(tmr_sizes(x), (TmrInts){shape->sizes, shape->rank});
    int64_t product = 1;
    for (size_t d = shape->rank; d-- > 0;) {
      shape->strides[d] = same ? x->strides[d] : product;
      if (shape->sizes[d]) product *= shape->sizes[d];
    }
    return true;
  }
  int next = (int)shape->rank - 1;
  int64_t step = x->strides[x->rank - 1], run = 1;
  for (int d = x->rank - 1; d >= 0; d--) {
    run *= x->sizes[d];
    if (d > 0 && (x->sizes[d - 1] == 1 || x->strides[d - 1] == run * step)) continue;
    int64_t covered = 1;
    for (; next >= 0 && (covered < run || shape->sizes[next] == 1); next--) {
      shape->strides[next] = covered * step;
      covered *= shape->sizes[next];
    }
    if (covered != run) return false;
    if (d > 0) step = x->strides[d - 1];
    run = 1;
  }
  return next < 0;
}

TmrTensor *tmr_view(const TmrTensor *x, TmrInts sizes, TmrError *err) {
  Shape shape;
  if (!infer_sizes(sizes, x->numel, &shape, err)) return NULL;
  if (!find_view_strides(x, &shape))
    return TMR_INVALID_NULL(err,
                            "view size %s is not compatible with sizes %s and strides %s; use "
                            "reshape instead",
                            tmr_ints_text(sizes).text, tmr_ints_text(tmr_sizes(x)).text,
                            tmr_ints_text(tmr_strides(x)).text);
  return view_of_shape(x, &shape, x->offset, err);
}

TmrTensor *tmr_reshape(const TmrTensor *x, TmrInts sizes, TmrError *err) {
  Shape shape;
  if (!infer_sizes(sizes, x->numel, &shape, err)) return NULL;
  if (find_view_strides(x, &shape)) return view_of_shape(x, &shape, x->offset, err);
  TMR_LOCAL copy = tmr_clone(x, TMR_CONTIGUOUS, err);
  return copy ? tmr_view(copy, sizes, err) : NULL;
}

TmrTensor *tmr_flatten(TmrTensor *x, int64_t first, int64_t last, TmrError *err) {
  int begin, end;
  if (!tmr_wrap_dim(first, x->rank, &begin, err) || !tmr_wrap_dim(last, x->rank, &end, err))
    return NULL;
  if (begin > end) return TMR_INVALID_NULL(err, "flatten: start_dim cannot come after end_dim");
  if (x->rank == 0) return tmr_reshape(x, TMR_INTS(1), err);
  if (begin == end) return tmr_retain(x);
  Shape shape = {0};
  append_dims(&shape, x, 0, begin + 1);
  for (int d = begin + 1; d <= end; d++) shape.sizes[begin] *= x->sizes[d];
  append_dims(&shape, x, end + 1, x->rank);
  return tmr_reshape(x, (TmrInts){shape.sizes, shape.rank}, err);
}

TmrTensor *tmr_permute(const TmrTensor *x, TmrInts dims, TmrError *err) {
  if (dims.count != (size_t)x->rank)
    return TMR_INVALID_NULL(err, "permute: %zu dimensions were given for a tensor of rank %d",
                            dims.count, x->rank);
  Shape shape = {0};
  unsigned seen = 0;
  for (size_t i = 0; i < dims.count; i++) {
    int d;
    if (!tmr_wrap_dim(dims.data[i], x->rank, &d, err)) return NULL;
    if (seen >> d & 1) return TMR_INVALID_NULL(err, "permute: dimension %d is repeated", d);
    seen |= 1U << d;
    append_dims(&shape, x, d, d + 1);
  }
  return view_of_shape(x, &shape, x->offset, err);
}

TmrTensor *tmr_transpose(const TmrTensor *x, int64_t a, int64_t b, TmrError *err) {
  int first, second;
  if (!tmr_wrap_dim(a, x->rank, &first, err) || !tmr_wrap_dim(b, x->rank, &second, err))
    return NULL;
  int64_t dims[TMR_MAX_RANK];
  for (int d = 0; d < x->rank; d++) dims[d] = d == first ? second : d == second ? first : d;
  return tmr_permute(x, (TmrInts){dims, (size_t)x->rank}, err);
}

TmrTensor *tmr_t(const TmrTensor *x, TmrError *err) {
  if (x->rank > 2) return TMR_INVALID_NULL(err, "t() expects at most 2 dimensions: %d", x->rank);
  return tmr_transpose(x, 0, -1, err);
}

static bool wrap_existing_dim(const TmrTensor *x, int64_t dim, int *wrapped, TmrError *err) {
  if (x->rank == 0) return TMR_INVALID(err, "a 0-dim tensor cannot be indexed or sliced");
  return tmr_wrap_dim(dim, x->rank, wrapped, err);
}

static int64_t clamp_index(int64_t index, int64_t least, int64_t size) {
  if (index < 0) index += size;
  return index < least ? least : index > size ? size : index;
}

TmrTensor *tmr_slice(const TmrTensor *x, int64_t dim, int64_t start, int64_t end, int64_t step,
                     TmrError *err) {
  int d;
  if (!wrap_existing_dim(x, dim, &d, err)) return NULL;
  int64_t stride;
  if (step <= 0 || __builtin_mul_overflow(x->strides[d], step, &stride))
    return TMR_INVALID_NULL(err, "slice step must be positive, and not overflow the stride");
  start = clamp_index(start, 0, x->sizes[d]);
  end = clamp_index(end, start, x->sizes[d]);
  Shape shape = {0};
  append_dims(&shape, x, 0, x->rank);
  shape.sizes[d] = end == start ? 0 : (end - start - 1) / step + 1;
  shape.strides[d] = stride;
  return view_of_shape(x, &shape, x->offset + start * x->strides[d], err);
}

TmrTensor *tmr_narrow(const TmrTensor *x, int64_t dim, int64_t start, int64_t length,
                      TmrError *err) {
  int d;
  if (!wrap_existing_dim(x, dim, &d, err)) return NULL;
  int64_t size = x->sizes[d], first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first)
    return TMR_INVALID_NULL(
        err, "narrow: start %" PRId64 " and length %" PRId64 " do not fit a size of %" PRId64,
        start, length, size);
  return tmr_slice(x, d, first, first + length, 1, err);
}

static TmrTensor *without_dim(const TmrTensor *x, int dim, int64_t offset, TmrError *err) {
  Shape shape = {0};
  append_dims(&shape, x, 0, dim);
  append_dims(&shape, x, dim + 1, x->rank);
  return view_of_shape(x, &shape, offset, err);
}

TmrTensor *tmr_select(const TmrTensor *x, int64_t dim, int64_t index, TmrError *err) {
  int d;
  if (!wrap_existing_dim(x, dim, &d, err)) return NULL;
  int64_t size = x->sizes[d];
  if (index < -size || index >= size)
    return TMR_INVALID_NULL(err, "index %" PRId64 " is out of range for dimension %d of %s", index,
                            d, tmr_ints_text(tmr_sizes(x)).text);
  return without_dim(x, d, x->offset + (index < 0 ? index + size : index) * x->strides[d], err);
}

TmrTensor *tmr_expand(const TmrTensor *x, TmrInts sizes, TmrError *err) {
  if (!tmr_check_rank(sizes.count, err)) return NULL;
  Shape shape = {.rank = sizes.count};
  int added = (int)sizes.count - x->rank;
  bool valid = added >= 0;
  for (int d = (int)sizes.count - 1; valid && d >= 0; d--) {
    bool is_new = d < added;
    int64_t size = is_new ? 1 : x->sizes[d - added];
    int64_t stride = is_new ? shape.sizes[d + 1] * shape.strides[d + 1] : x->strides[d - added];
    shape.sizes[d] = sizes.data[d] == -1 && !is_new ? size : sizes.data[d];
    shape.strides[d] = shape.sizes[d] == size ? stride : 0;
    valid = shape.sizes[d] == size || size == 1;
  }
  if (!valid)
    return TMR_INVALID_NULL(err, "sizes %s cannot be expanded to %s",
                            tmr_ints_text(tmr_sizes(x)).text, tmr_ints_text(sizes).text);
  return view_of_shape(x, &shape, x->offset, err);
}

TmrTensor *tmr_squeeze(const TmrTensor *x, int64_t dim, TmrError *err) {
  int d;
  if (!tmr_wrap_dim(dim, x->rank, &d, err)) return NULL;
  return x->rank && x->sizes[d] == 1 ? without_dim(x, d, x->offset, err) : tmr_alias(x, err);
}

TmrTensor *tmr_squeeze_all(const TmrTensor *x, TmrError *err) {
  Shape shape = {0};
  for (int d = 0; d < x->rank; d++)
    if (x->sizes[d] != 1) append_dims(&shape, x, d, d + 1);
  return view_of_shape(x, &shape, x->offset, err);
}

TmrTensor *tmr_unsqueeze(const TmrTensor *x, int64_t dim, TmrError *err) {
  int d;
  if (!tmr_wrap_dim(dim, x->rank + 1, &d, err)) return NULL;
  Shape shape = {0};
  append_dims(&shape, x, 0, d);
  append(&shape, 1, d < x->rank ? x->sizes[d] * x->strides[d] : 1);
  append_dims(&shape, x, d, x->rank);
  return view_of_shape(x, &shape, x->offset, err);
}
