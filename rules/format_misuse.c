#include "analyzer/meaning/names.h"
#include "analyzer/meaning/tensor_api.h"
#include "rules/engine/rule.h"
#include "rules/formats/known.h"

enum { FARTHEST_USE = 2048 };

#define CPP_FORMATS "Contiguous Preserve ChannelsLast ChannelsLast3d"
#define PYTHON_FORMATS "contiguous_format preserve_format channels_last channels_last_3d"
#define LEGACY_FORMATS "LEGACY_CONTIGUOUS_MEMORY_FORMAT legacy_contiguous_format"

// In the order of those lists, and of TorchScript's integers.
typedef enum { CONTIGUOUS, PRESERVE, CHANNELS_LAST, CHANNELS_LAST_3D } Format;

// A format that is written out in a call.
typedef struct {
  Format format;
  TmPhrase argument; // the format, or the options that hold it
  const TmToken *call, *open;
  TmStr name;
} Site;

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

static bool takes_format(TmStr name) {
  TmApi api = tm_api(name);
  return api == TM_API_LIKE || api == TM_API_CLONE || api == TM_API_CONVERT ||
         tm_str_in(name, "empty contiguous is_contiguous resize_ resize_as_");
}

static TmFinding *report_error(TmLint *lint, const TmToken *name, const char *message,
                               const char *help) {
  TmFinding *finding = tm_report(lint, name->span, "%s", message);
  finding->severity = TM_ERROR_SEVERITY;
  finding->help = help;
  return finding;
}

static void check_query(TmLint *lint, const TmToken *name) {
  if (name[1].symbol != '(' || !tm_known(lint->unit, tm_object_of(lint->unit, name)).is_own_options)
    return;
  tm_report(lint, name->span,
            "a tensor's `options()` never hold a format, so `%.*s()` is always %s",
            TM_FMT(tm_token_text(source_of(lint), name)),
            tm_token_is(source_of(lint), name, "has_memory_format") ? "false" : "empty")
      ->help = "ask the tensor: `is_contiguous(format)` or `suggest_memory_format()`";
}

static bool is_scripted(const TmLint *lint, const TmToken *token) {
  if (source_of(lint)->language == TM_CPP) return true;
  // The decorators of each function that holds the token.
  uint16_t indent = UINT16_MAX;
  for (bool is_above_def = false; token >= lint->unit->first; token--) {
    if (!token->indent || token->indent > indent) continue;
    if (token->symbol == '@' && is_above_def) {
      for (const TmToken *part = token + 1; !part->indent; part++)
        if (tm_token_in(source_of(lint), part, "script script_method")) return true;
    } else {
      is_above_def = token->indent < indent && tm_token_in(source_of(lint), token, "def class");
    }
    indent = token->indent;
  }
  return false;
}

static void check_integer(TmLint *lint, const TmToken *keyword) {
  const TmToken *number = keyword + 2;
  if (keyword[1].symbol != '=' || number->kind != TM_TOKEN_NUMBER ||
      !tm_token_among(number + 1, ",)"))
    return;
  const TmToken *call = tm_call_around(lint->unit, keyword);
  if (!call || !takes_format(tm_token_text(source_of(lint), call)) ||
      tm_is_declarator(lint->unit, call) || !tm_uses_torch(lint->unit->outline) ||
      is_scripted(lint, keyword))
    return;
  TmStr digits = tm_token_text(source_of(lint), number), name = {0}, rest = tm_str(PYTHON_FORMATS);
  for (int i = 0; tm_str_in(digits, "0 1 2 3") && i <= digits.at[0] - '0'; i++)
    tm_str_split(&rest, ' ', &name);
  const char *format =
      TM_TEXT(lint, "torch.%.*s", TM_FMT(name.len ? name : tm_str("contiguous_format")));
  TmFinding *finding =
      report_error(lint, call, "an integer format raises TypeError outside TorchScript",
                   TM_TEXT(lint, "name the format, as in `%s`", format));
  const TmAlias *torch = tm_alias_at(lint->unit->outline, tm_str("torch"), keyword->span.start);
  if (name.len && torch) tm_edit_replace(tm_editor(lint, &finding->fix), number->span, format);
  tm_withhold(&finding->fix, TM_FIX_UNSAFE, "a call that raises now would run");
}

static bool is_whole_argument(TmPhrase phrase) {
  return tm_token_among(phrase.first - 1, "(,=") && tm_token_among(phrase.end, ",)");
}

