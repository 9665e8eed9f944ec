/* Lets SQLite read a dataset in place. Numbers are REAL, categories are TEXT, what is missing is
 * NULL, and `rowid` is the row's number. */
#ifndef CLEAVE_DATA_SQL_VIRTUAL_TABLE_H
#define CLEAVE_DATA_SQL_VIRTUAL_TABLE_H

#include "data/frame.h"

#include <sqlite3.h>

typedef struct NamedFrame {
    const char *name;
    const char *declaration; /* a CREATE TABLE statement with the frame's columns */
    Frame frame;
} NamedFrame;

/* The frame must outlive the connection. Gives one of SQLite's result codes. */
int virtual_table_add(sqlite3 *connection, NamedFrame *frame);

#endif
