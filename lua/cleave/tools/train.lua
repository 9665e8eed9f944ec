--- cleave-train: from a data file to a cross-validated report and a saved pipeline.
local choose = require "cleave.tools.choose"
local cleave = require "cleave"
local command = require "cleave.tools.command"
local errors = require "cleave.errors"
local models = require "cleave.model"
local tables = require "cleave.tables"
local text = require "cleave.text"

local train = {
  name = "cleave-train",
  summary = "train a model on a data file",
  operands = "DATA",
  description = "Prepares DATA, cross-validates a model on it, fits it on every row and saves the pipeline.",
  example = "cleave-train penguins.csv --target species --set C=10 -o penguins.cleave",
}

local ROWS_PER_FOLD = 2
local METRICS = {
  classification = { "accuracy", "balanced_accuracy", "f1", "mcc" },
  regression = { "r2", "rmse", "mae" },
}

---@param parser table
function train.declare(parser)
  parser
    :argument("data", "A CSV, TSV, LIBSVM, ARFF, npy or IDX file, gzipped or not; - is standard input.")
    :argname "DATA"
  parser:option("--target", "The column to predict, by name or position. By default the last."):argname "COL"
  parser
    :option("--task", "classification or regression. By default the target's values decide.")
    :argname("TASK")
    :choices { "classification", "regression" }
  parser
    :option(
      "--model",
      table.concat(choose.built_in, ", ") .. ". A numeric target gets the family's regressor.",
      "svm"
    )
    :argname "NAME"
  parser
    :option("--set", "An option of the model, such as C=10 or hidden=64,32; may be repeated.")
    :argname("NAME=VALUE")
    :count "*"
  parser:flag("--tune", "Search for the options that --set leaves open.")
  parser:flag("--probability", "Fit an SVM's probabilities too, for cleave-predict --probability.")
  parser
    :option("--folds", "How many folds; 0 skips cross-validation.", "5")
    :argname("N")
    :convert(command.whole_number(0))
  parser:option("--seed", "Seeds the folds and the model."):argname("N"):convert(command.whole_number(0))
  parser:option("--test", "Also score the fitted model on this file."):argname "FILE"
  parser
    :option("-o --output", "Where to save the model. By default DATA's name with .cleave, in this folder.")
    :argname "MODEL"
  parser:option("--drop", "A column to leave out; may be repeated."):argname("COL"):count "*"
  parser:option("--categorical", "A column to read as text; may be repeated."):argname("COL"):count "*"
  parser:option("--labels", "The label file of an IDX or npy pair."):argname "FILE"
  parser:option("--test-labels", "The same for --test."):argname "FILE"
end

--- Checked first, so that a slip does not cost a long fit.
---@param arguments table
---@return string
local function output_path(arguments)
  local name = arguments.data:match("[^/]*$"):gsub("%.gz$", ""):gsub("(.)%.%w+$", "%1")
  local path = arguments.output or (name == "-" and "model" or name) .. ".cleave"
  if path == arguments.data or path == arguments.test then
    command.misuse("the model would replace the data in %s; name another file with -o", path)
  end
  local folder <close>, reason = io.open(path:match "^.*/" or ".")
  if not folder then
    errors.raise("cannot save the model in %s", reason)
  end
  return path
end

---@param arguments table
---@return cleave.Dataset data
---@return cleave.Dataset? test
local function read_data(arguments)
  local options = command.reading_options(arguments, "target", "task", "drop", "categorical", "labels")
  if arguments.model == "oneclass" and not (options.target or options.labels) then
    options.target = false
  end
  local data = cleave.load(arguments.data, options)
  if not data.y and options.target ~= false then
    errors.raise(
      "%s has no labels; name them with --target, or --labels for an IDX or npy pair",
      arguments.data
    )
  end
  options.target, options.labels = data.target or options.target, arguments.test_labels
  options.drop = not data.target and options.drop or nil -- named columns are matched, so extra ones do no harm
  return data, arguments.test and cleave.load(arguments.test, options)
end

--- Every fold must be left two classes to train on.
---@param data cleave.Dataset
---@param task cleave.Task
---@param folds integer
---@return boolean
local function has_enough_rows(data, task, folds)
  local counts, labelled, repeated = {}, 0, 0
  for _, label in ipairs(data.y) do
    if label == label then
      counts[label], labelled = (counts[label] or 0) + 1, labelled + 1
      repeated = repeated + (counts[label] == 2 and 1 or 0)
    end
  end
  return labelled >= ROWS_PER_FOLD * folds and (task == "regression" or repeated >= 2)
end

---@param title string
---@param body any
local function section(title, body)
  command.write(title, "\n  ", tostring(body):gsub("\n([^\n])", "\n  %1"), "\n\n")
end

--- Scores each row's prediction by the copy of the model that did not see it.
---@param pipeline cleave.Pipeline
---@param data cleave.Dataset
---@param task cleave.Task
---@param options table
---@return string
local function cross_validated(pipeline, data, task, options)
  local outcome, truth, predicted = cleave.out_of_fold(pipeline, data, options), {}, {}
  for row, label in ipairs(data.y) do
    if label == label then
      truth[#truth + 1], predicted[#truth + 1] = label, outcome[row]
    end
  end
  local report = text.table(tables.map(METRICS[task], function(name)
    return { name, text.format("%.4f", cleave.metrics[name](truth, predicted)) }
  end))
  if task == "regression" then
    return report
  end
  return ("%s\n\n%s\n\n%s"):format(
    report,
    cleave.metrics.confusion(truth, predicted),
    cleave.metrics.per_class(truth, predicted)
  )
end

--- Reports how well the pipeline does on rows that it has not seen, and gives it fitted on them all.
---@param pipeline cleave.Pipeline
---@param data cleave.Dataset
---@param arguments table
---@return cleave.Pipeline
local function judge_and_fit(pipeline, data, arguments)
  local task, folds = models.task_for(pipeline, data), arguments.folds
  local options, title = { folds = folds, seed = arguments.seed }, ("%d-fold cross-validation"):format(folds)
  if folds == 0 or task == "outliers" then
    return pipeline:fit(data)
  elseif not has_enough_rows(data, task, folds) then
    pipeline:fit(data)
    local shortage = task == "regression" and "rows" or "rows in each class"
    section(
      title,
      ("There are too few %s for it%s."):format(shortage, arguments.tune and ", or for tuning" or "")
    )
    return pipeline
  elseif arguments.tune then
    local tuned, sweep = cleave.tune(data, tables.merge(options, { model = pipeline }))
    section("Tuning by " .. title, sweep)
    return tuned
  end
  pipeline:fit(data)
  section(title, cross_validated(pipeline, data, task, options))
  return pipeline
end

---@param arguments table
function train.main(arguments)
  if arguments.folds == 1 or (arguments.folds == 0 and arguments.tune) then
    command.misuse "--folds must be at least 2, or 0 without --tune"
  end
  choose.family(arguments.model)
  local path = output_path(arguments)
  local data, test = read_data(arguments)
  local pipeline = choose.pipeline(arguments, data)
  section("Data", data)
  pipeline = judge_and_fit(pipeline, data, arguments)
  if arguments.probability and not models.has_probability(pipeline) then
    errors.notice("%s gives no probabilities; svm and mlp do, for classes", pipeline.model.family.name)
  end
  section("Model", pipeline)
  pipeline:save(path)
  command.write("Saved ", path, "\n")
  if test then
    section("\nTest on " .. arguments.test, cleave.evaluate(pipeline, test))
  end
end

return train
