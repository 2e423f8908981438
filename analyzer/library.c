#include "analyzer/library.h"

#include "base/files.h"

#include <uthash.h>

enum {
  LARGEST_LIBRARY = 20 << 20,
  MOST_FILES_SEARCHED = 24,
  MOST_VISIBLE = 16,
  FARTHEST_INCLUDE_ROOT = 6
};

typedef struct {
  TmSource *source; // NULL if it cannot be read
  TmOutline *outline;
  UT_hash_handle hh;
} File;

struct TmLibrary {
  TmMemo homes; // the file in which each name was found; it outlives `files`
  TmProject *project;
  File *files;
  TmArena arena;
};

TmLibrary *tm_library_new(TmProject *project) {
  TmLibrary *library = tm_alloc(sizeof *library);
  library->project = project;
  return library;
}

static void empty(TmLibrary *library) {
  for (File *file = library->files; file; file = file->hh.next) {
    tm_outline_free(file->outline);
    tm_source_free(file->source);
  }
  HASH_CLEAR(hh, library->files);
  tm_arena_free(&library->arena);
}

void tm_library_free(TmLibrary *library) {
  if (!library) return;
  empty(library);
  tm_memo_free(&library->homes);
  free(library);
}

void tm_library_trim(TmLibrary *library) {
  size_t bytes = library->arena.total;
  for (File *file = library->files; file; file = file->hh.next)
    bytes += file->outline  ? tm_outline_bytes(file->outline)
             : file->source ? file->source->size
                            : sizeof(TmSource) * 16;
  if (bytes > LARGEST_LIBRARY) empty(library);
}

static File *read_file(TmLibrary *library, const char *path) {
  File *file;
  HASH_FIND_STR(library->files, path, file);
  if (file) return file;
  TmError ignored; // a run reports the files that it was asked about
  file = TM_NEW(&library->arena, File);
  file->source = tm_language_of(path) ? tm_source_read(path, &ignored) : NULL;
  const char *key = tm_copy(&library->arena, tm_str(path));
  HASH_ADD_KEYPTR(hh, library->files, key, strlen(key), file);
  return file;
}

TmOutline *tm_library_open(TmLibrary *library, const char *path) {
  File *file = read_file(library, path);
  if (file->source && !file->outline) file->outline = tm_outline_of_file(file->source);
  return file->outline;
}

const char **tm_library_files_with(TmLibrary *library, const TmOutline *from, TmStr name) {
  return from->language == from->source->language
             ? tm_project_files_with(library->project, from->source, name, (TmStr){0})
             : NULL;
}

const char **tm_library_files_with_both(TmLibrary *library, const TmOutline *from, TmStr first,
                                        TmStr second) {
  const char **candidates =
                 second.len ? tm_project_files_with(library->project, from->source, first, second)
                            : NULL,
             **paths = NULL;
  TM_EACH(path, candidates) {
    const TmSource *source = read_file(library, *path)->source;
    if (source && tm_str_has_word(tm_source_all(source), second) &&
        tm_str_has_word(tm_source_all(source), first))
      arrput(paths, *path);
  }
  arrfree(candidates);
  return paths;
}

// Include paths are unknown, so try the includer's folder and those above it.
static TmOutline *open_included(TmLibrary *library, const TmOutline *from, TmStr name) {
  TmArena arena = {0};
  const char *header = tm_copy(&arena, name), *folder = tm_parent(&arena, from->source->path);
  TmOutline *found = NULL;
  for (int level = 0; !found && level < FARTHEST_INCLUDE_ROOT;
       level++, folder = tm_join(&arena, folder, "..")) {
    const char *path = tm_join(&arena, folder, header);
    if (tm_exists(path) && (path = tm_real_path(&arena, path)))
      found = tm_library_open(library, path);
  }
  tm_arena_free(&arena);
  return found;
}

static TmStr stem(TmStr path) {
  TmStr name = tm_str_last_part(path, "/");
  tm_str_split(&name, '.', &path);
  return path;
}

// Frameworks' own headers are many and large, and the rules know what is in them.
static bool is_worth_opening(const TmOutline *from, TmStr name) {
  if (tm_str_equal(stem(name), stem(tm_str(from->source->path)))) return true;
  return tm_str_has(name, ".") && !tm_str_starts(name, "ATen/") && !tm_str_starts(name, "c10/") &&
         !tm_str_starts(name, "torch/") && !tm_str_starts(name, "caffe2/core/") &&
         !tm_str_starts(name, "caffe2/utils/");
}

TmOutline **tm_library_visible(TmLibrary *library, TmOutline *from) {
  TmOutline **visible = NULL;
  arrput(visible, from);
  for (ptrdiff_t i = 0, direct = 1; i < direct; i++) {
    const TmOutline *includer = visible[i];
    TM_EACH(include, includer->tokens.includes) {
      TmStr name = tm_source_text(includer->source, (TmSpan){include->start + 1, include->end - 1});
      if (arrlen(visible) == MOST_VISIBLE || !is_worth_opening(includer, name)) continue;
      TmOutline *header = open_included(library, includer, name);
      TM_EACH(known, visible)
        if (*known == header) header = NULL;
      if (header) arrput(visible, header);
    }
    if (i == 0) direct = arrlen(visible);
  }
  return visible;
}

