// Asks libclang about the project: before the port for its references, and after it for errors.
#include "analyzer/clang/clang.h"
#include "analyzer/clang/flags.h"
#include "analyzer/clang/worker.h"
#include "base/files.h"
#include "base/parallel.h"
#include "porter/porter.h"

static const char prelude_path[] = "/tensormod-prelude.h";
// nvcc has these for the host too.
#define AS_IN_NVCC                                                                                 \
  "#ifdef __CUDACC__\n"                                                                            \
  "template <class A, class B> __host__ decltype(A() + B()) min(A, B);\n"                          \
  "template <class A, class B> __host__ decltype(A() + B()) max(A, B);\n"                          \
  "#endif\n"
// Spellings that PyTorch has dropped, and that port as well as their successors.
static const char prelude[] = AS_IN_NVCC
    "#include <ATen/ATen.h>\n"
    "#define AT_CHECK TORCH_CHECK\n"
    "namespace detail {\n"
    "template <int = 0> at::ScalarType scalar_type(const at::DeprecatedTypeProperties &);\n"
    "}\n";

// Without a caster these compile in a pybind11 function, and each call raises TypeError.
static const char missing_casters[] =
    "\n#if defined(PYBIND11_VERSION_MAJOR) && !defined(NO_CASTER)\n"
    "#define NO_CASTER(T) template <> struct pybind11::detail::type_caster<T> {\\\n"
    "  static constexpr auto name = const_name(\"\");\\\n"
    "  bool load(handle, bool) __attribute__((unavailable(\"pybind11 cannot convert \" #T)));\\\n"
    "  static handle cast(...) __attribute__((unavailable(\"pybind11 cannot convert \" #T)));};\n"
    "namespace aten { class Scalar; struct OptionalIntArrayRef; }\n"
    "NO_CASTER(aten::Scalar) NO_CASTER(aten::OptionalIntArrayRef) NO_CASTER(c10::MemoryFormat)\n"
    "NO_CASTER(c10::Layout) NO_CASTER(torch::stable::Device)\n"
    "NO_CASTER(c10::HeaderOnlyArrayRef<torch::stable::Tensor>)\n"
    "#ifndef STABLE_ATEN_python_lists\nNO_CASTER(c10::HeaderOnlyArrayRef<int64_t>)\n#endif\n"
    "#ifndef STABLE_ATEN_python_dtypes\nNO_CASTER(c10::ScalarType)\n#endif\n"
    "#endif\n";

// Flags for the macros, such as WITH_CUDA, with which the project turns its CUDA code on.
static const char **cuda_switches(TmPorter *porter) {
  const char **flags = NULL, *seen = "";

  TM_EACH(file, porter->files)
    for (TmStr rest = tm_source_all(file->source), line; tm_str_split(&rest, '\n', &line);) {
      line = tm_str_from(line, strspn(line.at, " \t"));
      if (*line.at != '#' ||
          !tm_str_starts(tm_str_from(line, 1 + strspn(line.at + 1, " \t")), "if"))
        continue;
      for (size_t i = 1; i < line.len; i++) {
        TmStr word = {line.at + i, tm_skip_word(line.at, i) - i};
        i += word.len;
        if (!tm_str_ends(word, "_CUDA") || !tm_str_hints(word, "with_ use_ have_ enable_") ||
            tm_str_in(word, seen))
          continue;
        seen = tm_format(porter->arena, "%s%.*s ", seen, TM_FMT(word));
        arrput(flags, tm_format(porter->arena, TM_PROJECT_FLAG "-D%.*s", TM_FMT(word)));
      }
    }
  return flags;
}

