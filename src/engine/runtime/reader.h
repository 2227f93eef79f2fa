/*
 * reader.h
 *	  Taking a request's arrays one after another, within its bounds.
 */
#ifndef ENGINE_RUNTIME_READER_H
#define ENGINE_RUNTIME_READER_H

#include "engine/runtime/work.h"

typedef struct Reader
{
	Work *work;
	const uint8_t *next;
	uint64_t left;
} Reader;

/* NULL if the job has failed, or fails now because the request is too short. */
static inline const void *
reader_take(Reader *reader, uint64_t count, size_t size)
{
	const void *array = reader->next;
	uint64_t bytes = round_up(count * size, 8);

	if (bytes > reader->left)
		work_fail(reader->work, STATUS_BAD_REQUEST, "a request is shorter than its contents");
	if (work_failed(reader->work))
		return NULL;
	reader->next += bytes;
	reader->left -= bytes;
	return array;
}

static inline const uint64_t *
reader_bitmap(Reader *reader, uint32_t bits)
{
	const uint64_t *bitmap = reader_take(reader, bitmap_words(bits), sizeof(uint64_t));

	if (bitmap != NULL && bits % 64 != 0 && bitmap[bits / 64] >> (bits % 64) != 0)
		work_fail(reader->work, STATUS_BAD_REQUEST, "a bitmap has bits past its end");
	return work_failed(reader->work) ? NULL : bitmap;
}

#endif /* ENGINE_RUNTIME_READER_H */
