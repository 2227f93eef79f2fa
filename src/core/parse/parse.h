/*
 * parse.h
 *	  Reading numbers, booleans and times from text.
 *
 * Only the plain forms are read, whose meaning depends on no setting or version. Anything else is a
 * row error, and PostgreSQL then reads it or refuses it.
 */
#ifndef CORE_PARSE_PARSE_H
#define CORE_PARSE_PARSE_H

#include "core/datetime/datetime_calendar.h"
#include "core/scalar/decimal.h"
#include "core/scalar/text.h"

typedef enum NumberSyntax
{
	SYNTAX_INTEGER,
	SYNTAX_NUMERIC,
	SYNTAX_FLOAT /* as a numeric, which has no negative zero */
} NumberSyntax;

typedef enum TimePart
{
	PARSED_DATE,
	PARSED_LOCAL,  /* the timestamp as it is written */
	PARSED_OFFSET, /* its zone's, in microseconds east; or NULL */
	PARSED_TIME	   /* of a string that has only that */
} TimePart;

typedef struct Scanner
{
	Value text;
	uint32_t at;
} Scanner;

CORE_FN bool
scan_byte(Scanner *scanner, uint8_t byte)
{
	bool found =
		scanner->at < scanner->text.length && text_byte(scanner->text, scanner->at) == byte;

	scanner->at += found;
	return found;
}

/* Leaves out the spaces at either end. */
CORE_FN Scanner
scanner_of(Value text)
{
	Scanner scanner = {text_trimmed(text), 0};

	while (scan_byte(&scanner, ' '))
		continue;
	return scanner;
}

/* Appends digits to *number for as long as it fits a mantissa, and returns how many they were. */
CORE_COLD uint32_t
scan_digits(Scanner *scanner, Wide *number, uint32_t most)
{
	uint32_t count = 0;

	for (; count < most && scanner->at < scanner->text.length && mantissa_fits(*number); count++)
	{
		uint32_t digit = (uint32_t) text_byte(scanner->text, scanner->at) - '0';

		if (digit > 9)
			break;
		*number = *number * 10 + digit;
		scanner->at++;
	}
	return count;
}

/* Whether a minus came. */
CORE_FN bool
scan_sign(Scanner *scanner)
{
	return !scan_byte(scanner, '+') && scan_byte(scanner, '-');
}

CORE_COLD bool
parse_number(Value text, NumberSyntax syntax, Value *result)
{
	if (text.form == FORM_DIGITS)
		return decimal_make(text.i, 0, result);

	Scanner scanner = scanner_of(text);
	bool negative = scan_sign(&scanner);
	bool is_whole = syntax == SYNTAX_INTEGER;
	Wide mantissa = 0;
	Wide exponent = 0;
	uint32_t n_whole = scan_digits(&scanner, &mantissa, UINT32_MAX);
	int64_t scale =
		!is_whole && scan_byte(&scanner, '.') ? scan_digits(&scanner, &mantissa, UINT32_MAX) : 0;

	if (n_whole + scale == 0 || (syntax == SYNTAX_FLOAT && negative && mantissa == 0))
		return false;
	if (!is_whole && (scan_byte(&scanner, 'e') || scan_byte(&scanner, 'E')))
	{
		bool lowers = scan_sign(&scanner);

		if (scan_digits(&scanner, &exponent, 2) == 0)
			return false;
		scale += (int64_t) (lowers ? exponent : -exponent);
	}
	return scanner.at == scanner.text.length &&
		   mantissa_raise(&mantissa, (uint32_t) CORE_MAX(-scale, 0)) &&
		   decimal_make(negative ? -mantissa : mantissa, (uint32_t) CORE_MAX(scale, 0), result);
}

/* A short word as text_word() gives it. */
CORE_FN uint64_t
word_of(const char *letters)
{
	uint64_t word = 0;

	for (uint32_t i = 0; letters[i] != 0; i++)
		word |= (uint64_t) letters[i] << 8 * i;
	return word;
}

