// Decides which entries are tried, against what, and on which inputs.
#include "verifier/workbench.h"

enum { LARGEST_LITERAL = 8192, LONGEST_TEXT = 24, MOST_TEXTS = 40, SHORTEST_PHRASE = 3 };

// For results whose sums may be taken in another order.
static const double usual_tolerance = 1e-4;

static void note_uses(const TmProgram *program, TmEntry *entry) {
  TM_EACH(unit, program->units) {
    entry->called |= tm_lists(unit->callees, tm_entry_short_name(entry));
    entry->exported |= tm_lists(unit->exports, tm_entry_short_name(entry));
  }
}

static bool takes_the_same(const TmEntry *a, const TmEntry *b) {
  bool same =
      arrlen(a->parameters) == arrlen(b->parameters) && arrlen(a->forms) == arrlen(b->forms);
  for (ptrdiff_t i = 0; same && !a->forms && i < arrlen(a->parameters); i++) {
    const TmParameter *x = &a->parameters[i], *y = &b->parameters[i];
    same = x->kind == y->kind && x->list == y->list && x->optional == y->optional &&
           x->length == y->length && x->rebindable == y->rebindable;
  }
  return same;
}

static int overloads_before(const TmBuildUnit *unit, const TmEntry *entry) {
  int count = 0;
  for (const TmEntry *other = unit->entries; other < entry; other++)
    count += strcmp(other->name, entry->name) == 0 && takes_the_same(other, entry);
  return count;
}

static const TmEntry *counterpart(const TmBuildUnit *unit, const TmEntry *entry,
                                  const TmBuildUnit *other_unit) {
  TM_EACH(other, other_unit->entries)
    if (strcmp(other->name, entry->name) == 0 && takes_the_same(other, entry) &&
        overloads_before(other_unit, other) == overloads_before(unit, entry))
      return other;
  return NULL;
}

static double size_in(const TmSource *source, const TmToken *token) {
  double number =
      token->kind == TM_TOKEN_NUMBER ? strtod(tm_token_text(source, token).at, NULL) : 0;
  return number <= LARGEST_LITERAL && number != 1 && number != 2 ? number : 0;
}

// In a long file, the numbers in the function itself would seldom be drawn.
static void favour_own_literals(TmInputSpace *space, const TmSide *side) {
  const TmFile *file = side->unit->files[side->entry->file];
  double *own = NULL;
  TM_EACH(token, file->tokens.code) {
    if (!size_in(file->source, token)) continue;
    uint32_t line = tm_source_position(file->source, token->span.start).line;
    if (line >= side->entry->first_line && line <= side->entry->last_line)
      arrput(own, size_in(file->source, token));
  }
  for (ptrdiff_t i = own ? arrlen(space->literals) : 0; i--;)
    arrput(space->literals, own[i % arrlen(own)]);
  arrfree(own);
}

// As a path, it would lead out of the temporary folder that the call runs in.
static bool leads_elsewhere(TmStr text) {
  return strchr("/~$", *text.at) || tm_str_is(text, "..") || tm_str_has(text, "../") ||
         tm_str_has(text, "://");
}

static void add_text(TmInputSpace *space, TmArena *arena, TmStr text) {
  if (!leads_elsewhere(text) && !tm_lists(space->texts, text))
    arrput(space->texts, tm_copy(arena, text));
}

static void read_literals(TmInputSpace *space, TmArena *arena, const TmSource *source,
                          const TmToken *tokens, bool strided) {
  const char *quotes = source->language == TM_PYTHON ? "\"'" : "\"";
  TM_EACH(token, tokens) {
    TmStr text = tm_token_text(source, token);
    if (size_in(source, token)) arrput(space->literals, size_in(source, token));
    if (token->kind == TM_TOKEN_STRING && strchr(quotes, *text.at) && text.len > 2 &&
        text.len < LONGEST_TEXT && !tm_str_has(text, " ") && arrlen(space->texts) < MOST_TEXTS)
      add_text(space, arena, (TmStr){text.at + 1, text.len - 2});
    // A generator that is seeded once would carry on from call to call.
    space->keeps_state |=
        tm_token_in(source, token, "random_device mt19937 mt19937_64 default_random_engine");
    space->sparse |= !strided && tm_token_in(source, token,
                                             "is_sparse is_sparse_csr is_mkldnn to_dense "
                                             "kSparse kSparseCsr");
  }
}

