#include "host/arguments.h"

#include <stdio.h>
#include <string.h>

static const char OPTIONS[] =
    "  -e code     run this Lua code\n"
    "  -i          open the prompt after the script\n"
    "  -l module   load a module into the global of that name\n"
    "  -l g=module load a module into the global g\n"
    "  -v          print the versions of cleave and Lua (also --version)\n"
    "  -E          disregard LUA_INIT, LUA_PATH, LUA_CPATH and the start-up file\n"
    "  -W          show Lua's warnings\n"
    "  --install-kernel\n"
    "              register the Jupyter kernel `cleave` for this user\n"
    "  --kernel file\n"
    "              be that kernel, for the connection in the file\n"
    "  --help      print this help\n"
    "  --          end the options\n"
    "  -           end the options and run standard input\n";

static void print_usage(FILE *stream, const Arguments *arguments)
{
    fprintf(stream, "usage: %s [options] [script [args]]\n%s", arguments->program, OPTIONS);
}

void arguments_print_help(const Arguments *arguments)
{
    print_usage(stdout, arguments);
    puts("\nRuns Lua 5.4 with perceptrons, neural networks and SVMs in the global `cleave`.\n"
         "With no script it opens a prompt, where ? gives a tour. For example:\n\n"
         "  cleave -e 'print(cleave.svm():fit(cleave.datasets.iris()))'\n"
         "  cleave -e 'print(cleave.help \"svm\")'");
}

static bool equal(const char *a, const char *b) { return strcmp(a, b) == 0; }

/* The value is the rest of the word, or else the next word if that is not an option. */
static bool read_value(OptionReader *reader, Option *option)
{
    option->value = reader->words[reader->next] + 2;
    if (*option->value)
        return true;
    option->value = reader->words[reader->next + 1];
    if (!option->value || *option->value == '-')
        return false;
    reader->next++;
    return true;
}

bool option_read(OptionReader *reader, Option *option)
{
    if (reader->next >= reader->count)
        return false;
    const char *word = reader->words[reader->next];
    if (word[0] != '-' || equal(word, "-") || equal(word, "--"))
        return false;
    *option = (Option){.letter = word[1]};
    if (equal(word, "--help") || equal(word, "--version"))
        option->letter = word[2];
    else if (option->letter == 'e' || option->letter == 'l')
        reader->fault = read_value(reader, option) ? OPTIONS_FINE : OPTION_LACKS_VALUE;
    else if (!strchr("ivEW", option->letter) || word[2] != '\0')
        reader->fault = OPTION_UNKNOWN;
    if (reader->fault != OPTIONS_FINE)
        return false;
    reader->next++;
    return true;
}

OptionReader arguments_options(const Arguments *arguments)
{
    return (OptionReader){.count = arguments->count, .words = arguments->words, .next = 1};
}

/* After "--", even "-" is the name of a file. */
static void find_script(Arguments *arguments, int position)
{
    bool literal = position < arguments->count && equal(arguments->words[position], "--");
    position += literal;
    if (position >= arguments->count)
        return;
    const char *word = arguments->words[position];
    arguments->script = position;
    arguments->script_path = literal || !equal(word, "-") ? word : NULL;
}

bool arguments_parse(Arguments *arguments, int count, char **words)
{
    const char *program = count > 0 && *words[0] ? words[0] : "cleave";
    *arguments = (Arguments){.count = count, .words = words, .program = program};
    arguments->install_kernel = count == 2 && equal(words[1], "--install-kernel");
    arguments->connection_file = count >= 3 && equal(words[1], "--kernel") ? words[2] : NULL;
    if (arguments->install_kernel || arguments->connection_file)
        return true;
    OptionReader reader = arguments_options(arguments);
    for (Option option; option_read(&reader, &option);) {
        arguments->help |= option.letter == 'h';
        arguments->version |= option.letter == 'v';
        arguments->interactive |= option.letter == 'i';
        arguments->has_statement |= option.letter == 'e';
        arguments->ignore_environment |= option.letter == 'E';
    }
    if (reader.fault == OPTIONS_FINE) {
        find_script(arguments, reader.next);
        return true;
    }
    if (reader.fault == OPTION_UNKNOWN)
        fprintf(stderr, "%s: unrecognized option '%s'\n", program, words[reader.next]);
    else
        fprintf(stderr, "%s: '%s' needs argument\n", program, words[reader.next]);
    print_usage(stderr, arguments);
    return false;
}
