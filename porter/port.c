// The steps of a port: read the files, ask Clang, edit, write the header, and check the result.
#include "base/files.h"
#include "base/paths.h"
#include "porter/porter.h"
#include "rewriters/includes.h"

static bool open_files(TmPorter *porter, TmError *err) {
  TmPort *port = porter->port;
  // The files point into this array, which gets the header too.
  arrsetcap(port->files, arrlenu(porter->job->paths) + 1);
  TM_EACH(path, porter->job->paths) {
    const char *real = tm_real_path(porter->arena, *path);
    bool is_new = !tm_str_is(tm_str_last_part(tm_str(*path), "/"), TM_PORT_HEADER);
    TM_EACH(file, porter->files) is_new &= !real || strcmp(file->real_path, real) != 0;
    if (!is_new) continue;
    TmSource *source = tm_source_read(*path, err);
    if (!source) return false;
    arrput(port->files, tm_rewrite_begin(source));
    arrput(porter->files,
           ((TmPortFile){&arrlast(port->files), source, real,
                         .is_compiled = tm_arena_alloc(porter->arena, source->size + 1)}));
  }
  return true;
}

// Other files, such as a library that the project carries along, are left alone.
static void find_users_of_aten(TmPorter *porter) {
  for (bool grew = true; grew;) {
    grew = false;
    TM_EACH(file, porter->files) {
      if (file->reaches_aten) continue;
      TmTokens tokens = tm_lex_cpp(file->source, tm_source_body(file->source), NULL);
      TM_EACH(include, tokens.includes) {
        TmStr name = tm_str_last_part(tm_source_text(file->source, tm_header_span(*include)), "/");
        file->reaches_aten |= tm_is_aten_include(file->source, *include);
        TM_EACH(other, porter->files)
          file->reaches_aten |= other->reaches_aten &&
                                tm_str_equal(name, tm_str_last_part(tm_str(other->real_path), "/"));
      }
      // The headers that it gets ATen from may not have been named.
      file->reaches_aten |=
          tm_source_has(file->source, "at::Tensor") || tm_source_has(file->source, "torch::Tensor");
      grew |= file->reaches_aten;
      tm_tokens_free(&tokens);
    }
  }
}

// It goes into the nearest folder that holds every file which uses ATen.
static bool open_header(TmPorter *porter, TmError *err) {
  TmArena *arena = porter->arena;
  const char *folder = tm_parent(arena, porter->parses->file->real_path);
  TM_EACH(file, porter->files)
    while (file->reaches_aten && !tm_path_below(folder, file->real_path))
      folder = tm_parent(arena, folder);
  porter->header_path = tm_join(arena, folder, TM_PORT_HEADER);
  const char *near = tm_path_below(tm_physical_path(arena, "."), porter->header_path),
             *path = near ? near : porter->header_path;
  TmSource *old = tm_exists(path) ? tm_source_read(path, err) : tm_source_new(path, tm_str(""));
  if (!old) return false;
  if (!old->status.st_nlink) old->status.st_mode = porter->files->source->status.st_mode;
  arrput(porter->port->files, tm_rewrite_begin(old));
  return true;
}

// Inner code comes first, since each construct is ported at its last token.
static void port_tokens(TmPlaceInPort at, const TmToken *first, const TmToken *end) {
  const TmToken *registry = NULL, *registry_end = NULL, *assignment = NULL, *assignment_end = NULL;
  for (const TmToken *token = first; token <= end; token++) {
    if (token == assignment_end) tm_port_assignment(at, assignment, token);
    if (token == registry_end) tm_port_old_registry(at, registry, token);
    if (token == end) break;
    const TmReference *reference =
        token->kind == TM_TOKEN_PUNCTUATION ? tm_reference_at(at, token) : NULL;
    if (tm_token_is(at.file->source, token, "RegisterOperators")) {
      registry = registry_end = token;
      while (registry_end < end && registry_end->symbol != ';')
        registry_end = tm_token_skip(registry_end);
    } else if (token->kind == TM_TOKEN_WORD) {
      tm_port_name(at, token);
    } else if (token->partner < 0 && token->symbol != '}') {
      (token->symbol == ')' ? tm_port_call : tm_port_subscript)(at, token);
    } else if (token->symbol == '=' && reference && reference->needs_temporary &&
               tm_is_torch_scope(reference->scope)) {
      if (token < assignment_end)
        tm_refuse(at, token, "an assignment to a temporary tensor copies its values in ATen only",
                  "give it a statement of its own");
      assignment = assignment_end = token;
      while (assignment_end < end && assignment_end->partner >= 0 &&
             !tm_token_among(assignment_end, ",;"))
        assignment_end =
            assignment_end[0].symbol == '<' && tm_call_parenthesis(at.unit, assignment_end - 1)
                ? tm_closing_angle(assignment_end)
                : tm_token_skip(assignment_end);
    }
  }
}