// The numbers of headers would crowd out those of the code at hand.
static void read_texts_of_headers(TmInputSpace *space, TmArena *arena, const TmBuildUnit *unit) {
  TmInputSpace found = {.texts = space->texts};
  for (ptrdiff_t i = 1; i < arrlen(unit->files); i++) {
    const TmFile *header = unit->files[i];
    if (header->has_generated_code) continue;
    read_literals(&found, arena, header->source, header->tokens.code, true);
    read_literals(&found, arena, header->source, header->tokens.macros, true);
  }
  space->texts = found.texts;
  space->keeps_state |= found.keeps_state;
  arrfree(found.literals);
}

static void read_phrases(TmTrial *trial, const TmSource *source, const TmToken *tokens) {
  TM_EACH(token, tokens) {
    TmStr text = tm_token_text(source, token);
    size_t plain =
        token->kind == TM_TOKEN_STRING && *text.at == '"' ? strcspn(text.at + 1, "\"\\%") : 0;
    if (plain >= SHORTEST_PHRASE)
      arrput(trial->phrases, tm_copy(&trial->arena, (TmStr){text.at + 1, plain}));
    trial->space.keeps_state |= tm_token_is(source, token, "TORCH_WARN_ONCE");
  }
}

// What is compared between two versions alone.
static void watch_closely(const TmWorkbench *workbench, TmTrial *trial) {
  const TmSide *before = &trial->sides[0], *after = &trial->sides[1];
  TmInputSpace *space = &trial->space;
  space->compares_versions = true;
  trial->is_port = workbench->port.is_port;
  space->pretends_gpu = space->device == TMR_CPU && !workbench->job->libtorch &&
                        !space->entry->forms && !workbench->python;
  space->defaults = before->entry->defaults < after->entry->defaults ? before->entry->defaults
                                                                     : after->entry->defaults;
  space->keeps_state |= arrlen(before->unit->globals) > 0;
  for (const TmSide *side = before; side <= after; side++) {
    favour_own_literals(space, side);
    TM_EACH(file, side->unit->files) {
      if ((*file)->has_generated_code) continue;
      read_phrases(trial, (*file)->source, (*file)->tokens.code);
      read_phrases(trial, (*file)->source, (*file)->tokens.macros);
    }
    TM_EACH(site, workbench->sites)
      space->keeps_state |= site->kind == TM_SITE_OF_STATE && tm_unit_has(side->unit, site->file);
  }
}

// Splits "FUNCTION: hint". The name is empty if there is none.
static TmStr hint_target(TmStr *hint) {
  size_t at = 0;
  while (at < hint->len && hint->at[at] == ' ') at++;
  size_t start = at;
  while (at < hint->len && (tm_is_word_byte(hint->at[at]) || hint->at[at] == '.' ||
                            tm_str_starts(tm_str_from(*hint, at), "::")))
    at += hint->at[at] == ':' ? 2 : 1;
  if (at == hint->len || hint->at[at] != ':') return (TmStr){0};
  TmStr name = {hint->at + start, at - start};
  *hint = tm_str_from(*hint, at + 1);
  return name;
}

// The entry that a comment stands in or before.
static const TmEntry *entry_after(const TmBuildUnit *unit, uint32_t line) {
  const TmEntry *nearest = NULL;
  TM_EACH(entry, unit->entries)
    if (!entry->file && entry->last_line >= line &&
        (!nearest || entry->last_line < nearest->last_line))
      nearest = entry;
  return nearest;
}

