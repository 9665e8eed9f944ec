--- The code of an exported C file. A stage's function takes its input, the room for its result, and
--- then its parameters in alphabetical order. PREFIX stands for the option `prefix`.
local source = require "cleave.export.source"
local tables = require "cleave.tables"

local runtime = { stages = {}, task_declarations = {}, tasks = {} }
local stages = runtime.stages

runtime.declarations = [=[
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A row is this many doubles, in the order of training. A missing value is NAN. */
extern const size_t PREFIX_features;

/* Their names, or one NULL if they have none. */
extern const char *const PREFIX_feature_names[];

/* What to put in a row for a text in the feature at that position, from 0. NULL is missing. */
double PREFIX_category(size_t feature, const char *text);

/* A prediction fails on a missing value that the model does not fill in, or without memory. */
]=]

runtime.task_declarations.classification = [=[

/* The label if all labels are numbers, else its position among the sorted labels. NAN on failure. */
double PREFIX_predict(const double *row);

/* The labels as text, in the order of the scores and probabilities. */
extern const size_t PREFIX_classes;
extern const char *const PREFIX_class_names[];

/* The label as text. NULL on failure. */
const char *PREFIX_label(const double *row);
]=]

runtime.task_declarations.regression = [=[

/* The first output. NAN on failure. */
double PREFIX_predict(const double *row);

/* Writes all PREFIX_outputs of them. Gives 0 on failure. */
extern const size_t PREFIX_outputs;
int PREFIX_predict_all(const double *row, double *outputs);
]=]

runtime.task_declarations.outliers = [=[

/* 1 for an inlier, -1 for an outlier, and NAN on failure. */
double PREFIX_predict(const double *row);
]=]

runtime.opening = [=[
typedef struct {
    double *at;
    size_t size;
} Vector;

typedef struct {
    size_t feature;
    int code;
    const char *text;
} Category;

static Vector vector(double *at, size_t size)
{
    Vector v;
    v.at = at;
    v.size = size;
    return v;
}

]=]

stages.finite = [=[
static int all_finite(Vector x)
{
    for (size_t j = 0; j < x.size; j++)
        if (!isfinite(x.at[j]))
            return 0;
    return 1;
}
]=]

stages.encode = [=[
static Vector encode(Vector x, Vector y, const double *centre, const double *fill,
                     const double *match, const double *offset, const size_t *source,
                     const double *spread, const double *unit, const double *width)
{
    for (size_t k = 0; k < y.size; k++) {
        double value = x.at[source[k] - 1];
        if (match[k] != 0) {
            y.at[k] = match[k] < 0 ? !isfinite(value) : value == match[k];
            continue;
        }
        if (!isfinite(value) && !isnan(fill[k]))
            value = fill[k];
        else if (unit[k] > 0)
            value = copysign(log(1 + fabs(value) / unit[k]), value);
        y.at[k] = (value - centre[k]) / spread[k] * width[k] + offset[k];
    }
    return y;
}
]=]

stages.normalize = [=[
static Vector normalize(Vector x, Vector y, int norm)
{
    double largest = 0, total = 0;
    for (size_t j = 0; j < x.size; j++)
        largest = fmax(largest, fabs(x.at[j]));
    if (largest == 0)
        return x;
    for (size_t j = 0; j < x.size; j++) {
        y.at[j] = x.at[j] / largest;
        total += norm == 2 ? y.at[j] * y.at[j] : fabs(y.at[j]);
    }
    for (size_t j = 0; norm != 0 && j < x.size; j++)
        y.at[j] /= norm == 2 ? sqrt(total) : total;
    return y;
}
]=]

stages.products = [=[
static Vector products(Vector x, Vector y, const size_t *factor, const size_t *parent)
{
    for (size_t k = 0; k < y.size; k++)
        y.at[k] = (parent[k] ? y.at[parent[k] - 1] : 1) * x.at[factor[k] - 1];
    return y;
}
]=]

stages.affine = [=[
static Vector affine(Vector x, Vector y, const double *biases, size_t repeats, const double *weights)
{
    size_t inputs = x.size / repeats, outputs = y.size / repeats;
    for (size_t part = 0; part < repeats; part++) {
        for (size_t k = 0; k < outputs; k++) {
            double sum = 0;
            for (size_t j = 0; j < inputs; j++)
                sum += weights[k * inputs + j] * x.at[part * inputs + j];
            y.at[part * outputs + k] = sum + biases[k];
        }
    }
    return y;
}
]=]

stages.scale = [=[
static Vector scale(Vector x, Vector y, const double *factors, const double *offsets)
{
    for (size_t k = 0; k < y.size; k++)
        y.at[k] = x.at[k] * factors[k] + offsets[k];
    return y;
}
]=]

