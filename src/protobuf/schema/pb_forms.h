/*
 * pb_forms.h
 *	  Telling what bytes are, when they are not the protobuf message that was expected.
 */
#ifndef PROTOBUF_SCHEMA_PB_FORMS_H
#define PROTOBUF_SCHEMA_PB_FORMS_H

#include "core/protobuf/pb_path.h"

#define PB_DECOMPRESS_HINT "Decompress messages before storing them."

/* The name of the compressed format or archive that the bytes begin as, or NULL. */
extern const char *pb_compression_name(PbBytes bytes);

/* True if the bytes have no control characters but white space. */
extern bool pb_is_printable(PbBytes bytes);

/* True for printable bytes between braces or square brackets. */
extern bool pb_looks_like_json(PbBytes bytes);

typedef struct PbGuess
{
	const char *form; /* ends the sentence "The value looks like ..."; NULL if nothing fits */
	const char *remedy;
} PbGuess;

/* Takes any bytes. They are taken for a bare message only if "is_framed" says that none was due. */
extern PbGuess pb_guess_form(PbBytes bytes, bool is_framed);

#endif /* PROTOBUF_SCHEMA_PB_FORMS_H */