static bool read_comments(TmTrial *trial, const TmBuildUnit *unit, const TmEntry *entry,
                          TmError *err) {
  TmSource *source = unit->files[0]->source;
  const char *marker = source->language == TM_PYTHON ? "# verify:" : "// verify:";
  for (const char *at = source->text; (at = strstr(at, marker)); at++) {
    uint32_t line = tm_source_position(source, at - source->text).line;
    TmStr hint = {at + strlen(marker), strcspn(at + strlen(marker), "\r\n")},
          name = hint_target(&hint);
    bool used;
    TmError mistake;
    if ((name.len ? tm_entry_is(entry, name) : entry_after(unit, line) == entry) &&
        !tm_apply_hint(&trial->space, &trial->arena, hint, false, &used, &mistake))
      return tm_fail(err, "%s:%u: in the hint: %s", source->path, line, mistake.message);
  }
  return true;
}

static bool describe_inputs(const TmWorkbench *workbench, TmTrial *trial, bool *used_hints,
                            TmError *err) {
  const TmVerifyJob *job = workbench->job;
  TmInputSpace *space = &trial->space;
  *space = (TmInputSpace){.entry = trial->sides[0].entry,
                          .tolerance = -1,
                          .device = trial->sides[0].unit->device,
                          .either_device = !trial->sides[0].unit->cuda && !job->on_gpu &&
                                           !trial->sides[0].entry->forms,
                          .distinct = job->mode != TM_COMPARE_VERSIONS};
  arrput(space->texts, "");
  int versions = job->mode == TM_COMPARE_VERSIONS ? 2 : 1;
  for (const TmSide *side = trial->sides; side < trial->sides + versions; side++) {
    const TmFile *file = side->unit->files[0];
    bool strided = file->settings->assume_strided || versions == 1;
    read_literals(space, &trial->arena, file->source, file->tokens.code, strided);
    read_literals(space, &trial->arena, file->source, file->tokens.macros, strided);
    read_texts_of_headers(space, &trial->arena, side->unit);
    if (!read_comments(trial, side->unit, side->entry, err)) return false;
  }
  if (versions == 2) watch_closely(workbench, trial);
  TM_EACH(given, job->hints) {
    TmStr hint = tm_str(*given), name = hint_target(&hint);
    TmError mistake;
    if ((!name.len || tm_entry_is(space->entry, name)) &&
        !tm_apply_hint(space, &trial->arena, hint, !name.len, &used_hints[given - job->hints],
                       &mistake))
      return tm_fail(err, "--hint `%s`: %s", *given, mistake.message);
  }
  double tolerance = job->tolerance >= 0 ? job->tolerance : space->tolerance;
  bool exact = job->mode == TM_COMPARE_VERSIONS && !trial->sides[0].program->on_gpu;
  trial->comparison = (TmComparison){tolerance >= 0 ? tolerance
                                     : exact        ? 0
                                                    : usual_tolerance,
                                     job->mode == TM_COMPARE_LAYOUTS};
  return true;
}

static void add_side(TmTrial *trial, TmSide side, const char *name) {
  side.name = name;
  trial->sides[trial->side_count++] = side;
}

static void choose_sides(TmTrial *trial, TmSide before, TmSide after) {
  switch (trial->job->mode) {
  case TM_SHOW_RESULTS: add_side(trial, after, "gives"); break;
  case TM_COMPARE_LAYOUTS:
    add_side(trial, after, "if contiguous");
    add_side(trial, after, "as laid out");
    if (trial->job->libtorch || after.release == TMR_TORCH_BEFORE_1_5) break;
    after.release = TMR_TORCH_BEFORE_1_5;
    add_side(trial, after, after.program->python ? "with that overlooked" : "before PyTorch 1.5");
    break;
  case TM_COMPARE_LIBRARIES:
    add_side(trial, before, "on the runtime");
    add_side(trial, after, "on libtorch");
    break;
  case TM_COMPARE_VERSIONS:
    add_side(trial, before, "before");
    add_side(trial, after, "after");
    if (before.release != TMR_TORCH_BEFORE_1_5 || before.entry->forms) break;
    before.release = after.release = TMR_TORCH_CURRENT;
    before.advisory = true;
    add_side(trial, after, "after, under the current defaults");
    add_side(trial, before, "before, under the current defaults");
  }
}

