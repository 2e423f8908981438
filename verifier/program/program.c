// Follows includes, so that a version's headers are compared, copied and cached with it.
#include "verifier/program/program.h"

#include "analyzer/clang/flags.h"
#include "base/files.h"
#include "base/paths.h"

enum { FOLDERS_ABOVE = 4 };

static TmFile *add_file(TmProgram *program, TmSource *source, const char *real_path) {
  TmFile *file = tm_alloc(sizeof *file);
  *file = (TmFile){source, strdup(real_path),
                   .tokens = tm_lex_cpp(source, tm_source_body(source), NULL)};
  arrput(program->files, file);
  return file;
}

// A file that a rewrite adds is not on the disk yet, but its folder is.
static const char *resolve(TmArena *arena, const char *path) {
  const char *real = tm_real_path(arena, path),
             *folder = real ? NULL : tm_real_path(arena, tm_parent(arena, path));
  return folder ? tm_join(arena, folder, tm_str_last_part(tm_str(path), "/").at) : real;
}

TmFile *tm_program_file(const TmProgram *program, const char *path) {
  TmArena arena = {0};
  const char *real = resolve(&arena, path);
  TmFile *found = NULL;
  TM_EACH(file, program->files)
    if (real && strcmp((*file)->real_path, real) == 0) found = *file;
  tm_arena_free(&arena);
  return found;
}

static bool is_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_header_at(const TmProgram *program, const char *path) {
  return is_file(path) || tm_program_file(program, path);
}

static void add_folder(TmBuildUnit *unit, const char *folder) {
  const char *real = tm_real_path(&unit->arena, folder);
  TM_EACH(known, unit->folders)
    if (real && strcmp(*known, real) == 0) return;
  // A build's own PyTorch must not stand in for the library that was chosen.
  if (real && !tm_exists(tm_join(&unit->arena, real, "ATen/ATen.h")) &&
      !tm_exists(tm_join(&unit->arena, real, "torch/all.h")) &&
      !tm_exists(tm_join(&unit->arena, real, "Python.h")))
    arrput(unit->folders, real);
}

// Extensions name their headers from a folder above, which only their setup.py knows.
static const char *guess_header(const TmProgram *program, TmBuildUnit *unit, const char *name) {
  TmArena *arena = &unit->arena;
  const char *above = unit->files[0]->real_path;
  for (int level = 0; level <= FOLDERS_ABOVE; level++) {
    above = tm_parent(arena, above);
    const char *folders[] = {above, tm_join(arena, above, "include")};
    for (size_t i = 0; strlen(above) > strlen("/usr") && i < TM_COUNT(folders); i++) {
      if (!is_header_at(program, tm_join(arena, folders[i], name))) continue;
      add_folder(unit, folders[i]);
      return tm_join(arena, folders[i], name);
    }
  }
  return NULL;
}

bool tm_lists(const char **names, TmStr name) {
  TM_EACH(listed, names)
    if (tm_str_is(name, *listed)) return true;
  return false;
}

bool tm_is_torch_header(TmStr name) {
  TmStr top = {0};
  tm_str_split(&name, '/', &top);
  return tm_str_in(top, "ATen c10 caffe2 torch TH THC") && !tm_str_has(name, "..");
}

static bool is_cuda_header(TmStr name) {
  TmStr top = {0};
  tm_str_split(&name, '/', &top);
  return name.len
             ? tm_str_in(top, "cub thrust cuda cooperative_groups")
             : tm_str_in(top, "cuda.h nccl.h mma.h device_launch_parameters.h") ||
                   tm_str_hints(
                       top,
                       "cuda_fp cuda_bf cuda_runtime cublas cusparse cusolver curand cufft cudnn");
}

bool tm_is_installed_header(TmStr name) {
  TmArena arena = {0};
  bool is_system = is_file(tm_join(&arena, "/usr/include", tm_copy(&arena, name)));
  tm_arena_free(&arena);
  return is_system || !tm_str_has(name, ".") || tm_is_torch_header(name) || is_cuda_header(name) ||
         tm_str_starts(name, "pybind11/") || tm_str_ends(name, "intrin.h") ||
         tm_str_in(name, "Python.h omp.h float.h stddef.h stdarg.h stdbool.h");
}

