/* view.h - the bytes of a file that a rank sees, as a stream. A position counts bytes of that
 * stream, an offset bytes of the file, and a pointer etypes. */
#pragma once

#include "comm/info.h"
#include "io/representation.h"
#include "type/strides.h"

struct file;

struct view {
    int64_t displacement;
    struct datatype *etype, *filetype; /* as the user gave them; held */
    const struct representation *representation;
    int64_t etype_size;      /* in the file */
    struct datatype *stored; /* the filetype as it lies in the file; held */
    struct buffer stream;    /* at NULL: its offsets count from origin */
    int64_t origin;
    int64_t ascending; /* offsets rise with positions up to this one */
    int64_t mean_piece;
};

#define DISPLACEMENT_CURRENT INT64_MIN

/* MPI's calls. The datatypes that view_get gives are references for the user. any_order lets
 * displacements pass that the standard forbids. */
enum error view_set(struct file *file, int64_t displacement, struct datatype *etype,
                    struct datatype *filetype, const char *representation, struct info *hints,
                    bool any_order);
enum error view_get(struct file *file, int64_t *displacement, struct datatype **etype,
                    struct datatype **filetype, char *representation);
enum error view_get_byte_offset(struct file *file, int64_t pointer, int64_t *offset);
enum error view_get_type_extent(struct file *file, struct datatype *type, int64_t *extent);

/* The view that a file starts with. */
void view_open(struct view *view);
void view_close(struct view *view);

/* The position of a pointer. Fails unless it and length bytes after it can lie in a file. */
enum error view_locate(const struct view *view, int64_t pointer, int64_t length, int64_t *position);

/* The rest need no lock. */
int64_t view_offset(const struct view *view, int64_t position);

/* The first position from low to high whose offset is at least this; high if there is none.
 * Offsets rise over that range. */
int64_t view_search(const struct view *view, int64_t offset, int64_t low, int64_t high);

/* The pointer just past a file of this size. */
int64_t view_end(const struct view *view, int64_t size);

/* From the lowest offset that a range of the stream touches to past the highest, or wider where
 * offsets do not rise. */
struct piece view_span(const struct view *view, int64_t position, int64_t length);
