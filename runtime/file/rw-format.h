/* The model file: a preamble, the manifest, preload blobs, and the tables last.
 * docs/file-format.md is its definition. */
#pragma once

#include "manifest.rw.h"
#include "runtime/file/rw-input-file.h"
#include "runtime/program/rw-output-file.h"
#include "runtime/tables/rw-weight-private.h"

#include <recwire/rw-archive.h>

/* The newest format. A file is written in the oldest one that can hold it. */
#define RW_FORMAT_VERSION 2

extern const RwFileKind rw_model_file_kind;

typedef struct
{
  const RwManifest *manifest;
  guint64 end; /* of the manifest, in the file */
} RwFileHead;

/* The blobs that the file may hold. */
static inline const RwBlobList *
rw_format_list_blobs (const RwManifest *manifest)
{
  return manifest->delta != NULL ? &manifest->delta->blobs : &manifest->blobs;
}

/* Whether it holds the bytes of @blob, which is one of those. */
static inline gboolean
rw_format_stores_blob (const RwManifest *manifest, const RwBlob *blob)
{
  return manifest->has_weights || manifest->delta != NULL
         || (manifest->part == RW_MODEL_PART_COMPUTE && blob->kind == RW_WEIGHT_KIND_PRELOAD);
}

/* Reads the preamble and the manifest, and checks them against each other and the file's length. */
gboolean rw_format_read_head (const RwInputFile *file, RwArena *arena, RwFileHead *head,
                              GError **error);

/* Gives a table that is larger than one block a checksum for each. */
void rw_format_choose_blocks (RwBlob *blob);

/* Gives each blob its offset, and the manifest its file_bytes. Room is left for the head that
 * rw_format_encode_head() will make once the checksums are known. */
gboolean rw_format_lay_out (RwManifest *manifest, GError **error);

/* The revision that the file holds, or that a delta makes. */
RwRevision rw_format_get_revision (const RwManifest *manifest);

/* Sets the id of @hash to one that only an equal manifest has. */
gboolean rw_format_hash (const RwManifest *manifest, RwRevision *hash, GError **error);

/* Returns: (nullable): the preamble and the manifest, with a new model id if it is an export. */
GBytes *rw_format_encode_head (const RwManifest *manifest, GError **error);

/* Sets @sample to the one that an export stores, if any. It lives in @arena and borrows from
 * @options. The caller adds to each blob's largest_error what writing it loses.
 * @readers holds an RwRowReader for each weight, or none if no weights are written. */
gboolean rw_sample_plan (const RwModel *model, const RwExportOptions *options,
                         const GPtrArray *readers, RwArena *arena, RwStoredSample **sample,
                         GError **error);

/* Checks a sample against @model. Returns: (transfer full) (nullable): its batch. */
RwKeyedJaggedTensor *rw_sample_load (const RwStoredSample *self, const RwModel *model,
                                     GError **error);
