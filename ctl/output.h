/* What the tool prints: text for people, in colour on a terminal; messages on standard error;
 * and JSON. */
#ifndef FASTCLOCK_CTL_OUTPUT_H
#define FASTCLOCK_CTL_OUTPUT_H

#include <json.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/ns.h"
#include "fastclock/format.h"

#define EXIT_USAGE 2

enum colour {
    NO_COLOUR = 0,
    BOLD = 1,
    RED = 31,
    GREEN = 32,
    YELLOW = 33
};

bool is_terminal(FILE *stream);
int terminal_columns(void);
/* To standard output, in colour only on a terminal. */
__attribute__((format(printf, 2, 3))) void print_in(enum colour colour, const char *format, ...);
/* Gives `status`, unless standard output could not be written. */
int flush_output(int status);
/* One line on standard error. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* The same, for wrong usage, after which the process ends. */
#define refuse(...) (complain(__VA_ARGS__), exit(EXIT_USAGE))

const char *rfc3339_text(int64_t ns, enum fastclock_precision precision,
                         char out[FASTCLOCK_RFC3339_BYTES]);

/* Each of these adds a member to a JSON object. */
void put_text(json_object *object, const char *key, const char *text);
void put_int(json_object *object, const char *key, int64_t value);
void put_uint(json_object *object, const char *key, uint64_t value);
void put_bool(json_object *object, const char *key, bool value);
void put_decimal(json_object *object, const char *key, double value);
void put_null(json_object *object, const char *key);
json_object *put_object(json_object *object, const char *key);
json_object *put_array(json_object *object, const char *key);
json_object *append_object(json_object *array);
/* Prints it and frees it. */
void print_json(json_object *object, bool one_line, FILE *stream);

#endif
