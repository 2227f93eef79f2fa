/*
 * patterns.c
 *	  Compiling a regular expression for the engine.
 *
 * PostgreSQL compiles it, to a tree of parts with an automaton each. Of those, the engine gets the
 * ones that lead to a group that is wanted. The backend keeps its latest patterns, as each is
 * translated several times for a query.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "common/compat.h"
#include "core/regex/groups.h"
#include "translate/regex/automata.h"
#include "translate/regex/patterns.h"

#define MOST_PATTERN_BYTES 4096
#define KEEP_PATTERNS 16

typedef struct Compilation
{
	Automata automata;
	StringInfoData parts;
	uint32 wanted;
	const char *trouble; /* the end of a sentence about the pattern */
} Compilation;

static uint32
own_group(const Compilation *compilation, const struct subre *node)
{
	return node->capno > 0 && node->capno <= MAX_GROUP ? compilation->wanted & 1u << node->capno
													   : 0;
}

/* The wanted groups that this node and its later siblings are, or hold. */
static uint32
groups_from(const Compilation *compilation, const struct subre *node)
{
	uint32 groups = 0;

	check_stack_depth();
	for (; node != NULL; node = node->sibling)
		groups |= own_group(compilation, node) | groups_from(compilation, node->child);
	return groups;
}

static int
reserve_part(Compilation *compilation)
{
	appendStringInfoSpaces(&compilation->parts, sizeof(RegexPart));
	return (int) compilation->automata.header.n_parts++;
}

static int
set_part(Compilation *compilation, int position, RegexPart part)
{
	((RegexPart *) compilation->parts.data)[position] = part;
	return position;
}

static int add_part(Compilation *compilation, const struct subre *node, bool is_run);

/* This alternative, or else one of the later ones. */
static int
add_choice(Compilation *compilation, const struct subre *node)
{
	if (node->sibling == NULL || groups_from(compilation, node) == 0)
		return add_part(compilation, node, false);

	int position = reserve_part(compilation);
	RegexPart part = {.kind = PART_CHOICE, .groups = groups_from(compilation, node)};

	part.children[0] = add_part(compilation, node, true);
	part.children[1] = add_choice(compilation, node->sibling);
	return set_part(compilation, position, part);
}

static void
add_children(Compilation *compilation, const struct subre *node, RegexPart *part)
{
	part->kind = node->op == '.' ? PART_PAIR : node->op == '*' ? PART_OPTION : PART_WRAPPER;
	if (node->op == '*' && node->max != 1)
		compilation->trouble = "repeats a group that is wanted";
	part->children[0] = node->op == '|' ? add_choice(compilation, node->child)
										: add_part(compilation, node->child, node->op != '(');
	if (node->op == '.')
		part->children[1] = add_part(compilation, node->child->sibling, true);
}

/* It gets an automaton only if the engine runs it. */
static int
add_part(Compilation *compilation, const struct subre *node, bool is_run)
{
	int position = reserve_part(compilation);
	uint32 inner = groups_from(compilation, node->child);
	RegexPart part = {.state =
						  is_run ? automata_add(&compilation->automata, &node->cnfa, false) : 0,
					  .groups = inner | own_group(compilation, node),
					  .group = own_group(compilation, node) != 0 ? node->capno : 0,
					  .kind = PART_LEAF,
					  .prefers_shorter = (node->flags & SHORTER) != 0};

	if (inner != 0)
		add_children(compilation, node, &part);
	return set_part(compilation, position, part);
}

typedef struct KeptPattern
{
	dlist_node link;
	PatternKey key;
	Pattern pattern;
	const char *trouble;
} KeptPattern;

