// Finds what a name means in other files. Includes and imports are followed on disk; the whole
// project is searched only when they cannot tell, since that means reading all of it.
#include "analyzer/project/library.h"

#include "analyzer/meaning/names.h"
#include "base/files.h"

enum { MOST_FILES_SEARCHED = 24, MOST_VISIBLE = 16, FARTHEST_ROOT = 8, LONGEST_REEXPORT = 4 };

static const char *folder_above(TmArena *arena, const char *folder) {
  return tm_str_in(tm_str_last_part(tm_str(folder), "/"), ". ..") ? tm_join(arena, folder, "..")
                                                                  : tm_parent(arena, folder);
}

// Search paths are unknown, so try the file's folder and those above it, and `usual` within each.
static const char *find_nearby(TmOutline *from, const char *name, const char *usual) {
  TmArena *arena = &from->arena;
  const char *folder = tm_parent(arena, from->source->path), *nested = tm_join(arena, usual, name);
  for (int level = 0; level < FARTHEST_ROOT; level++, folder = folder_above(arena, folder)) {
    if (tm_exists(tm_join(arena, folder, name))) return tm_join(arena, folder, name);
    if (tm_exists(tm_join(arena, folder, nested))) return tm_join(arena, folder, nested);
    if (strcmp(folder, "/") == 0 || tm_exists(tm_join(arena, folder, ".git"))) break;
  }
  return NULL;
}

static TmStr without_extension(TmStr path) {
  return (TmStr){path.at, tm_str_last_part(path, ".").at - path.at};
}

// Frameworks' own headers are many and large, and the rules know what is in them.
static bool is_worth_opening(const TmOutline *from, TmStr name) {
  if (tm_str_equal(without_extension(tm_str_last_part(name, "/")),
                   without_extension(tm_str_last_part(tm_str(from->source->path), "/"))))
    return true;
  TmStr first, rest = name;
  tm_str_split(&rest, '/', &first);
  return tm_str_has(name, ".") &&
         !tm_str_in(first, "ATen c10 torch TH THC THCUNN thrust cub sys pybind11 gtest") &&
         !(name.at[-1] == '<' && (!rest.len || tm_str_starts(name, "cuda"))) &&
         !tm_str_starts(name, "caffe2/core/") && !tm_str_starts(name, "caffe2/utils/");
}

// The headers that a file includes itself, up to a NULL. The answer says whether any was not found.
static const TmAnswer *included_by(TmLibrary *library, TmOutline *from) {
  TmAnswer *answer = tm_memo(from->memo, __func__, NULL, (TmStr){0});
  if (answer->found) return answer;
  TmOutline **headers = tm_arena_alloc(&from->arena, (MOST_VISIBLE + 1) * sizeof *headers),
            **last = headers;
  TM_EACH(include, from->tokens.includes) {
    TmStr name = tm_source_text(from->source, (TmSpan){include->start + 1, include->end - 1});
    if (last == headers + MOST_VISIBLE || !is_worth_opening(from, name)) continue;
    const char *path = find_nearby(from, tm_copy(&from->arena, name), "include");
    if (path && (*last = tm_library_open(library, path))) last++;
    answer->yes |= !path;
  }
  answer->found = headers;
  return answer;
}

TmOutline **tm_library_visible(TmLibrary *library, TmOutline *from) {
  TmOutline **visible = NULL;
  arrput(visible, from);
  for (ptrdiff_t i = 0, direct = 1; i < direct; i++) {
    for (TmOutline *const *header = included_by(library, visible[i])->found;
         *header && arrlen(visible) < MOST_VISIBLE; header++) {
      bool is_new = true;
      TM_EACH(known, visible) is_new &= *known != *header;
      if (is_new) arrput(visible, *header);
    }
    if (i == 0) direct = arrlen(visible);
  }
  return visible;
}

