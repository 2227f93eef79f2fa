/*
 * pb_map.h
 *	  Dropping a map's entries whose key comes again later.
 *
 * The keys go into a crit-bit tree, in which a key costs time in proportion to its own length. With
 * a hash table, chosen keys could make the time quadratic.
 */
#ifndef CORE_PROTOBUF_PB_MAP_H
#define CORE_PROTOBUF_PB_MAP_H

#include "core/protobuf/pb_walk.h"

/* A link is an entry's position, with this bit if it leads to the entry's fork and not its key. */
#define PB_FORK 0x80000000u

/* An entry's key, and the fork that adding it made. The key always lies under that fork. */
typedef struct PbKeyNode
{
	Value key;
	uint32_t links[2];
	uint32_t byte; /* the fork tests this bit of this byte */
	uint8_t bit;
	bool stays;
} PbKeyNode;

/* An element's place in the message, kept where its value will go. */
typedef union PbSlot
{
	PbSpan span;
	Value value;
} PbSlot;

/* A key reads as the bytes of an integer, or as a string's length and then the string. */
CORE_FN uint32_t
pb_key_length(Value key, bool is_string)
{
	return is_string ? 4 + key.length : 8;
}

CORE_FN uint8_t
pb_key_byte(Value key, bool is_string, uint32_t at)
{
	if (!is_string)
		return (uint8_t) ((uint64_t) key.i >> (8 * at));
	return at < 4 ? (uint8_t) (key.length >> (8 * at)) : key.bytes[at - 4];
}

/* Goes down, by a key, past the forks that test anything before this bit of this byte. */
CORE_FN uint32_t *
pb_keys_follow(PbKeyNode *nodes, uint32_t *link, Value key, bool is_string, uint32_t byte,
			   uint8_t bit)
{
	while (*link & PB_FORK)
	{
		PbKeyNode *fork = &nodes[*link & ~PB_FORK];

		if (fork->byte > byte || (fork->byte == byte && fork->bit >= bit))
			break;
		link = &fork->links[(pb_key_byte(key, is_string, fork->byte) & fork->bit) != 0];
	}
	return link;
}

/* False if the tree, which is not empty, has the key already. */
CORE_FN bool
pb_keys_add(PbKeyNode *nodes, uint32_t *root, uint32_t position, bool is_string)
{
	PbKeyNode *node = &nodes[position];
	uint32_t length = pb_key_length(node->key, is_string);
	Value nearest =
		nodes[*pb_keys_follow(nodes, root, node->key, is_string, length, 0) & ~PB_FORK].key;

	for (uint32_t at = 0; at < length; at++)
	{
		uint8_t byte = pb_key_byte(node->key, is_string, at);
		uint32_t difference = byte ^ pb_key_byte(nearest, is_string, at);

		if (difference == 0)
			continue;
		node->byte = at;
		node->bit = (uint8_t) (difference & (0 - difference));

		uint32_t *link = pb_keys_follow(nodes, root, node->key, is_string, at, node->bit);
		bool side = byte & node->bit;

		node->links[side] = position;
		node->links[!side] = *link;
		*link = position | PB_FORK;
		return true;
	}
	return false;
}

/* Of the entries of the map at this step, moves those that count to the front. Gives how many. */
CORE_COLD uint32_t
pb_map_settle(PbWalk *walk, uint32_t step, PbSlot *entries, uint32_t count)
{
	if (count <= 1)
		return count == 1 && pb_read_element(walk, entries[0].span, step).counts;

	PbKeyNode *nodes = (PbKeyNode *) pb_take_memory(walk, (uint64_t) count * sizeof(PbKeyNode));
	PbType type = pb_member(pb_step_note(walk->path, pb_path_step(walk->path, step)).members).type;
	uint32_t root = UINT32_MAX;
	uint32_t kept = 0;

	if (nodes == NULL)
		return 0;
	for (uint32_t i = 0; i < count; i++)
	{
		PbElement element = pb_read_element(walk, entries[i].span, step);

		nodes[i].key = element.key.is_null ? pb_zero(walk->path, type) : element.key;
		nodes[i].stays = element.counts;
	}
	for (uint32_t i = count; i-- > 0;)
	{
		PB_POLL();
		if (nodes[i].stays && root == UINT32_MAX)
			root = i;
		else if (nodes[i].stays)
			nodes[i].stays = pb_keys_add(nodes, &root, i, pb_type_in(type, PB_TYPES_DELIMITED));
	}
	for (uint32_t i = 0; i < count; i++)
		if (nodes[i].stays)
			entries[kept++].span = entries[i].span;
	return kept;
}

#endif /* CORE_PROTOBUF_PB_MAP_H */
