// Finds the entry that describes a word or an include, and reports it.
#include "rules/table/match.h"

#include "analyzer/meaning/checkout.h"
#include "analyzer/meaning/names.h"
#include "base/files.h"
#include "base/paths.h"
#include "rewriters/includes.h"
#include "rules/table/guards.h"

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

static bool name_fits(const TmPattern *pattern, TmStr name) {
  return tm_fits(name, pattern->name, pattern->is_prefix);
}

// The `a::b::` or `a.b.` before a word, with the word.
static TmPhrase qualified_name(const TmLint *lint, const TmToken *word) {
  const TmToken *first = word;
  while (first[-1].symbol == (tm_is_python(lint) ? '.' : TM_SYMBOL_SCOPE) &&
         first[-2].kind == TM_TOKEN_WORD &&
         !tm_token_in(source_of(lint), first - 2, "return else using typename const throw"))
    first -= 2;
  return (TmPhrase){first, word + 1};
}

// With `from` in place of the name's first part, unless that is NULL.
static const char *join_name(TmLint *lint, TmPhrase name, const char *from) {
  const char *text = from ? from : "";
  for (const TmToken *token = name.first + (from != NULL); token < name.end; token++)
    text = tm_format(&lint->analysis.arena, "%s%.*s", text,
                     TM_FMT(tm_token_text(source_of(lint), token)));
  return text;
}

// Whether the name is the pattern's when it is looked up in a namespace or a star import.
static bool fits_within(TmLint *lint, TmMatch *match, TmStr space, const char *name) {
  match->full_name = tm_format(&lint->analysis.arena, "%.*s%s%s", TM_FMT(space),
                               tm_is_python(lint) ? "." : "::", name);
  return name_fits(match->pattern, tm_str(match->full_name));
}

static bool resolves(TmLint *lint, TmMatch *match) {
  const TmPattern *pattern = match->pattern;
  const TmOutline *outline = lint->unit->outline;
  const TmToken *first = match->name.first;
  if (tm_member_operator(lint->unit, first)) return false;
  // A built-in entry for a Python module is found in its import alone.
  if (!pattern->qualifier.len && tm_is_python(lint) && !lint->rule->is_users) return false;
  if (!pattern->qualifier.len)
    return first + 1 == match->name.end &&
           name_fits(pattern, tm_str(match->full_name = join_name(lint, match->name, NULL)));
  // A bare C++ symbol may as well be a variable.
  bool is_literal = !tm_is_python(lint) && pattern->entry->subject == TM_SUBJECT_SYMBOL;
  const TmAlias *alias =
      is_literal ? NULL
                 : tm_alias_at(outline, tm_token_text(outline->source, first), first->span.start);
  const char *name = match->full_name = join_name(lint, match->name, alias ? alias->target : NULL);
  if (name_fits(pattern, tm_str(name)) && tm_is_python(lint) && alias) {
    bool is_doubtful = tm_is_bound_twice(lint, alias, first->span.start);
    if (is_doubtful) match->doubt = "the file gives the name another meaning too";
    return !tm_is_local_name(lint, alias->name) && (!is_doubtful || lint->rule->is_users);
  }
  if (name_fits(pattern, tm_str(name))) return true;
  if (is_literal || alias || first[-1].symbol == TM_SYMBOL_SCOPE) return false;
  for (TmStr space = tm_str(lint->unit->space); space.len;) {
    if (fits_within(lint, match, space, name)) return true;
    space.len -= tm_str_last_part(space, ":").len;
    space.len -= space.len ? 2 : 0;
  }
  // `from torch import *` would make PyTorch's of every `range`.
  if (tm_is_python(lint) && !lint->rule->is_users) return false;
  for (const TmAliasGroup *stars = tm_aliases_at(outline, tm_str("*"), first->span.start); stars;
       stars = stars->outer)
    for (size_t i = 0; i < stars->count; i++)
      if (fits_within(lint, match, tm_str(stars->aliases[i]->target), name)) return true;
  return false;
}