static bool add_parse(TmPorter *porter, TmClang *clang, TmPortFile *file, const char **switches,
                      TmError *err) {
  TmArena *arena = porter->arena;
  arrput(porter->parses, ((TmParse){file, .is_guess = switches && !tm_port_file_is(file, "cu")}));
  const char ***flags = &arrlast(porter->parses).flags;
  // As PyTorch's own build of an extension does. A project's flags may undo them.
  static const char *const halves[] = {
      "-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF2_OPERATORS__",
      "-D__CUDA_NO_HALF_CONVERSIONS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__"};
  for (size_t i = 0; tm_port_file_is(file, "cu cuh") && i < TM_COUNT(halves); i++)
    arrput(*flags, halves[i]);
  const char *problem = tm_clang_flags(clang, flags, arena, file->source);
  TM_EACH(flag, porter->job->flags) arrput(*flags, *flag);
  TM_EACH(flag, switches) arrput(*flags, *flag);
  arrput(*flags, tm_format(arena, TM_PROJECT_FLAG "-include,%s", prelude_path));
  // GCC, which most projects are built with, lets these pass.
  arrput(*flags, "-Wno-everything");
  const char *last = "";
  TM_EACH(other, porter->files) {
    const char *folder = tm_parent(arena, other->real_path);
    if (strcmp(folder, last) != 0) arrput(*flags, tm_format(arena, "-idirafter%s", last = folder));
  }
  const char *headers = tm_torch_folder(arena, *flags);
  TmRelease release = headers ? tm_release_of_headers(arena, headers) : 0;
  porter->torch_headers = headers;
  porter->header_release = release;
  static const char remedy[] = "Put a Python that has it on the path, or give --libtorch";
  TmRelease target = porter->job->target;
  if (problem || !release)
    return tm_fail(err, "porting needs the headers of PyTorch %d.%d or later, and %s. %s",
                   target / 100, target % 100, problem ? problem : "none are on the include path",
                   remedy);
  if (release < target)
    return tm_fail(
        err,
        "porting needs the headers of PyTorch %d.%d or later, and those in %s are of %d.%d. %s",
        target / 100, target % 100, headers, release / 100, release % 100, remedy);
  return !tm_port_file_is(file, "cu cuh") || tm_cuda_toolkit(arena) ||
         tm_fail(
             err,
             "porting %s needs the CUDA Toolkit's headers: set CUDA_HOME, or leave the file out",
             file->source->path);
}

static bool plan_parses(TmPorter *porter, TmError *err) {
  TmClang *clang = tm_clang_new(porter->job->compile_commands, 0, err);
  const char **switches = cuda_switches(porter);
  bool ok = clang;
  // Headers are parsed by themselves only if no source is named.
  for (int takes_headers = 0; takes_headers <= 1 && !porter->parses; takes_headers++)
    TM_EACH(file, porter->files) {
      if (!ok || !file->reaches_aten || !(takes_headers || tm_port_file_is(file, "cpp cc cxx cu")))
        continue;
      if (!tm_port_file_is(file, "cu") || !switches) ok = add_parse(porter, clang, file, NULL, err);
      if (ok && switches) ok = add_parse(porter, clang, file, switches, err);
    }
  // The flags lie partly in `clang`.
  TM_EACH(parse, porter->parses)
    TM_EACH(flag, parse->flags) *flag = tm_copy(porter->arena, tm_str(*flag));
  if (ok && porter->parses)
    porter->torch_headers = tm_copy(porter->arena, tm_str(porter->torch_headers));
  arrfree(switches);
  tm_clang_free(clang);
  return ok;
}

typedef struct {
  TmPorter *porter;
  TmQuestionKind kind;
  const char *detail;
  TmProjectText *texts; // the files' in their order, and then those that are not on disk
} Round;

static void ask(void *context, size_t index, int worker) {
  (void)worker;
  const Round *round = context;
  TmParse *parse = &round->porter->parses[index];
  const TmProjectText *own = &round->texts[parse->file - round->porter->files];
  json_decref(parse->answer);
  parse->answer = NULL;
  if (parse->is_dropped) return;
  parse->answer = tm_ask_worker_about(
      (TmQuestion){round->kind, round->detail, own->path, parse->flags, own->text}, round->texts);
}