// Whether text stands in an #if arm other than an include guard's.
static bool is_conditional(const TmFile *file, TmStr text) {
  int depth = 0;
  TM_EACH(span, file->tokens.directives) {
    TmStr line = tm_source_text(file->source, *span);
    bool is_guard = span == file->tokens.directives && tm_str_has(line, "ifndef");
    line = tm_str_from(line, strspn(line.at, "# \t"));
    if (line.at < text.at && !is_guard)
      depth += tm_str_starts(line, "if") - tm_str_starts(line, "endif");
  }
  return depth > 0;
}

// NULL for a header that is not the project's.
static const char *find_header(TmProgram *program, TmBuildUnit *unit, const TmFile *includer,
                               TmStr spelled) {
  TmArena *arena = &unit->arena;
  const char *name = tm_copy(arena, (TmStr){spelled.at + 1, spelled.len - 2});
  const char *path = tm_join(arena, tm_parent(arena, includer->real_path), name);
  if (*spelled.at == '"' && is_header_at(program, path)) return path;
  const char *headers = program->tools->headers;
  if (is_file(tm_join(arena, headers, name))) return NULL;
  TM_EACH(folder, unit->folders)
    if (is_header_at(program, path = tm_join(arena, *folder, name))) return path;
  if (strchr(name, '.') && (path = guess_header(program, unit, name))) return path;
  const TmToolchain *tools = program->tools;
  if (!strchr(name, '.') || is_file(tm_join(arena, "/usr/include", name)) ||
      is_cuda_header(tm_str(name)) ||
      is_file(tm_format(arena, "%s/emulation/%s", tools->harness, name)) ||
      tm_is_torch_header(tm_str(name)) || strstr(name, "..") || *name == '/')
    path = NULL;
  else if ((path = tm_surrounding_header(&program->around, includer->real_path, name)))
    add_folder(unit, tm_copy(arena, (TmStr){path, strlen(path) - strlen(name)}));
  else if (*spelled.at == '"' && !unit->unfound && !is_conditional(includer, spelled))
    unit->unfound = name;
  if (path || tools->libtorch || strstr(name, "..") || *name == '/') return path;
  if (tm_is_torch_header(tm_str(name)) || (!program->on_gpu && is_cuda_header(tm_str(name))))
    arrput(unit->absent, name);
  else if (strpbrk(name, "./"))
    arrput(unit->foreign, name);
  return NULL;
}

bool tm_unit_has(const TmBuildUnit *unit, const TmFile *file) {
  TM_EACH(known, unit->files)
    if (*known == file) return true;
  return false;
}

static void follow_includes(TmProgram *program, TmBuildUnit *unit) {
  for (ptrdiff_t i = 0; i < arrlen(unit->files); i++) {
    const TmFile *file = unit->files[i];
    TM_EACH(span, file->tokens.includes) {
      TmStr spelled = tm_source_text(file->source, *span);
      if (tm_str_starts(tm_str_from(spelled, 1), "caffe2/")) unit->flavour = TM_CAFFE2;
      const char *path = find_header(program, unit, file, spelled);
      if (!path) continue;
      TmError unread; // the compiler will say so
      TmFile *header = tm_program_file(program, path);
      const char *spelled_path = tm_absolute_path(&unit->arena, "/", path);
      path = tm_real_path(&unit->arena, path);
      TmSource *source = header || !path ? NULL : tm_source_read(path, &unread);
      if (source) header = add_file(program, source, path);
      if (header && strcmp(spelled_path, header->real_path) != 0)
        arrput(unit->links, ((TmLinkedHeader){spelled_path, header}));
      if (header && !tm_unit_has(unit, header)) arrput(unit->files, header);
    }
  }
}

static void take_flags(TmBuildUnit *unit, const char **flags, bool defines) {
  TM_EACH(flag, flags) {
    if (tm_str_starts(tm_str(*flag), "-I")) add_folder(unit, *flag + 2);
    if (defines && tm_str_starts(tm_str(*flag), "-D") && !strstr(*flag, "_GLIBCXX") &&
        !strstr(*flag, "TORCH_EXTENSION_NAME"))
      arrput(unit->defines, *flag);
  }
}

static void add_unit(TmProgram *program, TmFile *file) {
  TmBuildUnit unit = {.cuda = tm_str_in(tm_str_last_part(tm_str(file->real_path), "."), "cu cuh")};
  arrput(unit.files, file);
  take_flags(&unit, program->flags, false);
  const json_t *command =
      program->commands ? tm_find_compile_command(program->commands, file->real_path) : NULL;
  const char **flags = NULL;
  if (command) tm_add_command_flags(&flags, &unit.arena, command);
  take_flags(&unit, flags, true);
  arrfree(flags);
  follow_includes(program, &unit);
  arrput(program->units, unit);
}