// `name`, or `other().name`, after a dot.
static bool is_method(const TmLint *lint, TmMatch *match, const TmToken *word) {
  const TmPattern *pattern = match->pattern;
  const TmToken *first = word;
  if (!tm_fits(tm_token_text(source_of(lint), word), pattern->word, pattern->is_prefix))
    return false;
  if (pattern->qualifier.len) {
    TmStr other = {pattern->qualifier.at, pattern->qualifier.len - strlen("().")};
    if (word[-1].symbol != '.' || word[-2].partner != -1 ||
        !tm_str_equal(tm_token_text(source_of(lint), first = word - 4), other))
      return false;
  }
  match->name = (TmPhrase){first, word + 1};
  return tm_member_operator(lint->unit, first);
}

static bool count_fits(uint64_t counts, size_t count) {
  return !counts || (count < 64 && counts >> count & 1);
}

// The call is a whole argument of one of the named ones.
static bool is_inside(const TmLint *lint, const TmMatch *match, const TmYaml *calls) {
  const TmToken *close = match->open + match->open->partner,
                *first = tm_phrase_ending_at(lint->unit, close).first,
                *name = tm_call_around(lint->unit, first);
  if (!name || !tm_token_among(first - 1, "(,") || !tm_token_among(close + 1, ",)")) return false;
  TM_EACH_TEXT(outer, calls) {
    TmStr wanted = {outer->text, strcspn(outer->text, "*")};
    if (tm_fits(tm_token_text(source_of(lint), name), wanted, outer->text[wanted.len])) return true;
  }
  return false;
}

static bool lacks_keyword(const TmLint *lint, TmMatch *match) {
  const TmEntry *entry = match->pattern->entry;
  int position = 0;
  TM_EACH_ITEM(item, lint->unit, match->open) {
    if (item.first->symbol == '*' && (item.first[1].symbol == '*' || entry->position))
      match->doubt = "the unpacked arguments may hold it already";
    else if (!tm_is_keyword_item(item) && ++position == entry->position)
      return false;
  }
  return !tm_keyword_item(lint->unit, match->open, entry->keyword).first;
}

static bool call_fits(TmLint *lint, TmMatch *match) {
  const TmEntry *entry = match->pattern->entry;
  const TmUnit *unit = lint->unit;
  const TmToken *word = match->name.end - 1;
  if (!(match->open = tm_call_parenthesis(unit, word)) ||
      (entry->subject == TM_SUBJECT_CALL && tm_is_declarator(unit, word)) ||
      !count_fits(entry->arguments, tm_item_count(unit, match->open)) ||
      !count_fits(entry->type_arguments,
                  word + 1 == match->open ? 0 : tm_item_count(unit, word + 1)) ||
      (entry->inside && !is_inside(lint, match, entry->inside)) ||
      (entry->keyword && !lacks_keyword(lint, match)) ||
      (entry->written && !tm_template_fits(lint, match)))
    return false;
  TmCertainty fits = entry->receiver ? tm_receiver_fits(lint, match) : TM_YES;
  if (fits == TM_MAYBE) match->doubt = "it is not certain that this is a tensor";
  return fits;
}

static bool lists(const TmLint *lint, const TmTable *table, const char *name) {
  TmRelease release = tm_target_release(lint->settings, source_of(lint));
  TM_EACH(pattern, tm_patterns_for(table, tm_str_last_part(tm_str(name), ".")))
    if (name_fits(pattern, tm_str(name)) && tm_entry_holds(pattern->entry, release)) return true;
  return false;
}

// A module is not reported where all that is taken from it has entries of its own.
static bool leaves_it_to_members(TmLint *lint, const TmTable *table, const TmMatch *match,
                                 const TmToken *word) {
  bool is_from = match->import && tm_token_is(source_of(lint), word + 1, "import");
  if (!is_from && word[1].symbol != '.') return false;
  for (word += 2 + (word[2].symbol == '('); word->kind == TM_TOKEN_WORD; word += 2) {
    if (!lists(lint, table,
               tm_format(&lint->analysis.arena, "%s.%.*s", match->full_name,
                         TM_FMT(tm_token_text(source_of(lint), word)))))
      return false;
    if (is_from && tm_token_is(source_of(lint), word + 1, "as") && word[2].kind) word += 2;
    if (!is_from || word[1].symbol != ',' || word[2].symbol == ')') return true;
  }
  return false;
}

