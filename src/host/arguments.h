/* The command line, which is lua5.4's with --help, --version and the Jupyter kernel's flags. */
#ifndef CLEAVE_HOST_ARGUMENTS_H
#define CLEAVE_HOST_ARGUMENTS_H

#include <stdbool.h>

typedef struct Option {
    char letter;       /* 'h' for --help and 'v' for --version */
    const char *value; /* of -e and -l */
} Option;

/* Walks over the options in order. */
typedef struct OptionReader {
    int count;
    char **words;
    int next;
    enum { OPTIONS_FINE, OPTION_UNKNOWN, OPTION_LACKS_VALUE } fault; /* of words[next] */
} OptionReader;

typedef struct Arguments {
    int count;
    char **words;
    const char *program;
    int script;                  /* its position among the words, or 0 */
    const char *script_path;     /* NULL for standard input */
    const char *connection_file; /* of --kernel */
    bool install_kernel;
    bool help, version, interactive, has_statement, ignore_environment;
} Arguments;

/* Prints the fault and the usage, and returns false, if the command line is wrong. */
bool arguments_parse(Arguments *arguments, int count, char **words);

OptionReader arguments_options(const Arguments *arguments);

/* False at the end of the options, or at a fault. */
bool option_read(OptionReader *reader, Option *option);

void arguments_print_help(const Arguments *arguments);

#endif
