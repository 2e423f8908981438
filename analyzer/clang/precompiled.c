// Parses a file on top of a cached precompiled header, which turns 15 seconds into half of one.
#include "analyzer/clang/flags.h"
#include "analyzer/clang/libclang.h"
#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char caffe2_header[] = "#include <caffe2/core/operator.h>\n";

const char *tm_torch_folder(TmArena *arena, const char **flags) {
  const char **folders = NULL, *found = NULL;
  TM_EACH(flag, flags)
    if (tm_str_starts(tm_str(*flag), "-I")) arrput(folders, *flag + strlen("-I"));
  TM_EACH(flag, flags)
    if (tm_str_starts(tm_str(*flag), "-isystem")) arrput(folders, *flag + strlen("-isystem"));
  arrput(folders, "/usr/local/include");
  arrput(folders, "/usr/include");
  TM_EACH(folder, folders)
    if (!found && (tm_exists(tm_join(arena, *folder, "ATen/ATen.h")) ||
                   tm_exists(tm_join(arena, *folder, "torch/extension.h"))))
      found = *folder;
  arrfree(folders);
  return found;
}

// The widest headers of one PyTorch. Another on the machine must not lend it those that it lacks.
static const char *aten_header(TmArena *arena, const char **flags) {
  static const char *const parts[][3] = {
      {"ATen/ATen.h", "ATen/ATen.h", "1"},
      {"torch/csrc/api/include/torch/all.h", "torch/all.h", "__has_include(<torch/all.h>)"},
      {"torch/extension.h", "torch/extension.h",
       "__has_include(<torch/all.h>) && __has_include(<Python.h>) && "
       "__has_include(<pybind11/pybind11.h>)"},
      {"ATen/cuda/CUDAContext.h", "ATen/cuda/CUDAContext.h",
       "__has_include(<cusparse.h>) && __has_include(<cublas_v2.h>)"},
      {"c10/cuda/CUDAGuard.h", "c10/cuda/CUDAGuard.h", "__has_include(<cuda_runtime_api.h>)"},
  };
  const char *folder = tm_torch_folder(arena, flags), *text = "";
  for (size_t i = 0; folder && i < TM_COUNT(parts); i++)
    if (tm_exists(tm_join(arena, folder, parts[i][0])))
      text = tm_format(arena, "%s#if %s\n#include <%s>\n#endif\n", text, parts[i][2], parts[i][1]);
  return text;
}

// Whether a flag differs between a project's files without bearing on PyTorch's headers.
static bool is_project_flag(const char *flag) {
  TmStr text = tm_str(flag);
  return (tm_str_starts(text, "-idirafter") && !tm_str_ends(text, "/cuda")) ||
         tm_str_starts(text, "-iquote") || tm_str_starts(text, TM_PROJECT_FLAG);
}

static CXTranslationUnit parse(TmLibclang *lib, const char *path, struct CXUnsavedFile *files,
                               const char **flags, unsigned options) {
  CXTranslationUnit unit = NULL;
  options |= CXTranslationUnit_KeepGoing;
  lib->parseTranslationUnit2(lib->index, path, flags, (int)arrlen(flags), files, arrlenu(files),
                             options, &unit);
  return unit;
}

// Appends a line that changes when the file does.
static void stamp(char **stamps, const char *path) {
  struct stat status = {0};
  stat(path, &status);
  tm_appendf(stamps, "%lld.%ld,%lld %s\n", (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
             (long long)status.st_size, path);
}

typedef struct {
  TmLibclang *lib;
  char *stamps;
} Inclusions;

static void stamp_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth,
                            CXClientData data) {
  (void)stack, (void)depth;
  Inclusions *inclusions = data;
  stamp(&inclusions->stamps,
        tm_libclang_string(inclusions->lib, inclusions->lib->getFileName(file)));
}

static bool is_current(TmLibclang *lib, const char *stamp_path) {
  char *recorded = NULL, *current = NULL;
  tm_read_file(stamp_path, &recorded);
  for (TmStr rest = tm_buffer_str(recorded), line, times; tm_str_split(&rest, '\n', &line);)
    if (tm_str_split(&line, ' ', &times)) stamp(&current, tm_copy(&lib->arena, line));
  bool same = current && tm_str_equal(tm_buffer_str(recorded), tm_buffer_str(current));
  arrfree(recorded);
  arrfree(current);
  return same;
}

