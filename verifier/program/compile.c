// Compiles a unit from a copy of its files, into a library that is cached by their contents.
#include "base/files.h"
#include "base/process.h"
#include "verifier/program/omissions.h"

#include <unistd.h>

enum { MOST_ROUNDS = 10 };

static void add_nvcc_command(const char ***command, TmArena *arena, const TmToolchain *tools,
                             bool traced) {
  TM_ADD_FLAGS(command, tools->nvcc, tools->standard, "-w", "-Xcompiler",
               traced ? "-fPIC,-fsanitize-coverage=trace-pc" : "-fPIC", "--expt-relaxed-constexpr",
               "--extended-lambda", "--fmad=false", "-Xlinker", "-Bsymbolic-functions");
  TM_EACH(flag, tools->header_flags) arrput(*command, *flag);
  TM_EACH(flag, tools->user_flags) arrput(*command, *flag);
  TM_ADD_FLAGS(command, "-include", tm_join(arena, tools->harness, "harness.h"), "-x", "cu");
}

static bool is_c(const TmBuildUnit *unit) {
  return tm_str_ends(tm_str(unit->files[0]->real_path), ".c");
}

static bool mentions_cuda(const TmBuildUnit *unit) {
  TM_EACH(file, unit->files)
    TM_EACH(span, (*file)->tokens.includes)
      if (tm_str_hints(tm_source_text((*file)->source, *span), "cuda thc _gpu")) return true;
  return false;
}

// Each stands for all the headers of its library, which PyTorch's own often bring in.
static const struct {
  const char *header, *words;
} libraries[] = {{"cub/cub.cuh", "cub:: cub/"},
                 {"thrust.h", "thrust::"},
                 {"cublas.h", "cublas"},
                 {"curand.h", "curand"}};

static bool mentions(const TmBuildUnit *unit, const char *words) {
  TM_EACH(file, unit->files)
    if (tm_str_hints(tm_source_all((*file)->source), words)) return true;
  return false;
}

// The runtime's one header has all that it offers, so a header that it lacks can be empty: the
// compiler then names what is really missing, if anything is.
static const char *empty_headers(const TmToolchain *tools, TmArena *arena, const char **headers) {
  const char *names = "";
  TM_EACH(name, headers) names = tm_format(arena, "%s %s", names, *name);
  const char *folder = tm_join(arena, tools->cache, tm_cache_name(arena, tm_str(names)));
  TM_EACH(name, headers) {
    const char *path = tm_join(arena, folder, *name);
    if (tm_make_folders(tm_parent(arena, path))) tm_keep_file(path, "");
  }
  return folder;
}

void tm_add_stand_in_flags(const char ***flags, const TmProgram *program, TmBuildUnit *unit) {
  const TmToolchain *tools = program->tools;
  TmArena *arena = &unit->arena;
  if (!program->on_gpu && !tools->libtorch && (unit->cuda || mentions_cuda(unit))) {
    const char *folder = tm_join(arena, tools->harness, "emulation");
    TM_ADD_FLAGS(flags, tm_format(arena, "-I%s", folder),
                 tm_format(arena, "-include%s/cuda_runtime.h", folder));
    for (size_t i = 0; i < TM_COUNT(libraries); i++)
      if (mentions(unit, libraries[i].words))
        arrput(*flags, tm_format(arena, "-include%s/%s", folder, libraries[i].header));
    if (unit->cuda) arrput(*flags, tm_format(arena, "-include%s/nvcc.h", folder));
  }
  if (unit->absent)
    arrput(*flags, tm_format(arena, "-I%s", empty_headers(tools, arena, unit->absent)));
  if (unit->foreign && !program->on_gpu)
    arrput(*flags, tm_format(arena, "-idirafter%s", empty_headers(tools, arena, unit->foreign)));
}

