#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void tmr_set_error(TmrError *err, TmrErrorKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  err->kind = kind;
  vsnprintf(err->message, sizeof err->message, format, arguments);
  va_end(arguments);
}

TmrIntsText tmr_ints_text(TmrInts ints) {
  TmrIntsText out = {"["};
  size_t used = 1;
  for (size_t i = 0; i < ints.count && used < sizeof out.text; i++)
    used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, i ? ", " : "",
                             ints.data[i]);
  if (used < sizeof out.text) snprintf(out.text + used, sizeof out.text - used, "]");
  return out;
}

void *tmr_malloc(size_t bytes, TmrError *err) {
  void *memory = malloc(bytes);
  if (!memory) tmr_set_error(err, TMR_ERROR_NO_MEMORY, "cannot allocate %zu bytes", bytes);
  return memory;
}