CORE_COLD bool
parse_boolean(Value text, Value *result)
{
	Scanner scanner = scanner_of(text);
	uint32_t length = scanner.text.length - scanner.at;
	uint64_t word = length <= 5 ? text_word(scanner.text, scanner.at, length) : 0;

	if (word & EACH_BYTE(0x80))
		return false;
	word = in_case(word, FORM_LOWER);
	*result = value_int(word == word_of("true") || word == 't' || word == word_of("yes") ||
						word == 'y' || word == word_of("on") || word == '1');
	return result->i || word == word_of("false") || word == 'f' || word == word_of("no") ||
		   word == 'n' || word == word_of("off") || word == '0';
}

/* Exactly so many digits, or -1. */
CORE_FN int32_t
scan_field(Scanner *scanner, uint32_t count)
{
	Wide number = 0;

	return scan_digits(scanner, &number, count) == count ? (int32_t) number : -1;
}

/* HH:MM, HH:MM:SS or HH:MM:SS.F, in microseconds; or -1. */
CORE_FN int64_t
scan_time(Scanner *scanner)
{
	int32_t hour = scan_field(scanner, 2);
	int32_t minute = scan_byte(scanner, ':') ? scan_field(scanner, 2) : -1;
	bool has_seconds = scan_byte(scanner, ':');
	int32_t second = has_seconds ? scan_field(scanner, 2) : 0;
	Wide fraction = 0;
	uint32_t n_digits = 0;

	if (has_seconds && scan_byte(scanner, '.') &&
		(n_digits = scan_digits(scanner, &fraction, 9)) == 0)
		return -1;
	if ((uint32_t) hour > 23 || (uint32_t) minute > 59 || (uint32_t) second > 59)
		return -1;

	/* PostgreSQL reads the fraction as a double. */
	return ((hour * 60 + minute) * 60 + second) * SECOND_MICROS +
		   (int64_t) rint((double) (uint32_t) fraction / (double) power_of_ten(n_digits) * 1e6);
}

/* Z, or a sign and HH, HHMM or HH:MM; or else nothing, which gives NULL. */
CORE_FN bool
scan_offset(Scanner *scanner, Value *offset)
{
	*offset = scanner->at == scanner->text.length ? value_null() : value_int(0);
	if (offset->is_null || scan_byte(scanner, 'Z'))
		return true;
	scan_byte(scanner, ' ');

	bool is_west = scan_byte(scanner, '-');
	int32_t hours = is_west || scan_byte(scanner, '+') ? scan_field(scanner, 2) : -1;
	int32_t minutes =
		scan_byte(scanner, ':') || scanner->at < scanner->text.length ? scan_field(scanner, 2) : 0;

	offset->i = (hours * 60 + minutes) * (is_west ? -MINUTE_MICROS : MINUTE_MICROS);
	return (uint32_t) hours <= 15 && (uint32_t) minutes <= 59;
}

CORE_COLD bool
parse_time(Value text, TimePart part, Value *result)
{
	Scanner scanner = scanner_of(text);
	Value offset = value_null();
	int64_t time = 0;
	int32_t day = 0;

	if (part != PARSED_TIME)
	{
		int32_t year = scan_field(&scanner, 4);
		int32_t month = scan_byte(&scanner, '-') ? scan_field(&scanner, 2) : -1;

		if (!scan_byte(&scanner, '-') || !calendar_day(year, month, scan_field(&scanner, 2), &day))
			return false;
	}
	if (part == PARSED_TIME || scan_byte(&scanner, 'T') || scan_byte(&scanner, ' '))
	{
		time = scan_time(&scanner);
		if (time < 0 || !scan_offset(&scanner, &offset))
			return false;
	}
	*result = part == PARSED_OFFSET ? offset
			  : part == PARSED_DATE ? value_int(day)
									: value_int(day * DAY_MICROS + time);
	return scanner.at == scanner.text.length;
}

#endif /* CORE_PARSE_PARSE_H */