// Everything but the paths of the copy.
static const char **compile_command(const TmProgram *program, TmBuildUnit *unit, bool traced) {
  const TmToolchain *tools = program->tools;
  TmArena *arena = &unit->arena;
  const char **command = NULL;
  if (unit->cuda && program->on_gpu) {
    add_nvcc_command(&command, arena, tools, traced);
  } else if (is_c(unit)) {
    TM_ADD_FLAGS(&command, tools->compiler, "-fPIC", "-xc");
    TM_EACH(flag, tools->header_flags) arrput(command, *flag);
  } else {
    tm_add_compile_command(&command, arena, tools, unit->flavour);

    if (traced) arrput(command, "-fsanitize-coverage=trace-pc,trace-cmp");
    // The runner has the C++ library already, and searching it would double the link's time.
    TM_ADD_FLAGS(&command, "-nodefaultlibs", "-Wl,-Bsymbolic-functions", "-xc++");
    // A port moves all that lies beside an array, so an index beyond one must stop both versions.
    if (traced && program->is_port && !unit->cuda)
      TM_ADD_FLAGS(&command, "-fsanitize=bounds", "-fsanitize-undefined-trap-on-error",
                   "-Wl,--wrap=_Znam,--wrap=_ZdaPv,--wrap=_ZdaPvm");
    if (mentions(unit, "immintrin.h")) arrput(command, "-march=native");
    if (unit->cuda) arrput(command, "-fpermissive"); // as nvcc is
    arrput(command, "-ftabstop=1");                  // so that an error's column counts bytes
  }
  if (!unit->cuda && program->on_gpu && tools->cuda && mentions_cuda(unit))
    TM_ADD_FLAGS(
        &command, tm_format(arena, "-idirafter%s/include", tools->cuda),
        tm_format(arena, "-L%s/lib64", tools->cuda), tm_format(arena, "-L%s/lib", tools->cuda),
        tm_format(arena, "-Wl,-rpath,%s/lib64:%s/lib,--no-as-needed", tools->cuda, tools->cuda),
        "-lcudart");
  if (!is_c(unit)) tm_add_stand_in_flags(&command, program, unit);
  TM_EACH(flag, unit->defines) arrput(command, *flag);
  arrput(command, "-shared");
  return command;
}

// The name between the quotes that end just before `at`, or that start at it.
static TmStr quoted_before(TmStr line, const char *at) {
  const char *open = memrchr(line.at, '\'', at - line.at);
  return open ? (TmStr){open + 1, at - open - 1} : (TmStr){0};
}
static TmStr quoted_from(const char *at) { return (TmStr){at, strcspn(at, "'\n")}; }

// GCC's and Clang's ways to say that a namespace or class has no such name.
static const char *missing_name(TmArena *arena, TmStr line) {
  const char *text = tm_copy(arena, line), *at;
  TmStr scope = {0}, name = {0};
  line = tm_str(text);
  if ((at = strstr(text, "' is not a member of '")))
    name = quoted_before(line, at), scope = quoted_from(at + strlen("' is not a member of '"));
  else if ((at = strstr(text, "' has no member named '")))
    scope = quoted_before(line, at), name = quoted_from(at + strlen("' has no member named '"));
  else if ((at = strstr(text, "'} has no member named '")))
    scope = quoted_before(line, at), name = quoted_from(at + strlen("'} has no member named '"));
  else if ((at = strstr(text, "' in namespace '")))
    name = quoted_before(line, at), scope = quoted_from(at + strlen("' in namespace '"));
  else if ((at = strstr(text, "' in '")))
    name = quoted_before(line, at), scope = quoted_from(at + strlen("' in '"));
  else if ((at = strstr(text, "' has not been declared")))
    name = quoted_before(line, at);
  const char *whole = tm_format(arena, "%.*s%s%.*s", TM_FMT(tm_str_last_part(scope, " ")),
                                scope.len ? "::" : "", TM_FMT(name));
  TmStr rest = tm_str(whole), top;
  return tm_str_split(&rest, ':', &top) && tm_str_in(top, "at torch c10 caffe2") ? whole : NULL;
}

