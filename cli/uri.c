#include "cli/uri.h"

#include <ctype.h>
#include <stdio.h>

static const char scheme[] = "file://";

const char *tm_path_to_uri(TmArena *arena, const char *path) {
  char *uri = tm_arena_alloc(arena, sizeof scheme + 3 * strlen(path)),
       *end = path[0] == '/' ? stpcpy(uri, scheme) : uri;
  for (const unsigned char *at = (const unsigned char *)path; *at; at++)
    end += sprintf(end, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
  return uri;
}

const char *tm_uri_to_path(TmArena *arena, const char *uri) {
  const char *at = tm_str_starts(tm_str(uri), scheme)     ? strchr(uri + strlen(scheme), '/')
                   : tm_str_starts(tm_str(uri), "file:/") ? strchr(uri, '/')
                                                          : NULL;
  if (!at) return NULL;
  char *path = tm_arena_alloc(arena, strlen(at) + 1);
  for (char *end = path; *at; end++) {
    bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    *end = is_escape ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at;
    at += is_escape ? 3 : 1;
  }
  return path;
}