static bool read_site(const TmLint *lint, const TmToken *word, Site *site) {
  const TmUnit *unit = lint->unit;
  TmStr text = tm_token_text(source_of(lint), word);
  site->format = tm_str_hints(text, "preserve") ? PRESERVE
                 : tm_str_ends(text, "3d")      ? CHANNELS_LAST_3D
                 : tm_str_hints(text, "last")   ? CHANNELS_LAST
                                                : CONTIGUOUS;
  site->argument = tm_phrase_ending_at(unit, word);
  if (tm_is_python(lint)) {
    const TmToken *root = site->argument.first;
    const TmAlias *alias =
        tm_alias_at(unit->outline, tm_token_text(source_of(lint), root), word->span.start);
    if (!tm_token_is(source_of(lint), root - 2, "memory_format") ||
        !tm_str_starts(alias ? tm_str(alias->target) : tm_token_text(source_of(lint), root),
                       "torch"))
      return false;
  } else if (!tm_known(unit, site->argument).has_format) {
    return false;
  }
  site->call =
      is_whole_argument(site->argument) ? tm_call_around(unit, site->argument.first) : NULL;
  if (site->call && tm_token_is(source_of(lint), site->call, "memory_format")) {
    const TmToken *end = tm_token_skip(site->call + 1);
    while (end->symbol == '.' && end[1].kind && end[2].partner > 0) end = tm_token_skip(end + 2);
    site->argument = tm_phrase_ending_at(unit, end - 1);
    site->call =
        is_whole_argument(site->argument) ? tm_call_around(unit, site->argument.first) : NULL;
  }
  if (!site->call) return false;
  site->open = tm_call_parenthesis(unit, site->call);
  site->name = tm_token_text(source_of(lint), site->call);
  return site->open && takes_format(site->name) && !tm_str_is(site->name, "is_contiguous") &&
         !tm_is_declarator(unit, site->call);
}

static bool check_preserve(TmLint *lint, const Site *site) {
  if (site->format != PRESERVE || !tm_str_in(site->name, "resize_ empty contiguous")) return false;
  bool copies = tm_str_is(site->name, "contiguous");
  report_error(
      lint, site->call,
      copies
          ? "`contiguous` throws on Preserve, unless the tensor is contiguous already"
          : TM_TEXT(lint, "`%.*s` throws on Preserve, since it has no tensor to take strides from",
                    TM_FMT(site->name)),
      copies ? "name the layout that is wanted, or drop the call"
             : "pass a tensor's `suggest_memory_format()`, or use `empty_like` or `resize_as_`");
  return true;
}

static bool check_twice(TmLint *lint, const Site *site) {
  if (tm_is_python(lint)) return false;
  TM_EACH_ITEM(item, lint->unit, site->open) {
    if (item.first == site->argument.first || !tm_known(lint->unit, item).has_format) continue;
    report_error(lint, site->call,
                 TM_TEXT(lint, "`%.*s` is given a format twice, which throws even if they agree",
                         TM_FMT(site->name)),
                 "give it in the options or as the last argument, not both");
    return true;
  }
  return false;
}

static bool check_sparse(TmLint *lint, const Site *site, TmKnown operand) {
  TmApi api = tm_api(site->name);
  TmStr arguments = tm_phrase_text(lint->unit, (TmPhrase){site->open, tm_token_skip(site->open)});
  bool throws = api == TM_API_CLONE ||
                (api == TM_API_LIKE && !tm_str_hints(arguments, "strided") &&
                 (!operand.is_compressed ||
                  (site->format == PRESERVE && !tm_str_is(site->name, "zeros_like")))) ||
                (api == TM_API_CONVERT && site->format != PRESERVE);
  if (!operand.is_sparse || !throws) return false;
  report_error(lint, site->call,
               TM_TEXT(lint, "the tensor is sparse, and %s`%.*s` throws on a format then",
                       api == TM_API_CONVERT ? "a copying " : "", TM_FMT(site->name)),
               "leave the format out");
  return true;
}

static bool check_rank(TmLint *lint, const Site *site, TmKnown operand) {
  if (site->format < CHANNELS_LAST) return false;
  int wanted = site->format == CHANNELS_LAST ? 4 : 5, rank = operand.rank;
  if (tm_str_in(site->name, "empty resize_")) rank = tm_rank_of_sizes(lint->unit, site->call);
  if (tm_str_is(site->name, "resize_as_"))
    rank = tm_known(lint->unit,
                    tm_item(lint->unit, site->open, tm_is_free_function(lint->unit, site->call)))
               .rank;
  if (!rank || rank == wanted) return false;
  report_error(lint, site->call,
               TM_TEXT(lint, "%s needs a tensor of rank %d, and throws on this one of rank %d",
                       wanted == 4 ? "channels-last" : "3D channels-last", wanted, rank),
               rank == 4 || rank == 5 ? "use the other channels-last format"
                                      : "leave the format out, or add the missing dimensions");
  return true;
}

static bool needs_packing(const TmLint *lint, const TmToken *dot) {
  if (dot->symbol != '.') return false;
  TmStr name = tm_token_text(source_of(lint), dot + 1);
  return tm_api(name) == TM_API_VIEW || tm_api(name) == TM_API_POINTER ||
         (tm_str_is(name, "data") && dot[2].symbol == '<');
}

