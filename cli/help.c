#include "cli/help.h"

static TmStr trimmed(TmStr text) {
  while (tm_str_starts(text, " ")) text = tm_str_from(text, 1);
  return text;
}

bool tm_read_flag_help(TmArena *arena, TmStr *rest, TmFlagHelp *flag) {
  TmStr line, words;
  if (!tm_str_starts(*rest, "  -") || !tm_str_split(rest, '\n', &line)) return false;
  line = trimmed(line);
  *flag = (TmFlagHelp){0};
  tm_str_split(&line, ' ', &flag->name);
  words = line;
  bool has_value = tm_str_split(&words, ' ', &flag->value) && flag->value.len;
  for (size_t i = 0; i < flag->value.len; i++)
    has_value &= flag->value.at[i] < 'a' || flag->value.at[i] > 'z' || tm_str_has(flag->value, "|");
  if (!has_value) flag->value.len = 0, words = line;
  flag->description = tm_copy(arena, trimmed(words));
  while (tm_str_starts(*rest, "    ") && tm_str_split(rest, '\n', &line))
    flag->description = tm_format(arena, "%s%s%.*s", flag->description,
                                  *flag->description ? " " : "", TM_FMT(trimmed(line)));
  return true;
}

TmFlagHelp *tm_flags_in_help(TmArena *arena, const char *help) {
  TmFlagHelp *flags = NULL, flag;
  for (TmStr rest = tm_str(help), line; rest.len;) {
    if (tm_read_flag_help(arena, &rest, &flag))
      arrput(flags, flag);
    else
      tm_str_split(&rest, '\n', &line);
  }
  return flags;
}