static bool is_gone(const TmLint *lint, const TmEntry *entry) {
  return entry->removed && tm_target_release(lint->settings, source_of(lint)) >= entry->removed;
}

// An import of a name fails once that is gone. Where the entry can mend the import,
// the uses are left alone.
static bool python_symbol_matches(TmLint *lint, const TmTable *table, TmMatch *match,
                                  const TmToken *word) {
  const TmEntry *entry = match->pattern->entry;
  if ((match->import = tm_import_around(lint, word))) {
    match->name.first = word;
    match->full_name = tm_imported_name(lint, match->import, word);
    if (!is_gone(lint, entry) || !match->full_name ||
        !name_fits(match->pattern, tm_str(match->full_name)))
      return false;
  } else if (!resolves(lint, match) ||
             (tm_phrase_is_word(match->name) && entry->written && is_gone(lint, entry))) {
    return false;
  }
  return !leaves_it_to_members(lint, table, match, word);
}

// `#define NEW OLD` is there for the releases that lack the new name.
static bool is_in_shim(const TmLint *lint, const TmMatch *match) {
  const char *rename = match->pattern->entry->rename;
  return lint->unit->kind == TM_UNIT_MACRO &&
         (match->name.first < lint->unit->body || (rename && tm_str_is(lint->unit->name, rename)));
}

// `DEFINE_ALIAS(OLD, ...)`, outside any function, may be where the name comes from.
static bool is_given_to_macro(const TmLint *lint, TmPhrase name) {
  const TmToken *macro = tm_call_around(lint->unit, name.first);
  return lint->unit->kind == TM_UNIT_STATEMENTS && !tm_is_python(lint) && tm_phrase_is_word(name) &&
         tm_token_among(name.end, ",)") && macro &&
         tm_str_is_capitals(tm_token_text(source_of(lint), macro));
}

// Whether a name that other libraries have too is PyTorch's in this file.
static bool has_no_rival(const TmLint *lint, const TmYaml *rivals) {
  TM_EACH_TEXT(rival, rivals) {
    TmAnswer *answer = tm_memo(lint->unit->outline->memo, __func__, NULL, tm_str(rival->text));
    if (answer->is_known ? answer->yes
                         : tm_remember(answer, tm_source_has(source_of(lint), rival->text)))
      return false;
  }
  return tm_uses_torch(lint->unit->outline);
}

// True only once for an entry in a file, since one include serves every use.
static bool lacks_header(const TmLint *lint, const TmEntry *entry) {
  TmAnswer *answer = tm_memo(lint->unit->outline->memo, __func__, entry, (TmStr){0});
  if (answer->is_known) return false;
  tm_remember(answer, true);
  TmOutline **visible = tm_library_visible(lint->analysis.library, lint->unit->outline);
  bool is_included = false;
  TM_EACH(outline, visible)
    TM_EACH(include, (*outline)->tokens.includes)
      TM_EACH_TEXT(header, entry->headers) {
        is_included |=
            tm_str_is(tm_source_text((*outline)->source, tm_header_span(*include)), header->text);
      }
  arrfree(visible);
  return !is_included;
}

static bool matches(TmLint *lint, const TmTable *table, TmMatch *match, const TmToken *word) {
  const TmEntry *entry = match->pattern->entry;
  if (entry->subject == TM_SUBJECT_INCLUDE || entry->language != lint->unit->outline->language ||
      (entry->rivals && !has_no_rival(lint, entry->rivals)))
    return false;
  if (entry->subject == TM_SUBJECT_METHOD)
    return is_method(lint, match, word) && call_fits(lint, match) &&
           (!table->spares_own || entry->receiver ||
            !tm_project_defines(lint, tm_token_text(source_of(lint), word), true));
  match->name = qualified_name(lint, word);
  if (tm_is_python(lint) && entry->subject == TM_SUBJECT_SYMBOL)
    return python_symbol_matches(lint, table, match, word);
  if (!resolves(lint, match) || is_in_shim(lint, match) || is_given_to_macro(lint, match->name) ||
      (entry->subject == TM_SUBJECT_CALL && !call_fits(lint, match)))
    return false;
  return (!table->spares_own || match->pattern->qualifier.len ||
          !tm_project_defines(lint, tm_token_text(source_of(lint), word), false)) &&
         (!entry->lacks_header || lacks_header(lint, entry));
}

