// Asks the layout analysis where the code may count on a layout. Those are the sites of --layouts.
#include "analyzer/layout/layout.h"
#include "verifier/program/sites.h"

static TmFile *file_of(const TmProgram *program, TmPlace place) {
  TmFile *file = place.module ? tm_program_file(program, place.module->path) : NULL;
  return file && file->source->size == place.module->source->size ? file : NULL;
}

static uint32_t line_of(const TmFile *file, TmPlace place) {
  return tm_source_position(file->source, place.span.start).line;
}

// The site belongs to the function where the layout arises, and its probe to the address.
static void add_access(TmProgram *program, const TmClaim *claim, TmArena *arena,
                       TmAccessProbe **probes) {
  bool is_given = claim->origin.kind == TM_FROM_OUTSIDE && file_of(program, claim->origin.place);
  TmPlace start = is_given ? claim->origin.place : claim->site,
          use = file_of(program, claim->use.place) ? claim->use.place : claim->site;
  TmFile *owner = file_of(program, start), *file = file_of(program, use);
  if (!owner || !file) return;
  TmChangedSite site = {.file = owner,
                        .line = line_of(owner, start),
                        .kind = TM_SITE_OF_ACCESS,
                        .detail = tm_format(arena, "%s:%u", file->source->path, line_of(file, use)),
                        .tensor = is_given ? tm_copy(arena, tm_place_text(start)) : NULL};
  arrput(*probes, ((TmAccessProbe){file, use.span.start, site}));
}

// A caller speaks for the named file only if it gets there.
static void add_way_in(const TmFile *caller, const TmWayIn *way, TmArena *arena,
                       TmAccessProbe **probes) {
  const TmToken *code = way->file->tokens.code,
                *close = tm_token_at(code + 1, &arrlast(code), way->callee.end - 1),
                *open = close + close->partner;
  TmChangedSite site = {
      .file = caller,
      .line = tm_source_position(caller->source, way->span.end - 1).line,
      .kind = TM_SITE_OF_ACCESS,
      .detail = tm_format(arena, "%s:%u", way->file->source->path,
                          tm_source_position(way->file->source, open->span.start).line)};
  arrput(*probes, ((TmAccessProbe){way->file, open->span.start, site}));
}

void tm_find_accesses(TmProgram *program, TmArena *arena, TmChangedSite **sites) {
  TmCodebase *codebase = tm_surrounding_codebase(&program->around);
  TmAccessProbe *probes = NULL;
  TM_EACH(unit, program->units)
    TM_EACH(way, unit->ways_in) add_way_in(unit->files[0], way, arena, &probes);
  TM_EACH(file, program->files) {
    const TmSettings *settings = program->units->files[0]->settings;
    if ((*file)->settings) settings = (*file)->settings;
    TmFileLayouts *layouts = tm_layouts_new(
        codebase, (*file)->source,
        (TmFlowOptions){settings->release < TM_PRESERVE_BY_DEFAULT, settings->contiguity_checks});
    TM_EACH(bug, tm_layout_bugs(layouts))
      if (bug->kind != TM_BUG_FAKE) add_access(program, &bug->claim, arena, &probes);
    tm_layouts_free(layouts);
  }
  TM_EACH(file, program->files) tm_probe_accesses(*file, probes, arena, sites);
  arrfree(probes);
}
