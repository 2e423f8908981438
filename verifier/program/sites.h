// The places where two versions differ, and the probes that tell when they have run. Every changed
// token leads to a site, so that none can pass unobserved.
#pragma once

#include "verifier/program/registrations.h"

enum { TM_BEFORE, TM_AFTER };

typedef enum {
  TM_SITE_MUST_RETURN,  // a call that returns must reach it
  TM_SITE_MAY_THROW,    // or else one that throws
  TM_SITE_UNOBSERVABLE, // no run would show all of its effect
  TM_SITE_OF_STATE,     // no change, but a use of something that outlives the call
  TM_SITE_OF_ACCESS,    // no change, but code that may count on a layout
} TmSiteKind;

typedef struct {
  const TmFile *file;
  uint32_t line;
  TmSiteKind kind;
  // The outcome that a condition must have, why a change is unobservable, the name of the state, or
  // the place of the access.
  const char *detail;
  const TmFile *home; // where that state is declared, if it is a global variable
  const char *tensor; // the parameter whose layout the access depends on, if that is known
} TmChangedSite;

typedef struct {
  TmFile *files[2]; // NULL in the version that lacks it
  bool differ;
  bool may_overload; // a unit that gains or loses this header calls a namesake of its functions
} TmFileVersions;

typedef struct {
  bool is_port;                  // to the stable ABI
  TmRegistration *registrations; // stb_ds array: the new version's, if so
} TmPortFacts;

// `pairs` holds every file of the two programs. Sets `differ` and the files' probed text, and
// appends to `sites`, whose indices the probes report. Both are stb_ds arrays.
TmPortFacts tm_probe_changes(const TmProgram programs[2], TmFileVersions *pairs, TmArena *arena,
                             TmChangedSite **sites);

typedef struct {
  const TmFile *file;
  uint32_t offset;
  TmChangedSite site;
} TmAccessProbe;

// The same for the accesses that the layout analysis cannot vouch for.
void tm_find_accesses(TmProgram *program, TmArena *arena, TmChangedSite **sites);
// Writes those of the probes (an stb_ds array) that are the file's, and appends their sites.
void tm_probe_accesses(TmFile *file, const TmAccessProbe *probes, TmArena *arena,
                       TmChangedSite **sites);
