// Follows Python's imports on disk, so that one file can be checked without reading the rest.
#include "analyzer/codebase/codebase.h"

#include "base/files.h"
#include "base/watch.h"

enum { FARTHEST_ROOT = 10, LONGEST_REEXPORT = 8 };

typedef struct {
  const TmView *view;
  TmArena scratch;
  int steps; // left: imports can go round in a circle
  uint64_t asked;
} Search;

static TmMeaning global(Search *search, const TmModule *module, TmStr name, uint32_t offset);

static bool is_found(const TmMeaning *meaning) {
  return meaning->count || meaning->module || meaning->package;
}

static const char *joined(Search *search, TmStr first, const char *middle, TmStr last) {
  char *text = tm_arena_alloc(&search->scratch, first.len + strlen(middle) + last.len + 1);
  char *end = stpcpy(first.len ? mempcpy(text, first.at, first.len) : text, middle);
  if (last.len) memcpy(end, last.at, last.len);
  return text;
}

// The lasting path of the module or folder `name` in `folder`, or NULL.
static const char *find_package(Search *search, TmStr folder, TmStr name) {
  const char *path = joined(search, folder, "/", name),
             *known = tm_recall(search->view, __func__, tm_str(path));
  if (!known) {
    bool exists =
        S_ISDIR(tm_kind_at(path)) || tm_exists(joined(search, tm_str(path), ".py", (TmStr){0}));
    known = tm_keep(search->view, __func__, tm_str(path),
                    exists ? tm_copy(search->view->lasting, tm_str(path)) : "");
  }
  return *known ? known : NULL;
}

static TmStr folder_of(TmStr path) {
  const char *slash = path.len ? memrchr(path.at, '/', path.len) : NULL;
  return (TmStr){path.at, slash ? slash - path.at : 0};
}

static const TmModule *package_module(Search *search, const char *package) {
  const TmModule *module =
      tm_module_at(search->view, joined(search, tm_str(package), ".py", (TmStr){0}));
  return module ? module
                : tm_module_at(search->view,
                               joined(search, tm_str(package), "/__init__.py", (TmStr){0}));
}

// Search paths are unknown, so try the folders above the file, and `src` and `python` in each. A
// folder that is itself a package is no root, or its `triton` would hide the real one.
static const char *seek_top_package(Search *search, TmStr folder, TmStr name) {
  for (int level = 0; level < FARTHEST_ROOT && folder.len; level++, folder = folder_of(folder)) {
    if (level && find_package(search, folder, tm_str("__init__"))) continue;
    const char *package = find_package(search, folder, name);
    for (TmStr rest = tm_str("src python"), usual; !package && tm_str_split(&rest, ' ', &usual);) {
      const char *root = find_package(search, folder, usual);
      if (root) package = find_package(search, tm_str(root), name);
    }
    if (package || find_package(search, folder, tm_str(".git"))) return package;
  }
  return NULL;
}

static const char *find_top_package(Search *search, const TmModule *from, TmStr name) {
  TmStr folder = folder_of(tm_str(from->path)), key = tm_str(joined(search, folder, "/", name));
  const char *known = tm_recall(search->view, __func__, key);
  if (!known) {
    const char *package = seek_top_package(search, folder, name);
    known = tm_keep(search->view, __func__, key, package ? package : "");
  }
  return *known ? known : NULL;
}

static TmMeaning method(Search *search, const TmModule *module, TmStr class_name, TmStr name) {
  TmMeaning meaning = {0};
  search->asked |= tm_consult(module);
  TM_EACH_NAMED(each, tm_functions_named(module, name))
    if (tm_str_equal(each->function->owner, class_name)) tm_add_function(&meaning, each->function);
  TmNamedRange methods = tm_methods_of(module, class_name);
  if (meaning.count || methods.first == methods.end) return meaning;
  for (TmStr rest = methods.first->function->bases, base;
       !meaning.count && search->steps-- > 0 && tm_str_split(&rest, ',', &base);) {
    base = tm_str_from(base, strspn(base.at, " \t\r\n"));
    size_t len = 0;
    while (len < base.len && tm_is_word_byte(base.at[len])) len++;
    TmMeaning parent = global(search, module, (TmStr){base.at, len}, 0);
    if (parent.module) meaning = method(search, parent.module, parent.class_name, name);
  }
  return meaning;
}

