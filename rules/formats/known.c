#include "rules/formats/known.h"

#include "analyzer/meaning/names.h"
#include "analyzer/meaning/tensor_api.h"

enum { LONGEST_CHAIN = 12, FARTHEST_GUARD = 2048 };

static const TmSource *source_of(const TmUnit *unit) { return unit->outline->source; }
static bool is_python(const TmUnit *unit) { return unit->outline->language == TM_PYTHON; }

bool tm_is_free_function(const TmUnit *unit, const TmToken *call) {
  TmPhrase object = tm_object_of(unit, call);
  if (!object.first || !is_python(unit)) return !object.first;
  TmStr root = tm_token_text(source_of(unit), object.first);
  const TmAlias *alias = tm_alias_at(unit->outline, root, call->span.start);
  return tm_phrase_is_word(object) &&
         (alias ? alias->statement[1].symbol != '=' : tm_str_is(root, "torch"));
}

TmPhrase tm_operand_of(const TmUnit *unit, const TmToken *call) {
  if (!tm_is_free_function(unit, call)) return tm_object_of(unit, call);
  TmPhrase first = tm_item(unit, tm_call_parenthesis(unit, call), 0);
  return first.first && !tm_is_keyword_item(first) ? first : (TmPhrase){0};
}

// Whether this mention of a variable leaves it the same tensor, of the same shape.
static bool only_reads(const TmUnit *unit, const TmToken *name) {
  if (name[1].symbol == '.') {
    TmStr member = tm_token_text(source_of(unit), name + 2);
    return name[3].symbol != '=' &&
           (!tm_is_in_place(member) ||
            !tm_str_hints(member, "resize squeeze set_ strided t_ transpose"));
  }
  const TmToken *call = tm_call_around(unit, name);
  return call && name[-1].symbol != '=' &&
         (is_python(unit) || tm_api(tm_token_text(source_of(unit), call)) == TM_API_LIKE);
}

// Whether `use` runs only if the condition, which starts with the variable, held.
static bool is_guarded_by(const TmUnit *unit, TmPhrase condition, const TmToken *use) {
  const TmToken *lead = condition.first - 1;
  if (is_python(unit)) {
    bool asserts = tm_token_is(source_of(unit), lead, "assert");
    if (!lead->indent ||
        !(asserts ? condition.end->indent || condition.end->symbol == ','
                  : tm_token_in(source_of(unit), lead, "if elif") && condition.end->symbol == ':'))
      return false;
    for (const TmToken *token = condition.end; token <= use; token++)
      if (token->indent && token->indent + asserts <= lead->indent) return false;
    return true;
  }
  if (lead->symbol != '(' || !tm_token_among(condition.end, ",)")) return false;
  const TmToken *token = tm_token_skip(lead);
  bool tests = tm_token_is(source_of(unit), lead - 1, "if");
  if (!tests && !(tm_token_in(source_of(unit), lead - 1,
                              "TORCH_CHECK TORCH_INTERNAL_ASSERT AT_CHECK AT_ASSERT AT_ASSERTM") &&
                  tm_token_among(lead - 2, ";{}")))
    return false;
  for (; token->kind && tm_token_skip(token) <= use; token = tm_token_skip(token))
    if (token->symbol == '}' || token->kind == TM_TOKEN_DIRECTIVE ||
        (tests && tm_token_among(token, ";{")))
      return false;
  return true;
}

// `x.is_sparse` and `x.dim() == 3`, with or without the parentheses.
static void learn_from_guard(const TmUnit *unit, const TmToken *name, const TmToken *use,
                             TmKnown *known) {
  if (name[1].symbol != '.' || name[2].kind != TM_TOKEN_WORD) return;
  const TmToken *end = name + (name[3].partner == 1 ? 5 : 3);
  if (tm_token_is(source_of(unit), name + 2, "is_sparse"))
    known->is_sparse |= is_guarded_by(unit, (TmPhrase){name, end}, use);
  else if (tm_token_in(source_of(unit), name + 2, "dim ndim ndimension") &&
           tm_str_is(tm_token_text(source_of(unit), end), "==") && end[1].kind == TM_TOKEN_NUMBER &&
           is_guarded_by(unit, (TmPhrase){name, end + 2}, use))
    known->rank = (int)strtol(source_of(unit)->text + end[1].span.start, NULL, 10) % 100;
}

// What the variable was bound to, if nothing may have changed it since.
static TmPhrase value_of(const TmUnit *unit, const TmToken *use, TmKnown *guarded) {
  TmBinding binding = tm_binding_of(unit, use);
  for (const TmToken *token = use - 1; token > unit->first && use - token < FARTHEST_GUARD;
       token--) {
    if (token == binding.name) return binding.value.end <= use ? binding.value : (TmPhrase){0};
    if (!tm_same_word(unit, token, use) || tm_member_operator(unit, token)) continue;
    // In `x = x.t()`, the target is bound after the use.
    if (token[1].symbol == '=' && tm_phrase_ending_at(unit, use).first == token + 2) continue;
    if (!only_reads(unit, token)) break;
    learn_from_guard(unit, token, use, guarded);
  }
  return (TmPhrase){0};
}

// Counts plain items, up to the keywords.
static int count_sizes(const TmUnit *unit, const TmToken *open) {
  int count = 0;
  TM_EACH_ITEM(item, unit, open) {
    if (tm_is_keyword_item(item)) break;
    TmStr text = tm_phrase_text(unit, item);
    if (tm_str_starts(text, "*") || tm_str_ends(text, "...") ||
        tm_str_has_word(text, tm_str("for")) || tm_str_has(text, "__VA_ARGS__"))
      return 0;
    count++;
  }
  return count;
}