const char **tm_library_companions(TmLibrary *library, TmArena *arena, const TmSource *source) {
  const char **paths = NULL;
  for (TmStr rest = tm_str("cpp cc cu cxx mm h"), extension;
       tm_str_split(&rest, ' ', &extension);) {
    const char *path = tm_format(arena, "%.*s%.*s", TM_FMT(without_extension(tm_str(source->path))),
                                 TM_FMT(extension));
    if (strcmp(path, source->path) != 0 && tm_library_read(library, path)) arrput(paths, path);
  }
  return paths;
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
    if (tm_str_ends(before, "define") || precedes_body(at + name.len)) return true;
  }
  return false;
}

static TmUnit **defined_in(TmLibrary *library, const char **paths, TmStr name) {
  TmUnit **units = NULL;
  for (ptrdiff_t i = 0; !units && i < arrlen(paths) && i < MOST_FILES_SEARCHED; i++) {
    const TmSource *source = tm_library_read(library, paths[i]);
    if (source && may_define(source, name))
      units = tm_units_named(tm_library_open(library, paths[i]), name);
  }
  arrfree(paths);
  return units;
}

static TmUnit **cpp_definitions(TmLibrary *library, TmOutline *from, TmStr name) {
  TmOutline **visible = tm_library_visible(library, from);
  TmUnit **units = NULL;
  TM_EACH(outline, visible)
    if (!units) units = tm_units_named(*outline, name);
  bool is_elsewhere = included_by(library, from)->yes;
  TM_EACH(outline, visible) {
    if (units || !*tm_declarations_with(*outline, name)) continue;
    units =
        defined_in(library, tm_library_companions(library, &from->arena, (*outline)->source), name);
    is_elsewhere = true;
  }
  arrfree(visible);
  return units || !is_elsewhere
             ? units
             : defined_in(library, tm_library_files_with(library, from, name), name);
}

static TmOutline *open_module(TmLibrary *library, TmOutline *from, TmStr module) {
  TmAnswer *answer = tm_memo(from->memo, __func__, NULL, module);
  if (answer->is_known) return (TmOutline *)answer->found;
  TmArena *arena = &from->arena;
  char *name = tm_copy(arena, module);
  const char *folder = NULL, *path = NULL;
  for (; *name == '.'; name++)
    folder = folder ? folder_above(arena, folder) : tm_parent(arena, from->source->path);
  for (char *dot = name; (dot = strchr(dot, '.'));) *dot = '/';
  const char *files[] = {tm_format(arena, "%s.py", name),
                         *name ? tm_join(arena, name, "__init__.py") : "__init__.py"};
  for (size_t i = 0; i < TM_COUNT(files) && !(path && tm_exists(path)); i++)
    path = folder ? tm_join(arena, folder, files[i]) : find_nearby(from, files[i], "src");
  *answer = (TmAnswer){.is_known = true, .found = path ? tm_library_open(library, path) : NULL};
  return (TmOutline *)answer->found;
}

// A package often imports a name only to pass it on.
static TmUnit **python_definitions(TmLibrary *library, TmOutline *from, TmStr name, TmStr module,
                                   int steps) {
  TmOutline *home = module.len ? open_module(library, from, module) : from;
  TmUnit **units = home ? tm_units_named(home, name) : NULL;
  if (units || !home || !steps) return units;
  const TmAlias *alias = tm_alias_at(home, name, home->region.start);
  if (alias)
    return python_definitions(library, home, tm_str_last_part(tm_str(alias->target), "."),
                              tm_python_module_of(tm_str(alias->target)), steps - 1);
  TM_EACH(star, home->aliases)
    if (!units && tm_str_is(star->name, "*"))
      units = python_definitions(library, home, name, tm_str(star->target), steps / 2);
  return units;
}

TmUnit **tm_library_definitions(TmLibrary *library, TmOutline *from, TmStr name, TmStr module) {
  if (from->language == TM_PYTHON)
    return python_definitions(library, from, name, module, LONGEST_REEXPORT);
  if (!name.len || tm_units_named(from, name)) return tm_units_named(from, name);
  TmAnswer *answer = tm_memo(from->memo, __func__, NULL, name);
  if (!answer->is_known)
    *answer = (TmAnswer){.is_known = true, .found = cpp_definitions(library, from, name)};
  return (TmUnit **)answer->found;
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
