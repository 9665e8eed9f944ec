--- cleave-train: from a data file to a cross-validated report and a saved pipeline.
local auto = require "cleave.tools.auto"
local choose = require "cleave.tools.choose"
local cleave = require "cleave"
local command = require "cleave.tools.command"
local decide = require "cleave.tools.decide"
local errors = require "cleave.errors"
local files = require "cleave.files"
local forecast = require "cleave.tools.forecast"
local load = require "cleave.data.load"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local registry = require "cleave.registry"
local report = require "cleave.tools.report"
local stream = require "cleave.tools.stream"
local tables = require "cleave.tables"

local train = {
  name = "cleave-train",
  summary = "train a model on a data file",
  operands = "DATA",
  description = "Prepares DATA, cross-validates a model on it, fits it on every row and saves the pipeline.",
  example = "cleave-train penguins.csv --target species --set C=10 -o penguins.cleave",
}

local ROWS_PER_FOLD = 2
local PACKED = tables.positions { "gz", "xz", "bz2", "zst", "zip" }
--- Whole numbers look like a quantity when they are more than the digits, or when several have rare extremes.
local MOST_NUMBERED_CLASSES = 10
local LEAST_GRADES, RARE_SHARE = 5, 0.1

---@param parser table
function train.declare(parser)
  parser
    :argument("data", "A table, or any other file that cleave.load reads; - is standard input.")
    :argname "DATA"
  parser:option("--target", "The column to predict, by name or position. By default the last."):argname "COL"
  parser
    :option("--task", "classification or regression. By default the target's values decide.")
    :argname("TASK")
    :choices { "classification", "regression" }
  parser
    :option(
      "--model",
      table.concat(choose.built_in, ", ")
        .. ". By default svm, or linear_svm for text. A numeric target gets the family's regressor."
    )
    :argname "NAME"
  parser
    :option("--set", "An option of the model, such as C=10 or hidden=64,32; may be repeated.")
    :argname("NAME=VALUE")
    :count "*"
  parser:flag(
    "--stream",
    "Train on a file larger than memory, by default with linear_svm. Folds use a sample."
  )
  auto.declare(parser)
  parser:flag("--tune", "Search for the options that --set leaves open.")
  parser
    :option("--metric", "What --tune or --auto optimises and the report adds, such as f1 or auc.")
    :argname "NAME"
  parser:flag("--probability", "Fit an SVM's probabilities too, for cleave-predict --probability.")
  decide.declare(parser)
  parser
    :option("--transform-target", "Learn the log, log1p or standardize of a numeric target.")
    :argname("HOW")
    :choices { "log", "log1p", "standardize" }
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
  parser
    :option("--keep", "A column to use though it looks like an ID; may be repeated.")
    :argname("COL")
    :count "*"
  parser
    :option("--text", "Learn from the words of this column, or of all free text; may be repeated.")
    :argname("COL")
    :args("?")
    :count "*"
  parser
    :option("--dates", "Learn from the dates in this column, or from all dates; may be repeated.")
    :argname("COL")
    :args("?")
    :count "*"
  parser
    :option("--order", "Whether a date such as 01/02/2024 starts with the day or the month.")
    :argname("dmy|mdy")
    :choices { "dmy", "mdy" }
  parser:option("--weights", "The column of each row's weight."):argname "COL"
  parser:option("--groups", "The column of each row's group. A group stays within one fold."):argname "COL"
  parser:option("--categorical", "A column to read as text; may be repeated."):argname("COL"):count "*"
  parser:option("--labels", "The label file of an IDX or npy pair."):argname "FILE"
  parser:option("--test-labels", "The same for --test."):argname "FILE"
end

--- Checked first, so that a slip does not cost a long fit.
---@param arguments table
---@return string
local function output_path(arguments)
  local name = arguments.data:match "[^/]*$"
  name = (PACKED[name:match "%.(%w+)$"] and name:gsub("%.%w+$", "") or name):gsub("(.)%.%w+$", "%1")
  local path = arguments.output or (name == "-" and "model" or name) .. ".cleave"
  for _, flag in ipairs { "data", "test", "labels", "test_labels" } do
    local input = arguments[flag]
    if input and files.same(path, input == "-" and "/dev/stdin" or input) then
      command.misuse("the model would replace the data in %s; name another file with -o", path)
    end
  end
  files.check_writable(path)
  return path
end

