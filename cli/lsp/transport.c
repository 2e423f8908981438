#include "cli/lsp/transport.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { LONGEST_HEADER = 4096, LONGEST_BODY = 512 << 20, CHUNK = 64 << 10 };

static bool read_more(TmInbox *inbox) {
  char chunk[CHUNK];
  ssize_t got = read(STDIN_FILENO, chunk, sizeof chunk);
  if (got > 0) tm_append(&inbox->buffer, (TmStr){chunk, got});
  return got > 0 || (got < 0 && errno == EINTR);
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
