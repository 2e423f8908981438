#include "base/json.h"

json_t *tm_json_text(TmStr text) {
  json_t *string = json_stringn(text.len ? text.at : "", text.len);
  if (string) return string;
  char *valid = NULL;
  while (text.len) {
    size_t len = tm_utf8_length(text);
    unsigned char byte = text.at[0];
    if (len)
      tm_append(&valid, (TmStr){text.at, len});
    else
      tm_appendf(&valid, "%c%c", 0xC0 | byte >> 6, 0x80 | (byte & 0x3F));
    text = tm_str_from(text, len ? len : 1);
  }
  string = json_stringn(valid, arrlenu(valid));
  arrfree(valid);
  return string;
}

const char *tm_json_get(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}