static bool build(TmLibclang *lib, const char *base, const char *header_text, const char **flags) {
  const char *header = tm_format(&lib->arena, "%s.h", base),
             *output = tm_format(&lib->arena, "%s.pch", base);
  if (!tm_write_file(header, tm_str(header_text))) return false;
  CXTranslationUnit unit =
      parse(lib, header, NULL, flags,
            CXTranslationUnit_Incomplete | CXTranslationUnit_SkipFunctionBodies |
                CXTranslationUnit_ForSerialization);
  if (!unit) return false;
  Inclusions inclusions = {lib, NULL};
  bool ok = lib->saveTranslationUnit(unit, output, 0) == CXSaveError_None;
  lib->getInclusions(unit, stamp_inclusion, &inclusions);
  stamp(&inclusions.stamps, output);
  ok = ok &&
       tm_write_file(tm_format(&lib->arena, "%s.stamps", base), tm_buffer_str(inclusions.stamps));
  arrfree(inclusions.stamps);
  lib->disposeTranslationUnit(unit);
  return ok;
}

// Returns the precompiled header's path, or NULL if it cannot be made.
static const char *precompiled_header(TmLibclang *lib, const char *header_text,
                                      const char **all_flags) {
  const char *folder = tm_cache_folder(&lib->arena, "clang"), **flags = NULL;
  if (!folder) return NULL;
  char *key = NULL;
  tm_appendf(&key, "%s\n%s", tm_libclang_string(lib, lib->getClangVersion()), header_text);
  TM_EACH(flag, all_flags) {
    if (is_project_flag(*flag)) continue;
    arrput(flags, *flag);
    tm_appendf(&key, "%s\n", *flag); // Clang accepts a header built with another -D silently
  }
  const char *base = tm_join(&lib->arena, folder, tm_cache_name(&lib->arena, tm_buffer_str(key)));
  int lock = open(tm_format(&lib->arena, "%s.lock", base), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
  flock(lock, LOCK_EX);
  bool ok = is_current(lib, tm_format(&lib->arena, "%s.stamps", base)) ||
            build(lib, base, header_text, flags);
  close(lock);
  arrfree(flags);
  arrfree(key);
  return ok ? tm_format(&lib->arena, "%s.pch", base) : NULL;
}

CXTranslationUnit tm_libclang_parse(TmLibclang *lib, struct CXUnsavedFile *files,
                                    const char **flags, bool precompiles) {
  const char **all = NULL;
  TmStr text = {files->Contents, files->Length};
  // A question about a whole project needs its templates instantiated and its skipped lines.
  bool is_project = arrlen(files) > 1;
  // First, so that a project's own choice overrides it.
  arrput(all, tm_standard_of_headers(&lib->arena, tm_torch_folder(&lib->arena, flags)));
  TM_EACH(flag, flags) arrput(all, *flag);
  if (*lib->builtin_headers) arrput(all, lib->builtin_headers);
  bool is_caffe2 = !is_project && (tm_str_has(text, "caffe2") || tm_str_has(text, "RunOnDevice") ||
                                   tm_str_has(text, "ResizeLike"));
  const char *header =
      precompiles
          ? precompiled_header(lib, is_caffe2 ? caffe2_header : aten_header(&lib->arena, all), all)
          : NULL;
  // Recent PyTorch has no Caffe2 headers, and only an error in the file itself is reported.
  char *whole = NULL;
  if (is_caffe2) {
    tm_append(&whole, text);
    tm_appendf(&whole, "\n\n%s", caffe2_header);
    *files = (struct CXUnsavedFile){files->Filename, whole, arrlenu(whole)};
  }
  if (header) {
    arrput(all, "-include-pch");
    arrput(all, header);
    // The stamps have validated it, and Clang would refuse it over the flags that were left out.
    arrput(all, "-Xclang");
    arrput(all, "-fno-validate-pch");
  }
  CXTranslationUnit unit = parse(lib, files->Filename, files, all,
                                 is_project ? CXTranslationUnit_DetailedPreprocessingRecord
                                            : CXTranslationUnit_Incomplete);
  arrfree(all);
  arrfree(whole);
  // Some CUDA code crashes Clang only on top of a precompiled header.
  return !unit && header && is_project ? tm_libclang_parse(lib, files, flags, false) : unit;
}
