#include "verifier/program/neighbours.h"

#include "base/files.h"
#include "verifier/program/anchors.h"

#include <fts.h>

enum { MOST_SOURCES_READ = 400 };

typedef struct {
  const char *path;
  size_t distance;
} Neighbour;

// Outside a project, a file's neighbours may be anyone's.
static const char *root_of(TmArena *arena, const TmFile *file) {
  static const char *const marks[] = {"setup.py", "pyproject.toml", ".git"};
  const char *nearest = NULL;
  for (size_t i = 0; i < TM_COUNT(marks); i++) {
    const char *root = tm_find_upwards(arena, tm_parent(arena, file->real_path), marks[i]);
    if (root && (!nearest || strlen(root) > strlen(nearest))) nearest = root;
  }
  return nearest;
}

static void list_project(TmProgram *program, const char *root) {
  if (program->root && strcmp(program->root, root) == 0) return;
  program->root = root;
  TM_CLEAR(program->neighbours);
  FTS *walk = fts_open((char *const[]){(char *)root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  for (FTSENT *file; walk && (file = fts_read(walk));) {
    TmStr name = tm_str(file->fts_name);
    if (file->fts_level && (*name.at == '.' || tm_str_in(name, "site-packages node_modules")))
      fts_set(walk, file, FTS_SKIP);
    else if (file->fts_info == FTS_F &&
             tm_str_in(tm_str_last_part(name, "."), "h hh hpp cuh inc inl c cc cpp cxx cu"))
      arrput(program->neighbours, tm_copy(&program->arena, tm_str(file->fts_path)));
  }
  if (walk) fts_close(walk);
}

static int compare_neighbours(const void *left, const void *right) {
  const Neighbour *a = left, *b = right;
  if (a->distance != b->distance) return a->distance < b->distance ? -1 : 1;
  return strcmp(a->path, b->path);
}

// An stb_ds array of the project's files whose paths end in one of the ways, the nearest first.
static Neighbour *neighbours_of(TmProgram *program, const TmFile *file, const char *const *ends) {
  const char *root = root_of(&program->arena, file), *own = file->real_path;
  if (!root) return NULL;
  list_project(program, root);
  const char *name = tm_file_name(file).at;
  Neighbour *found = NULL;
  TM_EACH(path, program->neighbours)
    for (const char *const *end = ends; *end; end++) {
      if (!tm_str_ends(tm_str(*path), *end)) continue;
      size_t shared = tm_shared_length(tm_str(own), tm_str(*path));
      bool is_namesake = strncmp(strrchr(*path, '/') + 1, name, strcspn(name, ".")) == 0;
      arrput(found, ((Neighbour){*path, 2 * (strlen(own) - shared) + !is_namesake}));
    }
  TM_SORT(found, compare_neighbours);
  return found;
}

const char *tm_find_neighbour(TmProgram *program, const TmFile *near, const char *name) {
  Neighbour *found =
      neighbours_of(program, near, (const char *[]){tm_format(&program->arena, "/%s", name), NULL});
  const char *path = found ? found->path : NULL;
  arrfree(found);
  return path;
}

// Appends the names of the functions whose heads or prototypes the text has.
static void list_functions(TmStr **names, const TmSource *source, const TmToken *tokens,
                           TmTokenRole role) {
  TmProbePoint *anchors = tm_find_anchors(source, tokens, false);
  TM_EACH(token, tokens)
    if (anchors[token - tokens].name == token && anchors[token - tokens].role == role)
      arrput(*names, tm_token_text(source, token));
  free(anchors);
}

static int count_name(const TmStr *names, TmStr name) {
  int count = 0;
  TM_EACH(listed, names) count += tm_str_equal(*listed, name);
  return count;
}

// Each use is a mention beyond the prototypes.
static TmStr *list_undefined(const TmProgram *program, const TmBuildUnit *unit) {
  TmStr *declared = NULL, *own = NULL, *defined = NULL, *undefined = NULL;
  const TmFile *main = unit->files[0];
  list_functions(&own, main->source, main->tokens.code, TM_IN_PROTOTYPE);
  TM_EACH(file, unit->files)
    list_functions(&declared, (*file)->source, (*file)->tokens.code, TM_IN_PROTOTYPE);
  TM_EACH(file, program->files)
    list_functions(&defined, (*file)->source, (*file)->tokens.code, TM_IN_HEAD);
  TM_EACH(name, declared) {
    if (count_name(defined, *name) || tm_str_is_capitals(*name)) continue;
    int uses = -count_name(own, *name);
    TM_EACH(token, main->tokens.code)
      uses += tm_str_equal(tm_token_text(main->source, token), *name) && token[-1].symbol != '.' &&
              tm_token_among(token + 1, "(<");
    if (uses > 0) arrput(undefined, *name);
  }
  arrfree(declared);
  arrfree(own);
  arrfree(defined);
  return undefined;
}

static bool defines_any(const char *path, const TmStr *names) {
  TmError unread;
  TmSource *source = tm_source_read(path, &unread);
  bool is_named = false, is_defined = false;
  TM_EACH(name, names) is_named |= source && tm_str_has_word(tm_source_all(source), *name);
  if (is_named) {
    TmTokens tokens = tm_lex_cpp(source, tm_source_body(source), NULL);
    TmStr *defined = NULL;
    list_functions(&defined, source, tokens.code, TM_IN_HEAD);
    TM_EACH(name, names) is_defined |= count_name(defined, *name) > 0;
    arrfree(defined);
    tm_tokens_free(&tokens);
  }
  tm_source_free(source);
  return is_defined;
}

const char *tm_find_definition(TmProgram *program, const TmBuildUnit *unit) {
  TmStr *names = list_undefined(program, unit);
  Neighbour *sources = names ? neighbours_of(program, unit->files[0],
                                             (const char *[]){".cpp", ".cc", ".cxx", ".cu", NULL})
                             : NULL;
  const char *path = NULL;
  for (ptrdiff_t i = 0; !path && i < arrlen(sources) && i < MOST_SOURCES_READ; i++)
    if (defines_any(sources[i].path, names)) path = sources[i].path;
  arrfree(sources);
  arrfree(names);
  return path;
}
