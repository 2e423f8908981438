// Finds the headers and declarations that a C++ file can see, by following its includes on disk.
#include "analyzer/project/library.h"

#include "base/files.h"

enum { MOST_VISIBLE = 16, FARTHEST_ROOT = 8 };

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

// The headers that a file includes itself, up to a NULL.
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
