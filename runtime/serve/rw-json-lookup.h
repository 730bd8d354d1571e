/* A lookup in the JSON that `recwire run` reads and prints, for people with curl. */
#pragma once

#include "lookup.rw.h"

/* The most memory that a byte of a batch's text, or of pooled values, takes on its way through. */
#define RW_JSON_BATCH_FACTOR 64
#define RW_JSON_RESULT_FACTOR 32

/* Returns: (nullable): a request in @arena. */
RwLookupRequest *rw_json_lookup_read (RwBinary text, RwArena *arena, GError **error);

/* @response has all the outputs of @model. Returns: (nullable) */
GBytes *rw_json_lookup_write (const RwLookupResponse *response, const RwModelDescription *model,
                              RwArena *arena, GError **error);