static void ask_all(TmPorter *porter, TmQuestionKind kind, const char *header) {
  Round round = {porter, kind, "", NULL};
  TM_EACH(file, porter->files)
    if (tm_str_hints(tm_source_all(file->source), "torch_library registeroperators torch::library"))
      round.detail = "effects";
  TM_EACH(file, porter->files)
    arrput(round.texts, ((TmProjectText){file->real_path, tm_source_all(file->rewrite->current)}));
  arrput(round.texts, ((TmProjectText){prelude_path, tm_str(header ? AS_IN_NVCC : prelude)}));
  // Clang finds a file that is not on disk only by the very path that it puts together.
  const char *last = "";
  TM_EACH(file, porter->files) {
    if (!header) break;
    const char *path = tm_join(porter->arena, tm_parent(porter->arena, file->real_path),
                               tm_way_to_header(porter, file));
    if (strcmp(path, last) != 0)
      arrput(round.texts, ((TmProjectText){last = path, tm_str(header)}));
  }
  tm_parallel_for(arrlenu(porter->parses), porter->job->jobs, ask, &round);
  arrfree(round.texts);
}

static uint32_t number_in(const json_t *array, size_t position) {
  return json_integer_value(json_array_get(array, position));
}

// Where an offset of the ported text lies in the original.
static uint32_t original_offset(const TmRewrite *rewrite, uint32_t offset) {
  uint32_t original = offset;
  TM_EACH(change, rewrite->changes)
    if (change->after.start <= offset)
      original = offset < change->after.end ? change->before.start
                                            : offset - change->after.end + change->before.end;
  return original;
}

static const char *advice_for(TmStr error, bool is_ported) {
  if (tm_str_has(error, "file not found") && !tm_str_starts(error, "'TH"))
    return "name its folder with `--include`, or leave this file out with `--exclude`";
  if (!is_ported && tm_str_hints(error, "'__half '__nv_bfloat"))
    return "give your build's flags, such as `--cxxflags -U__CUDA_NO_HALF_CONVERSIONS__`";
  if (!is_ported) return "bring it up to this PyTorch first: `tensormod fix` does most of that";
  if (tm_str_has(error, "TORCH_TARGET_VERSION"))
    return "a header that was not named includes ATen: port it in the same run";
  if (tm_str_has(error, "pybind11 cannot convert"))
    return "take a tensor, a number or a `std::vector`, or write a type caster";
  return "`--diff --partial` shows what was written here, for you to finish";
}

static void add_errors(TmPorter *porter, const TmParse *parse, bool is_ported,
                       TmLeftover **errors) {
  TmArena *arena = porter->arena;
  const char *problem = tm_json_get(parse->answer, "problem"), *toolkit = tm_cuda_toolkit(arena);
  if (*problem)
    arrput(*errors,
           ((TmLeftover){parse->file->source, 0, tm_copy(arena, tm_str(problem)), NULL, false}));
  size_t index, position, known = arrlenu(*errors);
  const json_t *error, *place;
  json_array_foreach(json_object_get(parse->answer, "errors"), index, error) {
    TmStr message = tm_str(tm_json_get(error, "message")),
          path = tm_str(tm_json_get(error, "path"));
    // Clang cannot parse all of a toolkit that is newer than itself.
    if (tm_str_has(path, "/__clang_cuda") ||
        (toolkit && strcmp(toolkit, "/usr") != 0 && tm_str_starts(path, toolkit)))
      continue;
    // A precompiled header loses the host's overloads of these. The check has none, and sees them.
    if (!is_ported && tm_str_hints(message, "__device__ 'malloc' 'free'")) continue;
    TmLeftover left = {parse->file->source, 0, NULL, NULL, false};
    json_array_foreach(json_object_get(error, "places"), position, place)
      if (!left.offset && number_in(place, 0) < arrlenu(porter->files)) {
        const TmPortFile *file = &porter->files[number_in(place, 0)];
        left.source = file->source;
        left.offset = original_offset(file->rewrite, number_in(place, 1));
      }
    left.message = tm_format(arena, "%s: %.*s",
                             is_ported ? "once ported, this does not compile"
                                       : "this does not compile as it is",
                             TM_FMT(message));
    left.advice = advice_for(message, is_ported);
    arrput(*errors, left);
    // Past a missing header the errors are guesses, and around an unported one they are echoes.
    if (tm_str_has(message, "TORCH_TARGET_VERSION")) {
      arrsetlen(*errors, known + 1);
      arrlast(*errors) = left;
    }
    if (tm_str_has(message, "TORCH_TARGET_VERSION") || tm_str_has(message, "file not found")) break;
  }
}

