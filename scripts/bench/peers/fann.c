/* FANN as a contender: one epoch of per-sample back-propagation on dense rows labelled 0 to 9.
 * usage: fann TRAIN ROWS TEST ROWS FEATURES HIDDEN RATE SEED, with files as bench/exchange.lua
 * writes them. Prints the seconds and the test accuracy in JSON. */
#include "base/clock.h"

#include <floatfann.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { CLASSES = 10 };

typedef struct Examples {
    size_t rows, features;
    float *x, *labels;
} Examples;

static float *read_as_floats(const char *stem, const char *suffix, size_t count)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", stem, suffix);
    FILE *file = fopen(path, "rb");
    float *values = calloc(count, sizeof *values);
    if (!file || !values)
        err(1, "%s", path);
    for (size_t i = 0; i < count; i++) {
        double value;
        if (fread_unlocked(&value, sizeof value, 1, file) != 1)
            errx(1, "%s is too short", path);
        values[i] = (float)value;
    }
    fclose(file);
    return values;
}

static unsigned whole(const char *text) { return (unsigned)strtoul(text, NULL, 10); }

static Examples read_examples(const char *stem, size_t rows, size_t features)
{
    return (Examples){rows, features, read_as_floats(stem, "values", rows * features),
                      read_as_floats(stem, "labels", rows)};
}

/* The textbook's network: logistic units and squared error, with no momentum. */
static struct fann *new_network(unsigned features, unsigned hidden, float rate, unsigned seed)
{
    struct fann *network = fann_create_standard(3, features, hidden, CLASSES);
    if (!network)
        errx(1, "cannot make the network");
    fann_set_activation_function_hidden(network, FANN_SIGMOID);
    fann_set_activation_function_output(network, FANN_SIGMOID);
    fann_set_train_error_function(network, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(network, rate);
    srand(seed);
    fann_randomize_weights(network, -0.1F, 0.1F);
    return network;
}

static void train_epoch(struct fann *network, const Examples *train)
{
    for (size_t i = 0; i < train->rows; i++) {
        float targets[CLASSES] = {0};
        targets[(size_t)train->labels[i]] = 1;
        fann_train(network, train->x + i * train->features, targets);
    }
}

static double accuracy(struct fann *network, const Examples *test)
{
    size_t right = 0;
    for (size_t i = 0; i < test->rows; i++) {
        const float *outputs = fann_run(network, test->x + i * test->features);
        size_t best = 0;
        for (size_t j = 1; j < CLASSES; j++)
            best = outputs[j] > outputs[best] ? j : best;
        right += best == (size_t)test->labels[i];
    }
    return (double)right / (double)test->rows;
}

int main(int argc, char **argv)
{
    if (argc != 9)
        errx(2, "usage: fann TRAIN ROWS TEST ROWS FEATURES HIDDEN RATE SEED");
    unsigned features = whole(argv[5]);
    Examples train = read_examples(argv[1], whole(argv[2]), features);
    Examples test = read_examples(argv[3], whole(argv[4]), features);
    struct fann *network =
        new_network(features, whole(argv[6]), strtof(argv[7], NULL), whole(argv[8]));

    double start = clock_seconds();
    train_epoch(network, &train);
    double seconds = clock_seconds() - start;
    printf("{\"seconds\": %f, \"accuracy\": %f}\n", seconds, accuracy(network, &test));

    fann_destroy(network);
    free(train.x);
    free(train.labels);
    free(test.x);
    free(test.labels);
    return 0;
}