static const char *message_for(TmLint *lint, const TmEntry *entry, TmStr name) {
  TmRelease release = is_gone(lint, entry) ? entry->removed : entry->deprecated;
  const char *state = entry->gone_from
                          ? TM_TEXT(lint, "gone from %s on", entry->gone_from)
                          : TM_TEXT(lint,
                                    is_gone(lint, entry) ? "gone from PyTorch %d.%d on"
                                                         : "deprecated since PyTorch %d.%d",
                                    release / 100, release % 100);
  if (!entry->message) return TM_TEXT(lint, "`%.*s` is %s", TM_FMT(name), state);
  return release ? TM_TEXT(lint, "%s: %s", entry->message, state)
                 : TM_TEXT(lint, "%s", entry->message);
}

static const char *without_marks(TmLint *lint, const char *code) {
  char *plain = TM_TEXT(lint, "%s", code), *end = plain;
  for (; *code; code++)
    if (*code != '$') *end++ = *code;
  *end = 0;
  return plain;
}

static const char *help_for(TmLint *lint, const TmEntry *entry, TmStr name) {
  if (entry->endings)
    TM_EACH_YAML(ending, entry->endings) {
      if (tm_str_ends(name, ending->key)) return TM_TEXT(lint, "%s", ending->text);
    }
  if (entry->lacks_header && !entry->help)
    return TM_TEXT(lint, "include `<%s>`", tm_first_text(entry->headers));
  const char *help = entry->help     ? entry->help
                     : entry->rename ? TM_TEXT(lint, "use `%s`", entry->rename)
                     : entry->added  ? TM_TEXT(lint, "pass `%s`", entry->added)
                     : entry->written
                         ? TM_TEXT(lint, "use `%s`", without_marks(lint, entry->written))
                         : NULL;
  if (entry->source)
    return TM_TEXT(lint, "%s%ssee %s", help ? help : "", help ? "; " : "", entry->source);
  return help ? TM_TEXT(lint, "%s", help) : NULL;
}

// With no `--torch` the code is judged as current PyTorch would, but may be built with an older
// one.
static void judge_release(TmLint *lint, const TmEntry *entry, TmFix *fix) {
  if (tm_target_release(lint->settings, source_of(lint)) != TM_CURRENT_RELEASE) return;
  TmRelease held = entry->deprecated ? entry->deprecated : entry->removed,
            first = entry->works_from ? entry->works_from : held;
  if (first > TM_OLDEST_ASSUMED && !lint->rule->is_users)
    tm_withhold(fix, TM_FIX_NONE,
                TM_TEXT(lint,
                        "it may not build before PyTorch %d.%d; `--torch` with that release or a "
                        "newer one applies it",
                        held / 100, held % 100));
  if (!lint->analysis.clang) return;
  if (!lint->header_release && !(lint->header_release = tm_clang_release(lint->analysis.clang)))
    lint->header_release = -1;
  if (lint->header_release > 0 && lint->header_release < first)
    tm_withhold(fix, TM_FIX_NONE,
                TM_TEXT(lint,
                        "the PyTorch headers here are of %d.%d, where it may not build; `--torch` "
                        "with a newer release applies it",
                        lint->header_release / 100, lint->header_release % 100));
}

static TmFinding *report(TmLint *lint, const TmEntry *entry, TmSpan span, TmStr name,
                         TmGuard guard) {
  TmFinding *finding = tm_report(lint, span, "%s", message_for(lint, entry, name));
  finding->severity = is_gone(lint, entry) && !guard ? TM_ERROR_SEVERITY : entry->severity;
  finding->help = help_for(lint, entry, name);
  if (entry->unsafe) tm_withhold(&finding->fix, TM_FIX_UNSAFE, TM_TEXT(lint, "%s", entry->unsafe));
  if (tm_is_c(source_of(lint)) && !lint->rule->is_users && !entry->gone_from)
    tm_withhold(&finding->fix, TM_FIX_NONE, "ATen is C++, so this file must become C++ first");
  if (!entry->deprecated && !entry->removed) return finding;
  if (guard) tm_withhold(&finding->fix, TM_FIX_UNSAFE, tm_guarded_by_version);
  judge_release(lint, entry, &finding->fix);
  if (tm_is_under_version_test(lint->unit->outline, span.start))
    tm_withhold(&finding->fix, TM_FIX_UNSAFE,
                "an #if on a version guards it, so it may be meant for an older release");
  return finding;
}