static void
convert(const regex_t *compiled, KeptPattern *kept)
{
	struct guts *guts = (struct guts *) compiled->re_guts;
	Compilation compilation = {.wanted = kept->key.groups};
	Automata *automata = &compilation.automata;
	StringInfoData bytes;

	if (compiled->re_info & (REG_UBACKREF | REG_ULOOKAROUND))
	{
		kept->trouble = "has a back reference, or looks ahead or behind";
		return;
	}
	initStringInfo(&compilation.parts);
	automata_start(automata, &guts->cmap);
	automata->header.search = automata_add(automata, &guts->search, true);
	if (kept->key.groups != 0)
		add_part(&compilation, guts->tree, true);
	kept->trouble = automata_are_too_large(automata) ? "is too complex" : compilation.trouble;

	initStringInfo(&bytes);
	appendBinaryStringInfo(&bytes, (const char *) &automata->header, sizeof(Regex));
	appendBinaryStringInfo(&bytes, automata->ranges.data, automata->ranges.len);
	appendBinaryStringInfo(&bytes, compilation.parts.data, compilation.parts.len);
	appendBinaryStringInfo(&bytes, automata->moves.data, automata->moves.len);
	if (kept->trouble == NULL)
		kept->pattern = (Pattern){bytes.data, bytes.len, compiled->re_nsub > 0};
}

static void
compile(KeptPattern *kept)
{
	int length = (int) VARSIZE_ANY_EXHDR(kept->key.text);
	pg_wchar *characters = palloc((length + 1) * sizeof(pg_wchar));
	regex_t compiled;

	length = pg_mb2wchar_with_len(VARDATA_ANY(kept->key.text), characters, length);
	if (pg_regcomp(&compiled, characters, length, REG_ADVANCED | kept->key.flags,
				   kept->key.collation) != REG_OKAY)
	{
		/* A cancel is one way to fail. */
		CHECK_FOR_INTERRUPTS();
		kept->trouble = "is not valid";
		return;
	}
	PG_TRY();
	{
		convert(&compiled, kept);
	}
	PG_FINALLY();
	{
		pg_regfree(&compiled);
	}
	PG_END_TRY();
}

/* In one piece, which lasts until it is freed. */
static KeptPattern *
make_pattern(PatternKey key)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pg_gpu pattern", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	KeptPattern made = {.key = key};
	size_t size = VARSIZE_ANY(key.text);

	compile(&made);
	MemoryContextSwitchTo(caller);

	KeptPattern *kept =
		MemoryContextAlloc(TopMemoryContext, sizeof(made) + size + made.pattern.length);

	*kept = made;
	kept->key.text = memcpy(kept + 1, key.text, size);
	if (made.trouble == NULL)
		kept->pattern.bytes =
			memcpy((char *) (kept + 1) + size, made.pattern.bytes, made.pattern.length);
	MemoryContextDelete(scratch);
	return kept;
}

static bool
keys_match(PatternKey a, PatternKey b)
{
	return a.flags == b.flags && a.collation == b.collation && a.groups == b.groups &&
		   VARSIZE_ANY(a.text) == VARSIZE_ANY(b.text) &&
		   memcmp(a.text, b.text, VARSIZE_ANY(a.text)) == 0;
}

static KeptPattern *
find_pattern(PatternKey key)
{
	static dlist_head patterns = DLIST_STATIC_INIT(patterns); /* the most recently used first */
	dlist_mutable_iter iter;
	int count = 0;

	dlist_foreach_modify (iter, &patterns)
	{
		KeptPattern *kept = dlist_container(KeptPattern, link, iter.cur);

		if (keys_match(kept->key, key))
		{
			dlist_move_head(&patterns, iter.cur);
			return kept;
		}
		if (++count == KEEP_PATTERNS)
		{
			dlist_delete(iter.cur);
			pfree(kept);
		}
	}

	KeptPattern *made = make_pattern(key);

	dlist_push_head(&patterns, &made->link);
	return made;
}

const Pattern *
compile_pattern(PatternKey key, Refusal *refusal)
{
	const KeptPattern *kept =
		VARSIZE_ANY_EXHDR(key.text) <= MOST_PATTERN_BYTES ? find_pattern(key) : NULL;

	if (kept != NULL && kept->trouble == NULL)
		return &kept->pattern;
	gate_refuse(refusal, "Use a simpler pattern.", "the regular expression %s",
				kept != NULL ? kept->trouble : "is too long");
	return NULL;
}