static void read_references(TmPorter *porter, const json_t *answer) {
  size_t index;
  const json_t *item;
  json_array_foreach(json_object_get(answer, "references"), index, item) {
    size_t position = json_integer_value(json_object_get(item, "file"));
    if (position >= arrlenu(porter->files)) continue;
    TmPortFile *file = &porter->files[position];
    arrput(file->references, ((TmReference){json_integer_value(json_object_get(item, "offset")),
                                            tm_json_get(item, "name"), tm_json_get(item, "scope"),
                                            tm_json_get(item, "result"), tm_json_get(item, "usr"),
                                            json_object_get(item, "parameters"),
                                            json_is_true(json_object_get(item, "variable")),
                                            json_is_true(json_object_get(item, "temporary"))}));
  }
  const json_t *skipped = json_object_get(answer, "skipped");
  json_array_foreach(json_object_get(answer, "included"), index, item) {
    if (json_integer_value(item) >= arrlen(porter->files)) continue;
    TmPortFile *file = &porter->files[json_integer_value(item)];
    bool *is_skipped = tm_alloc(file->source->size + 1);
    for (size_t i = 0; i + 1 < json_array_size(skipped); i += 2) {
      const json_t *start = json_array_get(skipped, i), *end = json_array_get(skipped, i + 1);
      if (number_in(start, 0) == json_integer_value(item))
        memset(is_skipped + number_in(start, 1), true, number_in(end, 1) - number_in(start, 1));
    }
    for (uint32_t i = 0; i < file->source->size; i++) file->is_compiled[i] |= !is_skipped[i];
    free(is_skipped);
  }
}

// Among a token's meanings, PyTorch's come first, and of those a constant object.
static int compare_references(const void *left, const void *right) {
  const TmReference *a = left, *b = right;
  if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
  int by_scope = tm_is_torch_scope(b->scope) - tm_is_torch_scope(a->scope);
  return by_scope ? by_scope : a->is_on_variable - b->is_on_variable;
}

bool tm_read_project(TmPorter *porter, TmError *err) {
  if (!plan_parses(porter, err)) return false;
  if (!porter->parses) return true;
  const char *declarations =
      tm_join(porter->arena, porter->torch_headers, "ATen/RegistrationDeclarations.h");
  if (!tm_read_file(declarations, &porter->schemas))
    return tm_fail(err, "cannot read %s", declarations);
  ask_all(porter, TM_ASK_REFERENCES, NULL);
  TM_EACH(parse, porter->parses) {
    if (json_is_true(json_object_get(parse->answer, "unavailable")))
      return tm_fail(err, "%s", tm_json_get(parse->answer, "problem"));
    TmLeftover *errors = NULL;
    add_errors(porter, parse, false, parse->is_guess ? &errors : &porter->port->leftovers);
    parse->is_dropped = errors;
    if (!errors) read_references(porter, parse->answer);
    arrfree(errors);
  }
  TM_EACH(file, porter->files) TM_SORT(file->references, compare_references);
  return true;
}

TmLeftover *tm_check_port(TmPorter *porter) {
  TmRelease target = porter->job->target;
  TM_EACH(parse, porter->parses)
    arrput(parse->flags, tm_format(porter->arena, "-DTORCH_TARGET_VERSION=0x%02x%02x000000000000",
                                   target / 100, target % 100));
  ask_all(porter, TM_ASK_ERRORS,
          tm_format(porter->arena, "%s%s", arrlast(porter->port->files).current->text,
                    missing_casters));
  TmLeftover *errors = NULL;
  TM_EACH(parse, porter->parses) add_errors(porter, parse, true, &errors);
  return errors;
}