int tm_rank_of_sizes(const TmUnit *unit, const TmToken *call) {
  const TmToken *open = tm_call_parenthesis(unit, call);
  TmPhrase first = tm_item(unit, open, 0);
  if (first.first == first.end) return 0;
  bool takes_numbers =
      is_python(unit) && !tm_str_ends(tm_token_text(source_of(unit), call), "full");
  if (takes_numbers && (count_sizes(unit, open) > 1 ||
                        (first.first->kind == TM_TOKEN_NUMBER && first.first + 1 == first.end)))
    return count_sizes(unit, open);
  if (tm_phrase_is_word(first)) first = value_of(unit, first.first, &(TmKnown){0});
  if (!first.first || first.first->partner <= 0 || tm_token_skip(first.first) != first.end)
    return 0;
  int count = count_sizes(unit, first.first);
  return first.first->symbol == '(' && count == 1 && first.end[-2].symbol != ',' ? 0 : count;
}

static TmKnown known_of(const TmUnit *unit, TmPhrase value, int steps);

static TmKnown known_of_options(const TmUnit *unit, const TmToken *call, int steps) {
  TmPhrase argument = tm_item(unit, call + 1, 0);
  if (tm_token_is(source_of(unit), call, "options"))
    return (TmKnown){.is_own_options = !argument.first && tm_member_operator(unit, call)};
  if (!argument.first) return (TmKnown){0};
  if (!tm_token_is(source_of(unit), call, "memory_format"))
    return known_of(unit, tm_object_of(unit, call), steps);
  return (TmKnown){.has_format = known_of(unit, argument, steps).has_format};
}

static TmKnown known_of_call(const TmUnit *unit, const TmToken *call, int steps) {
  TmStr name = tm_token_text(source_of(unit), call);
  TmApi api = tm_api(name);
  bool is_free = tm_is_free_function(unit, call);
  if (tm_str_starts(name, "to_sparse") ||
      (tm_str_starts(name, "sparse_") && tm_str_ends(name, "_tensor")))
    return (TmKnown){.is_sparse = true,
                     .is_compressed =
                         !tm_str_in(name, "to_sparse sparse_coo_tensor") ||
                         tm_keyword_item(unit, tm_call_parenthesis(unit, call), "layout").first};
  if (tm_str_in(name, "options dtype device layout requires_grad pinned_memory memory_format"))
    return known_of_options(unit, call, steps);
  if (tm_str_is(name, "suggest_memory_format")) return (TmKnown){.has_format = true};
  if (is_free ? tm_str_in(name, "empty zeros ones full rand randn")
              : tm_str_in(name, "new_empty new_zeros new_ones new_full view reshape resize_"))
    return (TmKnown){.rank = tm_rank_of_sizes(unit, call)};
  if (is_free && api == TM_API_FACTORY_1D) return (TmKnown){.rank = 1};

  TmKnown source = known_of(unit, tm_operand_of(unit, call), steps);
  if (api == TM_API_PERMUTE || tm_str_in(name, "expand expand_as")) {
    // A permutation of 4 or 5 dimensions may be channels-last, which `to` does undo.
    bool may_be_channels_last =
        tm_str_in(name, "permute movedim moveaxis") &&
        (!tm_rank_of_sizes(unit, call) || tm_rank_of_sizes(unit, call) >= 4);
    return (TmKnown){.rank = api == TM_API_PERMUTE ? source.rank : 0,
                     .is_reordered = !may_be_channels_last};
  }
  if (tm_str_is(name, "unsqueeze")) return (TmKnown){.rank = source.rank + (source.rank > 0)};
  if (tm_str_in(name, "coalesce detach clone cuda cpu float double half"))
    return (TmKnown){
        .rank = source.rank, .is_sparse = source.is_sparse, .is_compressed = source.is_compressed};
  bool keeps_rank = api == TM_API_LIKE || api == TM_API_CONVERT || api == TM_API_CONTIGUOUS;
  return (TmKnown){.rank = keeps_rank ? source.rank : 0};
}

static TmKnown known_of(const TmUnit *unit, TmPhrase value, int steps) {
  if (value.first == value.end || !steps-- ||
      tm_phrase_ending_at(unit, value.end - 1).first != value.first)
    return (TmKnown){0};
  const TmToken *last = value.end - 1, *call = tm_phrase_callee(value);
  if (call) return known_of_call(unit, call, steps);
  if (tm_token_is(source_of(unit), last, "LEGACY_CONTIGUOUS_MEMORY_FORMAT") ||
      (last[-1].symbol == TM_SYMBOL_SCOPE &&
       tm_token_is(source_of(unit), last - 2, "MemoryFormat")))
    return (TmKnown){.has_format = true};
  if (!tm_phrase_is_word(value))
    return (TmKnown){.is_reordered =
                         last[-1].symbol == '.' && tm_token_in(source_of(unit), last, "T mT")};
  TmKnown guarded = {0}, known = known_of(unit, value_of(unit, last, &guarded), steps);
  TmStr type = tm_phrase_text(unit, tm_binding_of(unit, last).type);
  known.is_sparse |= guarded.is_sparse || tm_str_has_word(type, tm_str("SparseTensor"));
  known.has_format |= tm_str_ends(type, "MemoryFormat");
  if (guarded.rank) known.rank = guarded.rank;
  return known;
}

TmKnown tm_known(const TmUnit *unit, TmPhrase value) {
  return known_of(unit, value, LONGEST_CHAIN);
}