// Whether the text after a C++ name reads `(...)` and then something other than a call's sequel.
static bool precedes_body(const char *at) {
  at += strspn(at, " \t");
  if (*at != '(') return false;
  for (int depth = 0; *at; at++)
    if (!(depth += (*at == '(') - (*at == ')'))) break;
  return *at && !strchr(";,).", at[1 + strspn(at + 1, " \t\r\n")]);
}

// Most files that hold a name only use it, and this is cheaper than their outlines.
static bool may_define(const TmSource *source, TmStr name) {
  const char *end = source->text + source->size;
  for (const char *at = source->text; (at = memmem(at, end - at, name.at, name.len)); at++) {
    TmStr before = {source->text, at - source->text};
    if (tm_is_word_byte(at[name.len]) || (before.len && tm_is_word_byte(at[-1]))) continue;
    while (before.len && (before.at[before.len - 1] == ' ' || before.at[before.len - 1] == '\t'))
      before.len--;
    if (source->language == TM_PYTHON
            ? tm_str_ends(before, "def")
            : tm_str_ends(before, "define") || precedes_body(at + name.len))
      return true;
  }
  return false;
}

// 2 if the path is the file of the module with this last name, 1 if it lies in such a package, else
// 0.
static int module_match(const char *path, TmStr last) {
  const char *at = path;
  for (size_t len = last.len; len && (at = memmem(at, strlen(at), last.at, len)); at++)
    if ((at == path || at[-1] == '/') && (at[len] == '/' || at[len] == '.'))
      return at[len] == '.' || strcmp(at + len, "/__init__.py") == 0 ? 2 : 1;
  return !last.len;
}

static const char *defining_file(TmLibrary *library, const TmOutline *from, TmStr name,
                                 TmStr module) {
  const char **paths = tm_library_files_with(library, from, name), *found = NULL;
  TmStr last = tm_str_last_part(module, ".");
  int searched = 0;
  for (int wanted = module.len ? 2 : 1; wanted > 0; wanted--)
    TM_EACH(path, paths) {
      if (found || module_match(*path, last) != wanted || searched++ >= MOST_FILES_SEARCHED)
        continue;
      const TmSource *source = read_file(library, *path)->source;
      if (source && may_define(source, name) &&
          tm_units_named(tm_library_open(library, *path), name))
        found = *path;
    }
  arrfree(paths);
  return found;
}

TmUnit **tm_library_definitions(TmLibrary *library, TmOutline *from, TmStr name, TmStr module) {
  TmUnit **units = module.len ? NULL : tm_units_named(from, name);
  if (units || !name.len || (from->language == TM_PYTHON && !module.len)) return units;
  char *key = NULL;
  tm_appendf(&key, "%.*s %.*s %s", TM_FMT(name), TM_FMT(module), from->source->path);
  TmAnswer *home = tm_memo(&library->homes, __func__, NULL, tm_buffer_str(key));
  arrfree(key);
  if (!home->is_known)
    *home = (TmAnswer){.is_known = true, .found = defining_file(library, from, name, module)};
  TmOutline *outline = home->found ? tm_library_open(library, home->found) : NULL;
  return outline ? tm_units_named(outline, name) : NULL;
}

static const TmNode *declaration_in(TmUnit *unit, TmStr name) {

  const TmNode *root = tm_model(unit)->root;
  if (!root) return NULL;
  TM_EACH_NODE(node, root)
    if (node->kind == TM_DECLARE && tm_str_equal(node->name, name)) return node;
  return NULL;
}

// The members of the class at hand come first, then anything else of that name.
static TmDeclaration declaration_among(TmOutline *outline, TmStr owner, TmStr name) {
  TmDeclaration found = {0};
  TmUnit **macros = tm_units_named(outline, name);
  TM_EACH(macro, macros)
    if ((*macro)->kind == TM_UNIT_MACRO && !(*macro)->parameters && tm_model(*macro)->root)
      return (TmDeclaration){*macro, tm_last((*macro)->model->root)};
  for (TmUnit *const *each = tm_declarations_with(outline, name); *each; each++) {
    TmUnit *unit = *each;
    bool is_member = tm_str_equal(unit->owner, owner);
    const TmNode *node = is_member || !found.node ? declaration_in(unit, name) : NULL;
    if (node) found = (TmDeclaration){unit, node};
    if (node && is_member) break;
  }
  return found;
}

TmDeclaration tm_library_declaration(TmLibrary *library, const TmUnit *from, TmStr name) {
  TmDeclaration found = declaration_among(from->outline, from->owner, name);
  TmOutline **visible = found.node ? NULL : tm_library_visible(library, from->outline);
  for (ptrdiff_t i = 1; i < arrlen(visible) && !found.node; i++)
    found = declaration_among(visible[i], from->owner, name);
  arrfree(visible);
  return found;
}
