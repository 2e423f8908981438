// A source file's bytes, exactly as saved, and positions in them.
#pragma once

#include "base/text.h"

#include <sys/stat.h>

enum { TM_MAX_FILE_BYTES = 64 << 20, TM_SECONDS_FOR_A_FILE = 30 };

// C++ stands for C, CUDA, HIP and Objective-C++ too, and Python for TorchScript.
// A host is a file that holds code among other things: see embedded.h.
typedef enum { TM_CPP = 1, TM_PYTHON = 2, TM_HOST = 4 } TmLanguage;

typedef struct {
  uint32_t start, end; // byte offsets
} TmSpan;

typedef struct {
  uint32_t line, column; // from 1; columns count characters
} TmPosition;

typedef struct TmSource {
  char *path;
  TmLanguage language;
  char *text; // followed by TM_SOURCE_PADDING zero bytes, so scanners may look ahead
  uint32_t size;
  struct stat status;    // when it was read
  bool is_saved;         // the text is what the file held then
  uint32_t *line_starts; // filled on first use
  uint32_t last_offset;  // the last position asked for, so that long lines are counted once
  TmPosition last_position;
  struct TmSource *host; // for code that was taken out of one; positions are then the host's
  uint32_t *origins;     // stb_ds array: where each byte, and the end, lies in the host
} TmSource;

enum { TM_SOURCE_PADDING = 72, TM_LINE_REACH = 1000 };

// The language that a path's extension stands for, or 0.
TmLanguage tm_language_of(const char *path);

TmSource *tm_source_read(const char *path, TmError *err);
TmSource *tm_source_new(const char *path, TmStr text);
// Drops a source's text for another's, which is not copied. Either may then be freed first.
void tm_source_share_text(TmSource *source, const TmSource *owner);
void tm_source_free(TmSource *source);

// Where the text starts, after any byte order mark.
uint32_t tm_source_begin(const TmSource *source);
TmPosition tm_source_position(TmSource *source, uint32_t offset);
// Frees the index that positions are found by, until the next is asked for.
void tm_source_forget_lines(TmSource *source);
// The line that holds `offset`, without its line end, cut at TM_LINE_REACH bytes each way.
TmSpan tm_source_line(const TmSource *source, uint32_t offset);

// The text up to `offset`, and from it, without the blanks and line ends next to it.
TmStr tm_text_before(const TmSource *source, uint32_t offset);
const char *tm_text_after(const TmSource *source, uint32_t offset);

// The first place at or after `from` that holds `part`, which is not empty; or NULL.
const char *tm_source_find(const TmSource *source, const char *from, TmStr part);
static inline bool tm_source_has(const TmSource *source, const char *part) {
  return tm_source_find(source, source->text, tm_str(part));
}

static inline bool tm_is_c(const TmSource *source) {
  return tm_str_ends(tm_str(source->path), ".c");
}

static inline TmStr tm_source_text(const TmSource *source, TmSpan span) {
  return (TmStr){source->text + span.start, span.end - span.start};
}
static inline TmSpan tm_source_body(const TmSource *source) {
  return (TmSpan){tm_source_begin(source), source->size};
}
static inline TmStr tm_source_all(const TmSource *source) {
  return (TmStr){source->text, source->size};
}
// For sorting and searching spans that are apart. Those that overlap are equal.
static inline int tm_compare_spans(const void *left, const void *right) {
  const TmSpan *a = left, *b = right;
  return (a->start >= b->end) - (b->start >= a->end);
}
static inline bool tm_span_has(TmSpan span, uint32_t offset) {
  return span.start <= offset && offset < span.end;
}