stages.pick = [=[
static Vector pick(Vector x, Vector y, const size_t *source)
{
    for (size_t k = 0; k < y.size; k++)
        y.at[k] = source[k] ? x.at[source[k] - 1] : 0;
    return y;
}
]=]

stages.join = [=[
static Vector join(Vector x, Vector y, Vector other)
{
    for (size_t k = 0; k < y.size; k++)
        y.at[k] = k < x.size ? x.at[k] : other.at[k - x.size];
    return y;
}
]=]

stages.greatest = [=[
static Vector greatest(Vector x, Vector y)
{
    size_t group = x.size / y.size;
    for (size_t j = 0; j < x.size; j++)
        y.at[j / group] = j % group ? fmax(y.at[j / group], x.at[j]) : x.at[j];
    return y;
}
]=]

stages.softmax = [=[
static Vector softmax(Vector x, Vector y)
{
    double largest = x.at[0], total = 0;
    for (size_t k = 0; k < y.size; k++)
        largest = fmax(largest, x.at[k]);
    for (size_t k = 0; k < y.size; k++)
        total += y.at[k] = exp(x.at[k] - largest);
    for (size_t k = 0; k < y.size; k++)
        y.at[k] /= total;
    return y;
}
]=]

stages.dots = [=[
static Vector dots(Vector x, Vector y, const size_t *columns, const size_t *ends,
                   const double *values)
{
    for (size_t v = 0, k = 0; v < y.size; v++)
        for (y.at[v] = 0; k < ends[v]; k++)
            y.at[v] += values[k] * x.at[columns[k] - 1];
    return y;
}
]=]

stages.distances = [=[
static Vector distances(Vector x, Vector y, const size_t *columns, const size_t *ends,
                        const double *values)
{
    for (size_t v = 0, k = 0; v < y.size; v++) {
        double distance = 0;
        for (size_t j = 0; j < x.size; j++) {
            double difference = x.at[j] - (k < ends[v] && columns[k] == j + 1 ? values[k++] : 0);
            distance += difference * difference;
        }
        y.at[v] = distance;
    }
    return y;
}
]=]

stages.duels = [=[
static double share(Vector x, const double *coefficients, const size_t *ends, size_t owner)
{
    double sum = 0;
    for (size_t v = owner ? ends[owner - 1] : 0; v < ends[owner]; v++)
        sum += coefficients[v] * x.at[v];
    return sum;
}

/* A value for each pair of classes, positive where it speaks for the first. */
static Vector duels(Vector x, Vector y, size_t classes, const double *coefficients,
                    const size_t *ends, const double *rho)
{
    for (size_t i = 0, pair = 0; i < classes; i++)
        for (size_t j = i + 1; j < classes; j++, pair++)
            y.at[pair] = share(x, coefficients + (j - 1) * x.size, ends, i) +
                         share(x, coefficients + i * x.size, ends, j) - rho[pair];
    return y;
}
]=]

stages.votes = [=[
static Vector votes(Vector x, Vector y)
{
    for (size_t i = 0, pair = 0; i < y.size; i++)
        for (size_t j = i + 1; j < y.size; j++, pair++)
            y.at[x.at[pair] > 0 ? i : j] += 1;
    return y;
}
]=]

stages.couple = [=[
static double slope(const double *q, Vector p, size_t i)
{
    double sum = 0;
    for (size_t j = 0; j < p.size; j++)
        sum += q[i * p.size + j] * p.at[j];
    return sum;
}

/* One round of coordinate descent on p' Q p. Gives 0 once LIBSVM's stopping rule holds. */
static int improve(const double *q, Vector p, const size_t *order)
{
    double objective = 0, worst = 0;
    for (size_t i = 0; i < p.size; i++)
        objective += p.at[i] * slope(q, p, i);
    for (size_t i = 0; i < p.size; i++)
        worst = fmax(worst, fabs(slope(q, p, i) - objective));
    if (worst < 0.005 / (double)p.size)
        return 0;
    for (size_t turn = 0; turn < p.size; turn++) {
        size_t i = order[turn] - 1;
        double own = q[i * p.size + i], change = (objective - slope(q, p, i)) / own;
        objective = (objective + change * (change * own + 2 * slope(q, p, i))) / pow(1 + change, 2);
        p.at[i] += change;
        for (size_t j = 0; j < p.size; j++)
            p.at[j] /= 1 + change;
    }
    return 1;
}

/* Class probabilities from those of the pairs (Wu, Lin and Weng 2004). Q lies behind them. */
static Vector couple(Vector x, Vector p, const double *a, const double *b, const size_t *order)
{
    size_t k = p.size, rounds = k > 100 ? k : 100;
    double *q = p.at + k, r = 0;
    for (size_t i = 0, pair = 0; i < k; i++) {
        p.at[i] = 1 / (double)k;
        for (size_t j = i + 1; j < k; j++, pair++) {
            r = fmax(1e-7, fmin(1 - 1e-7, 1 / (1 + exp(a[pair] * x.at[pair] + b[pair]))));
            q[i * k + i] += (1 - r) * (1 - r);
            q[j * k + j] += r * r;
            q[i * k + j] = q[j * k + i] = r * (r - 1);
        }
    }
    if (k == 2) {
        p.at[0] = r;
        p.at[1] = 1 - r;
    }
    while (k > 2 && rounds > 0 && improve(q, p, order))
        rounds--;
    return p;
}
]=]

