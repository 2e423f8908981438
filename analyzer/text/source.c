#include "analyzer/text/source.h"

#include "base/bytes.h"
#include "base/watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

TmLanguage tm_language_of(const char *path) {
  TmStr name = tm_str_last_part(tm_str(path), "/"), extension = tm_str_last_part(name, ".");
  char lower[8];
  if (extension.len == name.len || extension.len > sizeof lower) return 0;
  for (size_t i = 0; i < extension.len; i++) lower[i] = tolower((unsigned char)extension.at[i]);
  extension.at = lower;
  if (tm_str_in(extension, "ipynb cmake") || tm_str_in(name, "derivatives.yaml CMakeLists.txt"))
    return TM_HOST;
  if (tm_str_in(extension, "py")) return TM_PYTHON;
  return tm_str_in(extension, "c cpp cc cxx c++ cu cuh h hh hpp hxx inl ipp tpp hip mm") ? TM_CPP
                                                                                         : 0;
}

typedef struct {
  atomic_size_t holders;
  char text[];
} SharedText;

static SharedText *shared_text(const TmSource *source) {
  return (SharedText *)(source->text - offsetof(SharedText, text));
}

static void release_text(const TmSource *source) {
  if (atomic_fetch_sub(&shared_text(source)->holders, 1) == 1) free(shared_text(source));
}

void tm_source_share_text(TmSource *source, const TmSource *owner) {
  atomic_fetch_add(&shared_text(owner)->holders, 1);
  release_text(source);
  source->text = owner->text;
  source->size = owner->size;
}

static TmSource *allocate(const char *path, size_t size) {
  TmSource *source = tm_alloc(sizeof *source);
  source->path = memcpy(tm_alloc(strlen(path) + 1), path, strlen(path));
  source->language = tm_language_of(path);
  SharedText *shared = tm_realloc(NULL, sizeof *shared + size + TM_SOURCE_PADDING);
  atomic_init(&shared->holders, 1);
  source->text = shared->text;
  memset(source->text + size, 0, TM_SOURCE_PADDING);
  source->size = size;
  return source;
}

TmSource *tm_source_new(const char *path, TmStr text) {
  TmSource *source = allocate(path, text.len);
  if (text.len) memcpy(source->text, text.at, text.len);
  return source;
}

static bool is_wide(const TmSource *source) {
  const char *text = source->text;
  return source->size >= 2 &&
         (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2) || !text[0] || !text[1]);
}

static const char *read_into(TmSource *source, int fd) {
  for (uint32_t done = 0; done < source->size;) {
    ssize_t got = read(fd, source->text + done, source->size - done);
    if (got <= 0) return got ? strerror(errno) : "it changed while it was being read";
    done += got;
  }
  return is_wide(source) ? "it is UTF-16 or binary; save it as UTF-8" : NULL;
}

TmSource *tm_source_read(const char *path, TmError *err) {
  TmSource *source = NULL;
  const char *problem = NULL;
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0 || fstat(fd, &status) != 0) {
    problem = strerror(errno);
  } else if (!S_ISREG(status.st_mode)) {
    problem = "it is not a regular file";
  } else if (status.st_size > TM_MAX_FILE_BYTES) {
    problem = "it is larger than the limit of 64 MiB";
  } else {
    source = allocate(path, status.st_size);
    source->status = status;
    source->is_saved = true;
    problem = read_into(source, fd);
  }
  if (fd >= 0) close(fd);
  tm_note_read(path, source ? &status : NULL);
  if (!problem) return source;
  tm_fail(err, "cannot read %s: %s", path, problem);
  tm_source_free(source);
  return NULL;
}

void tm_source_free(TmSource *source) {
  if (!source) return;
  arrfree(source->line_starts);
  arrfree(source->origins);
  release_text(source);
  free(source->path);
  free(source);
}

void tm_source_forget_lines(TmSource *source) { arrfree(source->line_starts); }

uint32_t tm_source_begin(const TmSource *source) {
  return memcmp(source->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

static void index_lines(TmSource *source) {
  arrput(source->line_starts, tm_source_begin(source));
  for (uint32_t at = 0; (at += strcspn(source->text + at, "\r\n")) < source->size; at++)
    if (source->text[at] == '\n' || (source->text[at] == '\r' && source->text[at + 1] != '\n'))
      arrput(source->line_starts, at + 1);
}

TmPosition tm_source_position(TmSource *source, uint32_t offset) {
  if (source->host) return tm_source_position(source->host, source->origins[offset]);
  if (!source->line_starts) index_lines(source);
  size_t low = 0, high = arrlenu(source->line_starts);
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(source->line_starts[middle] <= offset ? &low : &high) = middle;
  }
  TmPosition position = {low + 1, 1};
  uint32_t at = source->line_starts[low];
  if (source->last_position.line == position.line && source->last_offset <= offset) {
    at = source->last_offset;
    position = source->last_position;
  }
  for (; at < offset; position.column++) {
    size_t len = tm_utf8_length((TmStr){source->text + at, offset - at});
    at += len ? len : 1;
  }
  source->last_offset = offset;
  return source->last_position = position;
}

static bool ends_line(char c) { return c == '\n' || c == '\r'; }

TmSpan tm_source_line(const TmSource *source, uint32_t offset) {
  TmSpan line = {offset, offset};
  uint32_t begin = tm_source_begin(source);
  while (line.start > begin && offset - line.start < TM_LINE_REACH &&
         !ends_line(source->text[line.start - 1]))
    line.start--;
  while (line.end < source->size && line.end - offset < TM_LINE_REACH &&
         !ends_line(source->text[line.end]))
    line.end++;
  return line;
}

// A backslash outside a string only joins lines.
static bool is_gap(char c) { return c == ' ' || c == '\t' || c == '\\' || ends_line(c); }

TmStr tm_text_before(const TmSource *source, uint32_t offset) {
  while (offset && is_gap(source->text[offset - 1])) offset--;
  return (TmStr){source->text, offset};
}

const char *tm_text_after(const TmSource *source, uint32_t offset) {
  while (is_gap(source->text[offset])) offset++;
  return source->text + offset;
}

// Tests 64 places at once by the first and last byte, several times as fast as strstr.
const char *tm_source_find(const TmSource *source, const char *from, TmStr part) {
  if (part.len > source->size) return NULL;
  const char *last = source->text + source->size - part.len;
  for (const char *at = from; at <= last; at += 64) {
    uint64_t mask = 0;
    for (int i = 0; i < 64; i += sizeof(TmBytes))
      mask |= (uint64_t)tm_byte_mask((TmBytes)((tm_load_bytes(at + i) == (uint8_t)part.at[0]) &
                                               (tm_load_bytes(at + i + part.len - 1) ==
                                                (uint8_t)part.at[part.len - 1])))
              << i;
    for (; mask; mask &= mask - 1) {
      const char *place = at + __builtin_ctzll(mask);
      if (place <= last && memcmp(place, part.at, part.len) == 0) return place;
    }
  }
  return NULL;
}