TmrTorchRelease tm_runtime_release(TmRelease release) {
  return release < 105   ? TMR_TORCH_BEFORE_1_5
         : release < 108 ? TMR_TORCH_1_5_TO_1_7
                         : TMR_TORCH_CURRENT;
}

static bool has_tensors(const TmEntry *entry) {
  TM_EACH(parameter, entry->parameters)
    if (parameter->kind == TM_TAKES_TENSOR) return true;
  return entry->makes_tensors;
}

// A helper may count on what its callers check, so only they say which inputs matter. Between two
// versions, one that other files could call is tried as well.
static bool is_wanted(const TmVerifyJob *job, const TmEntry *entry) {
  if (job->mode == TM_COMPARE_LAYOUTS && (entry->forms || !has_tensors(entry))) return false;
  if (job->function) return tm_entry_is(entry, tm_str(job->function));
  return !entry->called || entry->exported ||
         (job->mode == TM_COMPARE_VERSIONS && !entry->internal && !entry->obstacle && !entry->file);
}

static bool bears_on_named(const TmBuildUnit *unit, const TmEntry *entry) {
  TM_EACH(way, unit->ways_in)
    if (tm_entry_is(entry, way->name)) return true;
  return !unit->is_support;
}

static bool plan_unit(TmWorkbench *workbench, ptrdiff_t index, bool *used_hints, TmError *err) {
  const TmVerifyJob *job = workbench->job;
  const TmProgram *new_program = &workbench->programs[TM_AFTER],
                  *old_program =
                      workbench->programs[TM_BEFORE].units ? workbench->programs : new_program;
  TmBuildUnit *old_unit = &old_program->units[index], *new_unit = &new_program->units[index];
  if (old_unit->problem || new_unit->problem) return true;
  TM_EACH(entry, old_unit->entries) note_uses(old_program, entry);
  TM_EACH(entry, new_unit->entries) note_uses(new_program, entry);
  TmrTorchRelease release = workbench->python
                                ? TMR_TORCH_CURRENT
                                : tm_runtime_release(old_unit->files[0]->settings->release);
  TM_EACH(entry, old_unit->entries) {
    const TmEntry *twin = counterpart(old_unit, entry, new_unit);
    if (!is_wanted(job, entry) || !bears_on_named(old_unit, entry) ||
        (!twin && (entry->internal || entry->file)))
      continue;
    arrput(workbench->trials,
           ((TmTrial){.job = job, .sites = workbench->sites, .goal = job->inputs}));
    TmTrial *trial = &arrlast(workbench->trials);
    trial->reached = tm_alloc(arrlenu(workbench->sites) + 1);
    trial->verdict = (TmVerdict){.path = new_unit->files[twin ? twin->file : 0]->source->path,
                                 .line = (twin ? twin : entry)->first_line,
                                 .function = entry->name};
    choose_sides(trial, (TmSide){NULL, old_program, old_unit, entry, release, false},
                 (TmSide){NULL, new_program, new_unit, twin, release, false});
    trial->verdict.reason = !twin ? "the new version has none with this name and these parameters"
                            : entry->obstacle ? entry->obstacle
                                              : twin->obstacle;
    if (trial->verdict.reason)
      trial->verdict.kind = TM_INCONCLUSIVE;
    else if (!describe_inputs(workbench, trial, used_hints, err))
      return false;
  }
  return true;
}

bool tm_plan_trials(TmWorkbench *workbench, TmError *err) {
  const TmVerifyJob *job = workbench->job;
  bool *used_hints = tm_arena_alloc(&workbench->arena, arrlenu(job->hints) + 1), built = true;
  TM_EACH(unit, workbench->programs[TM_AFTER].units) {
    built &= !unit->problem || unit->is_support;
    if (!plan_unit(workbench, unit - workbench->programs[TM_AFTER].units, used_hints, err))
      return false;
  }
  if (job->is_partial) return true;
  if (built && job->function && !workbench->trials)
    return tm_fail(err, "there is no function `%s` that can be tried", job->function);
  TM_EACH(hint, job->hints)
    if (built && workbench->trials && !job->function && !used_hints[hint - job->hints])
      return tm_fail(err, "--hint `%s` fits no function that is tried", *hint);
  return true;
}
