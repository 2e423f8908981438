#include "cli/lsp/transport.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_HEADER = 4096, LONGEST_BODY = 512 << 20, CHUNK = 64 << 10, ESCAPE_BYTES = 6 };

static bool read_more(TmInbox *inbox) {
  char chunk[CHUNK];
  ssize_t got = read(STDIN_FILENO, chunk, sizeof chunk);
  if (got > 0) tm_append(&inbox->buffer, (TmStr){chunk, got});
  return got > 0 || (got < 0 && errno == EINTR);
}

// Which half of a surrogate pair the JSON escape at the start of `text` is: 1, 2, or 0 for neither.
static int surrogate_half(TmStr text) {
  if (text.len < ESCAPE_BYTES || !tm_str_starts(text, "\\u") || (text.at[2] | 32) != 'd') return 0;
  char digit = (char)(text.at[3] | 32);
  return strchr("89ab", digit) ? 1 : strchr("cdef", digit) ? 2 : 0;
}

// An editor's text may hold half a surrogate pair, or bytes that are not UTF-8, and Jansson refuses
// both. What stands in for them is as long, in bytes and in UTF-16.
static void replace_broken_characters(char *body, size_t size) {
  for (size_t at = 0, len; at < size; at += len) {
    TmStr rest = {body + at, size - at};
    int half = surrogate_half(rest);
    if (half == 1 && surrogate_half(tm_str_from(rest, ESCAPE_BYTES)) == 2)
      len = 2 * ESCAPE_BYTES;
    else if (half)
      memcpy(body + at, "\\ufffd", len = ESCAPE_BYTES);
    else if (body[at] == '\\')
      len = 2;
    else if ((len = tm_utf8_length(rest)))
      continue;
    else if (rest.len >= 3 && body[at] == '\xED' && (body[at + 1] & body[at + 2] & 0x80))
      memcpy(body + at, "\xEF\xBF\xBD", len = 3);
    else
      memset(body + at, '?', len = 1);
  }
}

bool tm_receive(TmInbox *inbox, json_t **message) {
  static const char field[] = "Content-Length:", blank_line[] = "\r\n\r\n";
  const char *end;
  while (!(end = strstr(tm_buffer_str(inbox->buffer).at, blank_line)))
    if (arrlen(inbox->buffer) > LONGEST_HEADER || !read_more(inbox)) return false;
  const char *length = strcasestr(inbox->buffer, field);
  if (!length || length > end) return false;
  size_t start = end - inbox->buffer + strlen(blank_line),
         size = strtoul(length + strlen(field), NULL, 10);
  if (size > LONGEST_BODY) return false;
  while (arrlenu(inbox->buffer) < start + size)
    if (!read_more(inbox)) return false;
  replace_broken_characters(inbox->buffer + start, size);
  *message = json_loadb(inbox->buffer + start, size, JSON_ALLOW_NUL, NULL);
  arrdeln(inbox->buffer, 0, start + size);
  tm_append(&inbox->buffer, tm_str(""));
  return true;
}

bool tm_has_mail(const TmInbox *inbox) {
  return arrlen(inbox->buffer) || poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
}

static void send_message(json_t *message) {
  json_object_set_new(message, "jsonrpc", json_string("2.0"));
  char *body = json_dumps(message, JSON_COMPACT);
  printf("Content-Length: %zu\r\n\r\n%s", strlen(body), body);
  fflush(stdout);
  free(body);
  json_decref(message);
}

void tm_respond(json_t *id, json_t *result) {
  send_message(json_pack("{s:O, s:o?}", "id", id, "result", result));
}

void tm_notify(const char *method, json_t *parameters) {
  send_message(json_pack("{s:s, s:o}", "method", method, "params", parameters));
}

void tm_respond_with_error(json_t *id, int code, const char *message) {
  send_message(
      json_pack("{s:O?, s:{s:i, s:s}}", "id", id, "error", "code", code, "message", message));
}