const char *tm_explain_errors(TmArena *arena, const TmToolchain *tools, const char *said) {
  TmStr line = {0};
  for (TmStr rest = tm_str(said); tm_str_split(&rest, '\n', &line);)
    if (tm_str_has(line, "error:")) break;
  const char *name = tools->libtorch ? NULL : missing_name(arena, line);
  const char *place_end = memmem(line.at ? line.at : "", line.len, ": ", 2);
  if (name && place_end)
    return tm_format(arena, "the reference runtime lacks `%s`, used at %.*s; try --libtorch PREFIX",
                     name, (int)(place_end - line.at), line.at);
  return tm_format(arena, "it does not compile %s: %.*s",
                   tools->libtorch ? "with libtorch" : "on the reference runtime", TM_FMT(line));
}

static void append_located(char **buffer, const char *path, char *text) {
  tm_appendf(buffer, "#line 1 ");
  tm_append_literal(buffer, path);
  tm_appendf(buffer, "\n");
  tm_append(buffer, tm_buffer_str(text));
  tm_appendf(buffer, "\n\n");
}

bool tm_copy_unit(TmBuildUnit *unit, const char *root, char **texts) {
  TmArena *arena = &unit->arena;
  bool written = true;
  TM_EACH(file, unit->files) {
    const char *path = tm_format(arena, "%s%s", root, (*file)->real_path);
    written &= tm_make_folders(tm_parent(arena, path)) &&
               tm_write_file(path, texts ? tm_buffer_str(texts[file - unit->files])
                                         : tm_source_all((*file)->source));
  }
  TM_EACH(link, unit->links) {
    const char *path = tm_format(arena, "%s%s", root, link->path);
    written &=
        tm_make_folders(tm_parent(arena, path)) &&
        tm_keep_file(path, tm_format(arena, "#include \"%s%s\"\n", root, link->file->real_path));
  }
  TM_EACH(folder, unit->folders)
    written &= tm_make_folders(tm_format(arena, "%s%s", root, *folder));
  return written;
}

static const char *compile_copy(TmBuildUnit *unit, const char **command, char **texts,
                                const char *library) {
  TmArena *arena = &unit->arena;
  const char *root = tm_format(arena, "%s.copy%d", library, (int)gettid());
  char **located = NULL;
  TM_EACH(file, unit->files) {
    arrput(located, NULL);
    append_located(&arrlast(located), (*file)->source->path, texts[file - unit->files]);
  }
  if (arrlen(arrlast(texts))) append_located(&located[0], TM_GLUE_PATH, arrlast(texts));
  bool written = tm_copy_unit(unit, root, located);
  TM_EACH(text, located) arrfree(*text);
  arrfree(located);
  TM_EACH(folder, unit->folders) arrput(command, tm_format(arena, "-I%s%s", root, *folder));
  arrput(command, tm_format(arena, "%s%s", root, unit->files[0]->real_path));
  TM_ADD_FLAGS(&command, "-lgcc", "-lm"); // code may ask for one version of a symbol
  const char *said = tm_compile_to(arena, command, library);
  tm_remove_tree(root);
  return written ? said : "error: the cache folder cannot be written";
}

const char *tm_explain_failure(const TmToolchain *tools, TmBuildUnit *unit, const char *said) {
  TmArena *arena = &unit->arena;
  const char *text = tm_explain_errors(arena, tools, said);
  if (strstr(text, " lacks `") || tools->libtorch) return text;
  if (unit->unfound)
    return tm_format(arena, "%s. The header \"%s\" was not found; try --include DIR", text,
                     unit->unfound);
  TM_EACH(name, unit->absent)
    if (!unit->cuda && tm_is_torch_header(tm_str(*name)))
      return tm_format(arena, "%s. The runtime lacks the header <%s>; try --libtorch PREFIX", text,
                       *name);
  if (unit->cuda && !tools->on_gpu)
    return tm_format(arena, "%s. CUDA was emulated; --device cuda uses nvcc and a GPU", text);
  return text;
}