// An #if that splits a statement shows one arm at a time, so each of the others has its own pass.
static void port_region(TmPorter *porter, TmPortFile *file, TmSpan region, bool is_whole) {
  uint32_t *wanted = NULL;
  if (!is_whole) arrput(wanted, region.start);
  TmOutline *outline = tm_outline_new(file->source, TM_CPP, tm_source_body(file->source), wanted);
  const TmToken *code = outline->tokens.code;
  TmUnit all = {outline, TM_UNIT_STATEMENTS, .first = code + 1, .end = &arrlast(code)};
  TmPlaceInPort at = {porter, file, &all};
  port_tokens(at, tm_unit_token(&all, region.start), tm_unit_token(&all, region.end));
  if (is_whole) {
    TM_EACH(macro, outline->macros)
      port_tokens((TmPlaceInPort){porter, file, macro}, macro->body, macro->end);
    if (file->reaches_aten) tm_port_includes(at);
  }
  TM_EACH(arm, outline->tokens.dropped)
    if (arm->start > region.start && arm->end <= region.end) port_region(porter, file, *arm, false);
  if (is_whole) tm_keep_alignment(at);
  tm_outline_free(outline);
  arrfree(wanted);
}

static void accept_edits(TmRewrite *rewrite, const TmEdit *edits) {
  if (!arrlen(edits)) return;
  const TmSource *before = rewrite->original;
  char *text = NULL;
  tm_apply_edits(&text, before, (TmSpan){0, before->size}, edits);
  tm_rewrite_accept(rewrite, tm_source_new(before->path, tm_buffer_str(text)), edits);
  arrfree(text);
}

static void edit_files(TmPorter *porter) {
  TM_EACH(file, porter->files) {
    TM_EACH(reference, file->references)
      if (tm_is_torch_scope(reference->scope) && tm_str_starts(tm_str(reference->name), "operator"))
        tm_add_cpp_operator(porter, reference);
    // A header may use ATen and leave including it to others.
    if (file->reaches_aten || memchr(file->is_compiled, true, file->source->size))
      port_region(porter, file, (TmSpan){0, file->source->size}, true);
  }
  tm_mark_written_tensors(porter);
  TM_EACH(file, porter->files) accept_edits(file->rewrite, file->edits);
  TmRewrite *header = &arrlast(porter->port->files);
  uint32_t end = header->original->size;
  TmEdit *addition = NULL;
  arrput(addition, ((TmEdit){{end, end}, tm_header_addition(porter, header->original)}));
  if (*addition->text) accept_edits(header, addition);
  arrfree(addition);
}

// Past something that is known to be unported, the compiler's errors in that file are its echoes.
static void judge(TmPorter *porter) {
  TmPort *port = porter->port;
  TmLeftover *errors = tm_check_port(porter);
  TM_EACH(left, porter->unported)
    if (errors || left->is_warning) arrput(port->leftovers, *left);
  size_t known = arrlenu(port->leftovers);
  TM_EACH(error, errors) {
    bool is_echo = false;
    for (size_t i = 0; i < known; i++)
      is_echo |= port->leftovers[i].source == error->source && !port->leftovers[i].is_warning;
    if (!is_echo) arrput(port->leftovers, *error);
  }
  arrfree(errors);
}

static int compare_leftovers(const void *left, const void *right) {
  const TmLeftover *a = left, *b = right;
  int by_path = strcmp(a->source->path, b->source->path);
  if (by_path) return by_path;
  return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : strcmp(a->message, b->message);
}

// One for each line is enough.
static void sort_leftovers(TmPort *port) {
  TM_SORT(port->leftovers, compare_leftovers);
  size_t kept = 0;
  port->is_complete = true;
  TM_EACH(left, port->leftovers) {
    port->is_complete &= left->is_warning;
    const TmLeftover *last = kept ? &port->leftovers[kept - 1] : NULL;
    if (!last || last->source != left->source || last->is_warning != left->is_warning ||
        tm_source_line(left->source, left->offset).start > last->offset)
      port->leftovers[kept++] = *left;
  }
  if (kept) arrsetlen(port->leftovers, kept);
}

static void porter_free(TmPorter *porter) {
  TM_EACH(file, porter->files) {
    arrfree(file->references);
    arrfree(file->edits);
  }
  TM_EACH(parse, porter->parses) {
    arrfree(parse->flags);
    json_decref(parse->answer);
  }
  hmfree(porter->marks);
  arrfree(porter->files);
  arrfree(porter->parses);
  arrfree(porter->parts);
  arrfree(porter->registered);
  arrfree(porter->unported);
  arrfree(porter->wanted);
  arrfree(porter->schemas);
}

bool tm_port(const TmPortJob *job, TmPort *port, TmError *err) {
  *port = (TmPort){0};
  TmPorter porter = {job, port, &port->arena, .spellings = tm_load_spellings(&port->arena)};
  tm_load_parts(&porter);
  bool ok = open_files(&porter, err);
  if (ok) find_users_of_aten(&porter);
  ok = ok && tm_read_project(&porter, err);
  // Types cannot be trusted in code that has errors.
  if (ok && porter.parses && !port->leftovers && (ok = open_header(&porter, err))) {
    edit_files(&porter);
    judge(&porter);
  }
  sort_leftovers(port);
  porter_free(&porter);
  return ok;
}

void tm_port_free(TmPort *port) {
  TM_EACH(file, port->files) tm_rewrite_free(file);
  arrfree(port->files);
  arrfree(port->leftovers);
  tm_arena_free(&port->arena);
}