// On the way to a module, `a.b.c` takes `b` for a file before it takes it for a name.
static TmMeaning member(Search *search, TmMeaning object, TmStr name, bool prefers_file) {
  if (object.module)
    return tm_str_is(name, "apply") ? object
                                    : method(search, object.module, object.class_name, name);
  if (!object.package) return (TmMeaning){0};
  TmMeaning file = {.package = find_package(search, tm_str(object.package), name)};
  const TmModule *module =
      file.package && prefers_file ? NULL : package_module(search, object.package);
  TmMeaning named = module && search->steps-- > 0 ? global(search, module, name, 0) : file;
  return is_found(&named) || !file.package ? named : file;
}

static TmMeaning imported(Search *search, const TmModule *module, const char *target,
                          bool is_assigned) {
  size_t dots = strspn(target, ".");
  TmStr rest = tm_str(target + dots), part = {0}, folder = tm_str(module->path);
  TmMeaning meaning = {0};
  for (size_t i = 0; i < dots; i++) folder = folder_of(folder);
  if (dots) {
    meaning.package = find_package(search, folder_of(folder), tm_str_last_part(folder, "/"));
  } else if (tm_str_split(&rest, '.', &part) && is_assigned) {
    meaning = search->steps-- > 0 ? global(search, module, part, 0) : meaning;
    if (meaning.foreign && rest.len)
      return (TmMeaning){.foreign =
                             tm_format(search->view->lasting, "%s.%s", meaning.foreign, rest.at)};
  } else if (!tm_str_in(part, "torch triton")) {
    meaning.package = find_top_package(search, module, part);
  }
  while (is_found(&meaning) && tm_str_split(&rest, '.', &part))
    meaning = member(search, meaning, part, rest.len && !is_assigned);
  if (!is_found(&meaning) && !meaning.foreign) meaning.foreign = target;
  return meaning;
}

static TmMeaning global(Search *search, const TmModule *module, TmStr name, uint32_t offset) {
  TmMeaning meaning = {0};
  search->asked |= tm_consult(module);
  TM_EACH_NAMED(each, tm_functions_named(module, name))
    if (!each->function->owner.len) tm_add_function(&meaning, each->function);
  TmNamedRange methods = tm_methods_of(module, name);
  if (meaning.count) return meaning;
  if (methods.first != methods.end)
    return (TmMeaning){.module = module, .class_name = methods.first->function->owner};

  // Of a fallback's several imports, the one that the project defines tells most.
  const TmImport *import = tm_first_import(module, name), *end = module->imports;
  if (import) end += arrlen(module->imports);
  for (; import && import < end && tm_str_equal(import->name, name) && !is_found(&meaning);
       import++) {
    if (import->scope.start > tm_source_begin(module->source) &&
        !tm_span_has(import->scope, offset))
      continue;
    TmMeaning other = imported(search, module, import->target, import->is_assigned);
    if (is_found(&other) || !meaning.foreign) meaning = other;
  }
  if (is_found(&meaning) || meaning.foreign) return meaning;
  import = tm_first_import(module, tm_str("*"));
  if (import) end = module->imports + arrlen(module->imports);
  for (; import && import < end && tm_str_is(import->name, "*") && !is_found(&meaning); import++) {
    int steps = search->steps;
    search->steps /= 2;
    meaning = member(search, imported(search, module, import->target, false), name, false);
    search->steps = steps;
  }
  return meaning;
}

static TmMeaning conclude(Search *search, TmMeaning meaning) {
  tm_arena_free(&search->scratch);
  meaning.asked = search->asked;
  return meaning;
}

TmMeaning tm_python_meaning(const TmView *view, const TmModule *module, TmStr name,
                            uint32_t offset) {
  Search search = {.view = view, .steps = LONGEST_REEXPORT};
  return conclude(&search, global(&search, module, name, offset));
}

TmMeaning tm_python_global(const TmView *view, const TmModule *module, TmStr name,
                           uint32_t offset) {
  const TmImport *first = tm_first_import(module, name);
  bool is_lasting = first && !tm_view_is_edited(view);
  for (const TmImport *import = first;
       is_lasting && import < module->imports + arrlen(module->imports) &&
       tm_str_equal(import->name, name);
       import++)
    is_lasting = import->scope.start <= tm_source_begin(module->source);
  const TmMeaning *known = is_lasting ? tm_recall(view, first, (TmStr){0}) : NULL;
  if (known) return *known;
  TmMeaning meaning = tm_python_meaning(view, module, name, offset);
  if (is_lasting)
    tm_keep(view, first, (TmStr){0}, tm_arena_copy(view->lasting, &meaning, sizeof meaning));
  return meaning;
}

TmMeaning tm_member_meaning(const TmView *view, const TmMeaning *object, TmStr name) {
  Search search = {.view = view, .steps = LONGEST_REEXPORT};
  return conclude(&search, member(&search, *object, name, false));
}