static const char *library_path(const TmToolchain *tools, TmBuildUnit *unit, const char **command,
                                char **texts) {
  char *key = NULL;
  TM_EACH(word, command) tm_appendf(&key, "%s\n", *word);
  TM_EACH(folder, unit->folders) tm_appendf(&key, "%s\n", *folder);
  // A library that was missing may have been installed since.
  TM_EACH(name, unit->foreign) {
    tm_stamp_tree(&key, tm_join(&unit->arena, "/usr/include", *name));
    tm_stamp_tree(&key, tm_join(&unit->arena, "/usr/local/include", *name));
  }
  for (const char *const *name = TM_ARGV("CPATH", "CPLUS_INCLUDE_PATH"); *name; name++)
    tm_appendf(&key, "%s\n", getenv(*name) ? getenv(*name) : "");
  TM_EACH(file, unit->files) append_located(&key, (*file)->source->path, texts[file - unit->files]);
  tm_append(&key, tm_buffer_str(arrlast(texts)));
  const char *name = tm_cache_name(&unit->arena, tm_buffer_str(key));
  arrfree(key);
  return tm_format(&unit->arena, "%s/%s.so", tools->cache, name);
}

// Returns true if code was left out, so that another round may succeed. The errors that led to
// that are cached too.
static bool build_round(const TmProgram *program, TmBuildUnit *unit, char **texts, bool traced) {
  const TmToolchain *tools = program->tools;
  TmArena *arena = &unit->arena;
  TM_CLEAR(arrlast(texts));
  if (traced && !is_c(unit)) tm_append_glue(&arrlast(texts), unit->entries, unit->globals);
  const char **command = compile_command(program, unit, traced);
  const char *library = library_path(tools, unit, command, texts), *said = NULL,
             *errors = tm_format(arena, "%s.errors", library);
  char *kept = NULL;
  if (tm_is_built(arena, library) || (tm_is_built(arena, errors) && tm_read_file(errors, &kept)))
    arrfree(command);
  else
    said = compile_copy(unit, command, texts, library);
  if (kept) said = tm_copy(arena, tm_buffer_str(kept));
  if (!said) unit->library = library, unit->problem = NULL;
  if (said && !unit->problem) unit->problem = tm_explain_failure(tools, unit, said);
  bool omits = said && traced && !tools->libtorch && !is_c(unit) &&
               tm_omit_failures(tools, unit, texts, said);
  if (omits && !kept && tm_write_file(errors, tm_str(said))) tm_seal(arena, errors);
  arrfree(kept);
  return omits;
}

void tm_build_unit(const TmProgram *program, TmBuildUnit *unit, bool traced) {
  if (unit->cuda && program->on_gpu && !program->tools->nvcc) unit->problem = TM_NO_NVCC;
  if (unit->problem) return;
  char **texts = NULL;
  TM_EACH(file, unit->files) {
    const TmSource *source = (*file)->source;
    arrput(texts, NULL);
    (unit->cuda && !program->on_gpu ? tm_append_emulated : tm_append)(
        &arrlast(texts), (*file)->probed ? tm_buffer_str((*file)->probed)
                                         : tm_source_text(source, tm_source_body(source)));
  }
  arrput(texts, NULL);
  for (int round = 0; round < MOST_ROUNDS && build_round(program, unit, texts, traced);) round++;
  TM_EACH(text, texts) arrfree(*text);
  arrfree(texts);
}

const char **tm_runner_command(TmArena *arena, const TmProgram *program, const TmBuildUnit *unit,
                               const char *mode) {
  const char **command = NULL;
  TM_ADD_FLAGS(&command, tm_runner_path(arena, program->tools, unit->flavour), mode, unit->library);
  TM_EACH(other, program->units)
    if (other != unit && other->library) arrput(command, other->library);
  arrput(command, NULL);
  return command;
}