local MAP = [=[
static Vector NAME(Vector input, Vector output%s)
{
    for (size_t position = 0; position < input.size; position++) {
        double x = input.at[position];
        output.at[position] = %s;
    }
    return output;
}
]=]

local CODE = [=[
static Vector NAME(Vector input, Vector output%s)
{
    const double *x = input.at;
    double *y = output.at;
    size_t inputs = input.size, outputs = output.size;
    (void)inputs, (void)outputs;
%s
    return output;
}
]=]

--- Writes whole numbers as doubles, since 1 / 2 is 0 in C.
---@param formula string
---@return string
local function in_doubles(formula)
  return (
    formula:gsub("()(%f[%w_.]%d+%f[^%w_.])", function(at, digits)
      local is_exponent = formula:sub(1, at - 1):find "[%d.][eE][+-]$"
      return is_exponent and digits or digits .. ".0"
    end)
  )
end

--- The function of a stage that brings its own formula or code.
---@param stage cleave.ExportStage
---@return string
function runtime.generate(stage)
  local parameters = table.concat(tables.map(tables.sorted_keys(stage.parameters), function(name)
    return (type(stage.parameters[name]) == "number" and ", double " or ", const double *") .. name
  end))
  if stage.formula then
    return MAP:format(parameters, in_doubles(stage.formula))
  end
  return CODE:format(parameters, source.statements(stage, "c"))
end

runtime.closing = [=[
const size_t PREFIX_features = FEATURES;

double PREFIX_category(size_t feature, const char *text)
{
    if (!text)
        return NAN;
    for (const Category *category = CATEGORIES; category->text; category++)
        if (category->feature == feature && strcmp(category->text, text) == 0)
            return category->code;
    return 0;
}

/* Copies out the result of the stage at that position. */
static int compute(const double *row, size_t position, double *out)
{
    Vector results[STAGES + 1];
    double *buffer = (double *)calloc(BUFFER_SIZE, sizeof *buffer);
    if (!buffer)
        return 0;
    memcpy(buffer, row, FEATURES * sizeof *row);
    int computed = run_stages(buffer, results);
    if (computed)
        memcpy(out, results[position].at, results[position].size * sizeof *out);
    free(buffer);
    return computed;
}

static int score(const double *row, double *scores) { return compute(row, SCORES_AT, scores); }

]=]

--- NAME is `decision` or `probability`.
runtime.output_declaration = [=[

/* Writes the PREFIX_NAME_size values that cleave's model:NAME gives. Gives 0 on failure. */
extern const size_t PREFIX_NAME_size;
int PREFIX_NAME(const double *row, double *out);
]=]

runtime.output = [=[

const size_t PREFIX_NAME_size = %d;

int PREFIX_NAME(const double *row, double *out) { return compute(row, %d, out); }
]=]

runtime.tasks.classification = [=[
const size_t PREFIX_classes = sizeof VALUES / sizeof *VALUES;

/* Counts from 1, and gives 0 on failure. */
static size_t best_class(const double *row)
{
    double scores[SCORES];
    size_t count = sizeof ELIGIBLE / sizeof *ELIGIBLE, best = ELIGIBLE[0];
    if (!score(row, scores))
        return 0;
    if (SCORES == 1)
        return count == 1 || scores[0] == 0 ? ELIGIBLE[count - 1] : scores[0] > 0 ? 2 : 1;
    for (size_t k = 1; k < count; k++)
        if (scores[ELIGIBLE[k] - 1] > scores[best - 1])
            best = ELIGIBLE[k];
    return best;
}

double PREFIX_predict(const double *row)
{
    size_t best = best_class(row);
    return best ? VALUES[best - 1] : (double)NAN;
}

const char *PREFIX_label(const double *row)
{
    size_t best = best_class(row);
    return best ? PREFIX_class_names[best - 1] : NULL;
}
]=]

runtime.tasks.regression = [=[
const size_t PREFIX_outputs = SCORES;

int PREFIX_predict_all(const double *row, double *outputs) { return score(row, outputs); }

double PREFIX_predict(const double *row)
{
    double outputs[SCORES];
    return score(row, outputs) ? outputs[0] : (double)NAN;
}
]=]

runtime.tasks.outliers = [=[
double PREFIX_predict(const double *row)
{
    double value;
    return !score(row, &value) ? (double)NAN : value > 0 ? 1 : -1;
}
]=]

return runtime