static bool is_header(const TmFile *file) {
  return !tm_str_in(tm_str_last_part(tm_str(file->real_path), "."), "c cc cpp cxx c++ C cu");
}

static bool is_included(const TmProgram *program, const TmFile *file) {
  TM_EACH(unit, program->units)
    if (tm_unit_has(unit, file)) return true;
  return false;
}

// Build scripts define such a macro where they build the kernels too.
static void switch_kernels_on(TmBuildUnit *unit) {
  TM_EACH(file, unit->files)
    TM_EACH(span, (*file)->tokens.directives) {
      TmStr line = tm_source_text((*file)->source, *span), name = tm_str_last_part(line, " (");
      name.len -= tm_str_ends(name, ")");
      if (tm_str_has(line, "def") &&
          (tm_str_ends(name, "WITH_CUDA") || tm_str_ends(name, "USE_CUDA")))
        arrput(unit->defines, tm_format(&unit->arena, "-D%.*s", TM_FMT(name)));
    }
}

TmBuildUnit *tm_add_support(TmProgram *program, const char *path, const TmSettings *settings) {
  TmError unread;
  const char *real = tm_real_path(&program->arena, path);
  TmSource *source = real ? tm_source_read(path, &unread) : NULL;
  if (!source) return NULL;
  TmFile *file = add_file(program, source, real);
  file->settings = settings;
  add_unit(program, file);
  arrlast(program->units).is_support = true;
  return &arrlast(program->units);
}

static void complete_for_layouts(TmProgram *program) {
  tm_add_relatives(program);
  bool has_kernels = false;
  TM_EACH(unit, program->units) has_kernels |= unit->cuda;
  TM_EACH(unit, program->units)
    if (has_kernels && !program->commands) switch_kernels_on(unit);
}

bool tm_program_read(TmProgram *program, const TmVerifyJob *job, bool after, TmError *err) {
  TmArena *arena = &program->arena;
  program->on_gpu = job->on_gpu;
  program->flags = job->flags;
  const char *database = job->settings->compile_commands;
  if (database && !is_file(database)) database = tm_join(arena, database, "compile_commands.json");
  if (database && !(program->commands = tm_read_compile_commands(database, err))) return false;
  TM_EACH(pair, job->files) {
    const TmText *text = after ? &pair->after : &pair->before;
    if (!after && !text->text.len && !tm_exists(text->path)) continue;
    const char *real = resolve(arena, text->path);
    if (!real) return tm_fail(err, "cannot find %s", text->path);
    if (tm_program_file(program, real)) continue;
    add_file(program, tm_source_new(text->path, text->text), real)->settings = pair->settings;
    arrput(program->around.named, real);
  }
  ptrdiff_t given = arrlen(program->files);
  for (ptrdiff_t i = 0; i < given; i++)
    if (!is_header(program->files[i])) add_unit(program, program->files[i]);
  for (ptrdiff_t i = 0; i < given; i++)
    if (!is_included(program, program->files[i])) add_unit(program, program->files[i]);
  if (job->mode == TM_COMPARE_LAYOUTS) complete_for_layouts(program);
  return true;
}

void tm_program_free(TmProgram *program) {
  TM_EACH(unit, program->units) {
    TM_EACH(entry, unit->entries) tm_entry_free(entry);
    arrfree(unit->entries);
    arrfree(unit->files);
    arrfree(unit->folders);
    arrfree(unit->absent);
    arrfree(unit->foreign);
    arrfree(unit->hosted);
    arrfree(unit->links);
    arrfree(unit->omissions);
    arrfree(unit->ways_in);
    arrfree(unit->defines);
    arrfree(unit->callees);
    arrfree(unit->exports);
    arrfree(unit->globals);
    tm_arena_free(&unit->arena);
  }
  TM_EACH(file, program->files) {
    tm_tokens_free(&(*file)->tokens);
    tm_source_free((*file)->source);
    arrfree((*file)->probed);
    free((char *)(*file)->real_path);
    free(*file);
  }
  arrfree(program->units);
  arrfree(program->files);
  json_decref(program->commands);
  tm_surroundings_free(&program->around);
  tm_arena_free(&program->arena);
}