--- Says so if classes that nobody asked for may be a quantity, such as an age or a grade.
---@param data cleave.Dataset
local function question_classes(data)
  local counts = {}
  for _, label in ipairs(data.y) do
    if type(label) ~= "number" then
      return
    elseif label == label then
      counts[label] = (counts[label] or 0) + 1
    end
  end
  local classes = tables.sorted_keys(counts)
  local commonest = math.max(
    0,
    table.unpack(tables.map(classes, function(class)
      return counts[class]
    end))
  )
  local graded = #classes >= LEAST_GRADES and counts[classes[#classes]] < RARE_SHARE * commonest
  if graded or #classes > MOST_NUMBERED_CLASSES then
    errors.notice(
      "the target's %d whole numbers are taken as classes; if they are a quantity, use --task regression",
      #classes
    )
  end
end

---@param arguments table
---@return cleave.Dataset data With --stream, a sample.
---@return cleave.Dataset|cleave.Stream|nil test
---@return cleave.Survey? survey With --stream.
local function read_data(arguments)
  local options =
    command.reading_options(arguments, "target", "task", "drop", "categorical", "labels", "weights", "groups")
  if choose.is_unsupervised(arguments.model) and not (options.target or options.labels) then
    options.target = false
  end
  local open = arguments.stream and cleave.stream or cleave.load
  local survey = arguments.stream and stream.survey(arguments, options) or nil
  local data = survey and survey.sample or open(arguments.data, options)
  if not data.y and options.target ~= false then
    errors.raise(
      "%s has no labels; name them with --target, or --labels for an IDX or npy pair",
      arguments.data
    )
  elseif data.task == "classification" and not arguments.task then
    question_classes(data)
  end
  options.target, options.labels = data.target or options.target, arguments.test_labels
  for _, name in ipairs(data.target and { "drop", "weights", "groups" } or {}) do
    options[name] = nil -- named columns are matched, so extra ones do no harm
  end
  return data, arguments.test and open(arguments.test, load.options_like(data.schema, options)), survey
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

--- Reports how well the model does on rows that it has not seen, and gives it fitted on them all.
---@param model cleave.Model
---@param data cleave.Dataset
---@param arguments table
---@return cleave.Model
local function judge_and_fit(model, data, arguments)
  local task, folds = models.task_for(model, data), arguments.folds
  local title = ("%d-fold cross-validation"):format(folds)
  local options = {
    folds = data.groups and folds > 0 and cleave.folds.group { folds = folds } or folds,
    seed = arguments.seed,
    metric = arguments.metric,
    positive = decide.positive(arguments, data),
  }
  if folds == 0 or task == "outliers" then
    return model:fit(data)
  elseif not has_enough_rows(data, task, folds) then
    model:fit(data)
    local shortage = task == "regression" and "rows" or "rows in each class"
    report.section(
      title,
      ("There are too few %s for it%s."):format(shortage, arguments.tune and ", or for tuning" or "")
    )
    return model
  elseif arguments.tune then
    local tuned, sweep = cleave.tune(data, tables.merge(options, { model = model }))
    report.section("Tuning by " .. title, sweep)
    return tuned
  end
  model:fit(data)
  report.section(title, report.cross_validation(model, data, task, options))
  return model
end

---@param arguments table
function train.main(arguments)
  if arguments.folds == 1 or (arguments.folds == 0 and arguments.tune) then
    command.misuse "--folds must be at least 2, or 0 without --tune"
  end
  auto.check(arguments)
  if arguments.model then
    choose.family(arguments.model)
  end
  if arguments.metric then
    command.check("--metric", registry.get, "metric", arguments.metric)
  end
  local path = output_path(arguments)
  local data, test, survey = read_data(arguments)
  local model = not arguments.auto and decide.wrap(choose.model(arguments, data), arguments, data)
  if arguments.metric then
    command.check(
      "--metric",
      measure.find,
      arguments.metric,
      model and models.task_for(model, data) or data.task
    )
  end
  if not model then
    model = auto.fit(data, arguments)
  elseif survey then
    model = stream.judge_and_fit(model, survey, arguments.folds > 0 and function(unfitted)
      return judge_and_fit(unfitted, data, arguments)
    end or nil)
  else
    report.section("Data", data)
    if not choose.is_precomputed(model) then
      forecast.tell(model, data, arguments)
    end
    model = judge_and_fit(model, data, arguments)
  end
  if arguments.probability and not models.has_probability(model) then
    errors.notice(
      "%s gives no probabilities; svm and mlp do, for classes, and --calibrate adds them",
      models.learner(model).family.name
    )
  end
  if not arguments.auto then -- its table of candidates has described the blend
    report.section("Model", model)
  end
  model:save(path)
  command.write("Saved ", path, "\n")
  if test then
    report.section(
      "\nTest on " .. arguments.test,
      cleave.evaluate(
        model,
        test,
        { metrics = { arguments.metric }, positive = decide.positive(arguments, data) }
      )
    )
  end
end

return train