// Whether the call's result, or the variable that it is bound to, is viewed or read as raw memory.
static bool is_used_as_packed(const TmLint *lint, const Site *site) {
  const TmToken *end = tm_token_skip(site->open),
                *name = tm_phrase_ending_at(lint->unit, end - 1).first - 2;
  if (needs_packing(lint, end)) return true;
  if (name < lint->unit->first || name[1].symbol != '=' || (!end->indent && end->symbol != ';'))
    return false;
  for (const TmToken *token = end; token < lint->unit->end && token - end < FARTHEST_USE; token++) {
    if (!tm_same_word(lint->unit, token, name) || tm_member_operator(lint->unit, token)) continue;
    if (token[1].symbol == '=' ||
        (token[1].symbol == '.' &&
         tm_token_in(source_of(lint), token + 2, "stride strides is_contiguous")))
      return false;
    if (needs_packing(lint, token + 1)) return true;
  }
  return false;
}

static void check_to(TmLint *lint, const Site *site, TmKnown operand) {
  const TmUnit *unit = lint->unit;
  if (site->format != CONTIGUOUS || !tm_str_is(site->name, "to") ||
      !(operand.is_reordered || is_used_as_packed(lint, site)))
    return;
  // With a dtype or a device, the format is for the copy.
  size_t count = tm_item_count(unit, site->open);
  if (count > 1 || !tm_member_operator(unit, site->call) || tm_phrase_callee(site->argument))
    return;
  TmFinding *finding = tm_report(lint, site->call->span,
                                 "`to` with a contiguous format returns a transposed or expanded "
                                 "tensor as it is, so it is no `contiguous()`");
  finding->help = "call `contiguous()`";
  tm_edit_replace(tm_editor(lint, &finding->fix),
                  (TmSpan){site->call->span.start, site->open[site->open->partner].span.end},
                  "contiguous()");
  tm_withhold(&finding->fix, TM_FIX_UNSAFE, "it copies where the call does not");
}

static void check(TmLint *lint, const TmToken *word) {
  Site site;
  if (tm_token_in(source_of(lint), word, "has_memory_format memory_format_opt")) {
    check_query(lint, word);
  } else if (tm_token_is(source_of(lint), word, "memory_format")) {
    if (tm_is_python(lint)) check_integer(lint, word);
  } else if (read_site(lint, word, &site) && !check_preserve(lint, &site) &&
             !check_twice(lint, &site)) {
    TmKnown operand = tm_str_is(site.name, "empty")
                          ? (TmKnown){0}
                          : tm_known(lint->unit, tm_operand_of(lint->unit, site.call));
    if (!check_sparse(lint, &site, operand) && !check_rank(lint, &site, operand))
      check_to(lint, &site, operand);
  }
}

// A format matters only as an argument, and the keyword only before a number.
static void sift(TmSieve sieve) {
  TM_EACH(hit, sieve.hits) {
    if (!(hit->tags & sieve.bit)) continue;
    const char *after = tm_text_after(sieve.source, hit->span.end);
    bool is_kept = *after && strchr(",)(/#", *after);
    if (tm_str_is(tm_source_text(sieve.source, hit->span), "memory_format"))
      is_kept = *after == '=' && strspn(after + 1 + strspn(after + 1, " "), "0123456789");
    if (!is_kept) hit->tags &= ~sieve.bit;
  }
}

const TmRule tm_rule_format_misuse = {
    .name = "format-misuse",
    .summary = "A memory format that throws, or does not do what it seems to",
    .details = "| Code | What happens |\n"
               "|---|---|\n"
               "| `x.options().has_memory_format()` | Always false. Ask `x.is_contiguous(format)` "
               "or `x.suggest_memory_format()`. |\n"
               "| `x.to(memory_format=torch.contiguous_format)` on a transpose, or before `view` "
               "or `data_ptr` | A transposed or expanded tensor comes back as it is. |\n"
               "| Preserve given to `resize_`, `empty` or `contiguous` | Throws. |\n"
               "| A format both in the options and as an argument | Throws, even if they agree. |\n"
               "| Channels-last where the code shows another rank than 4, or 5 for 3D | Throws. |\n"
               "| `memory_format=1` outside TorchScript | Raises TypeError. |\n"
               "| A format on a tensor that the code shows to be sparse | Throws. |\n"
               "\n"
               "```diff\n"
               "-flat = x.t().to(memory_format=torch.contiguous_format).view(-1)\n"
               "+flat = x.t().contiguous().view(-1)\n"
               "```\n"
               "\n"
               "What throws is reported as an error. The two fixes, for `to` and for integers, "
               "change what the code does, so\n"
               "they are unsafe. Only a format that is written out in the call is judged.\n",
    .group = "bugs",
    .languages = TM_CPP | TM_PYTHON,
    .words = "has_memory_format memory_format_opt memory_format " CPP_FORMATS " " PYTHON_FORMATS
             " " LEGACY_FORMATS,
    .sift = sift,
    .on_word = check,
};