void tm_table_check_word(TmLint *lint, const TmToken *word) {
  const TmTable *table = lint->rule->table(lint->rule);
  TmRelease release = tm_target_release(lint->settings, source_of(lint));
  TmStr text = tm_token_text(source_of(lint), word);
  const TmAlias *alias = tm_is_python(lint) && word[-1].symbol != '.'
                             ? tm_alias_at(lint->unit->outline, text, word->span.start)
                             : NULL;
  TmStr meant = alias && *alias->target ? tm_str_last_part(tm_str(alias->target), ".") : text;
  TM_EACH(pattern, tm_patterns_for(table, meant)) {
    TmMatch match = {.pattern = pattern};
    if (!tm_fits(meant, pattern->word, pattern->is_prefix) ||
        !tm_entry_holds(pattern->entry, release) || !matches(lint, table, &match, word))
      continue;
    TmSpan span =
        pattern->entry->subject == TM_SUBJECT_METHOD ? tm_phrase_span(match.name) : word->span;
    TmGuard guard = tm_is_python(lint) && (pattern->entry->deprecated || pattern->entry->removed)
                        ? tm_python_guard(lint->unit->outline, word)
                        : TM_UNGUARDED;
    if (guard == TM_GUARDED_BY_PRESENCE) return;
    TmFinding *finding = report(lint, pattern->entry, span,
                                match.full_name ? tm_str(match.full_name) : pattern->name, guard);
    if (match.doubt) tm_withhold(&finding->fix, TM_FIX_UNSAFE, match.doubt);
    tm_rewrite_match(lint, &match, &finding->fix);
    return;
  }
}

const TmEntry *tm_entry_of_header(const TmLint *lint, TmStr header) {
  TmRelease release = tm_target_release(lint->settings, source_of(lint));
  TM_EACH(pattern, tm_patterns_for(lint->rule->table(lint->rule), header))
    if (pattern->entry->subject == TM_SUBJECT_INCLUDE && name_fits(pattern, header) &&
        tm_entry_holds(pattern->entry, release))
      return pattern->entry;
  return NULL;
}

// A project may keep its own copy of a header that PyTorch has dropped.
static bool has_own_header(TmLint *lint, TmStr header) {
  TmArena *arena = &lint->analysis.arena;
  const char *path = source_of(lint)->path, *name = tm_copy(arena, header),
             *folder = tm_parent(arena, tm_physical_path(arena, path));
  return !tm_checkout_release(path) &&
         (tm_find_upwards(arena, folder, name) ||
          tm_find_upwards(arena, folder, tm_join(arena, "include", name)));
}

void tm_table_check_include(TmLint *lint, TmSpan include) {
  TmSpan span = tm_header_span(include);
  TmStr header = tm_source_text(source_of(lint), span);
  const TmEntry *entry = tm_entry_of_header(lint, header);
  if (!entry || (lint->rule->table(lint->rule)->spares_own && has_own_header(lint, header))) return;
  TmFinding *finding = report(lint, entry, span, header, TM_UNGUARDED);
  if (tm_is_c(source_of(lint)) && !lint->rule->is_users)
    finding->help =
        "rename the file to `.cpp`, include `<torch/extension.h>` in place of this, and "
        "export each function with `m.def` in a `PYBIND11_MODULE(TORCH_EXTENSION_NAME, m)`";
  if (entry->rename || entry->removes)
    tm_edit_replace_include(tm_editor(lint, &finding->fix), include,
                            entry->rename && tm_will_be_included(lint, entry->rename, include.start)
                                ? NULL
                                : entry->rename);
}
