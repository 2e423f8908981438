// JSON-RPC messages on standard input and output, framed by Content-Length.
#pragma once

#include "base/json.h"

// Zero it to start.
typedef struct {
  char *buffer; // what has been read and not yet used
} TmInbox;

// Returns false at the end of the input, or if the framing is lost. `*message` is NULL if the body
// is not JSON.
bool tm_receive(TmInbox *inbox, json_t **message);
// Whether the client has sent more.
bool tm_has_mail(const TmInbox *inbox);

// These take over their last argument.
void tm_respond(json_t *id, json_t *result);
void tm_notify(const char *method, json_t *parameters);
void tm_respond_with_error(json_t *id, int code, const char *message);
