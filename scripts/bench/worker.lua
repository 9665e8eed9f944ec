--- cleave as a contender. It reads one request a line and answers each with a line, in JSON.
local cleave = require "cleave"
local exchange = require "bench.exchange"
local files = require "cleave.files"
local native = require "cleave.native"
local tables = require "cleave.tables"

local MEGABYTE = 1 << 20
local FOLDS, WARM_UP_ROWS = 5, 200

--- The first release, which runs the portable workloads with this file, has no such clock.
local parallel_seconds = native.parallel_seconds or function()
  return 0
end

--- Seconds and peak memory of a call, then its result.
---@param call fun(): any
---@return bench.Run, any
local function measure(call)
  collectgarbage()
  local reset = assert(io.open("/proc/self/clear_refs", "w"))
  reset:write("5"):close() -- Linux then forgets the earlier peak.
  local start, parallel_before = cleave.clock(), parallel_seconds()
  local result = call()
  local seconds = cleave.clock() - start
  local run = {
    seconds = seconds,
    parallel_seconds = parallel_seconds() - parallel_before,
    peak_mb = files.read("/proc/self/status"):match "VmHWM:%s*(%d+)" / 1024,
  }
  return run, result
end

--- The workload's own limit, or else the data as doubles, one copy in floats, the cache and the model
--- with its optimiser, plus 10% and 32 MB.
---@param job table
---@param model cleave.Model
---@return number
local function memory_limit(job, model)
  if job.limit_mb then
    return job.limit_mb
  end
  local train = job.train
  local data_and_copy = train.entries * (train.sparse and 12 + 8 or 8 + 4)
  local cache = math.min((model.options.cache_mb or 0) * MEGABYTE, 4 * train.rows ^ 2)
  return (data_and_copy + cache + #model:dump()) * 1.1 / MEGABYTE + 32
end

---@param data cleave.Dataset
---@return cleave.Dataset
local function sample(data)
  return data:take(table.move(native.random(1):shuffle(tables.range(#data)), 1, WARM_UP_ROWS, 1, {}))
end

--- Each kind of work gets ready and warms up, then gives the function that makes one run.
---@type table<string, fun(job: table): fun(request: table): bench.Run>
local kinds = {}

---@param new_model fun(job: table, seed: integer): cleave.Model
---@return fun(job: table): fun(request: table): bench.Run
local function fitting(new_model)
  return function(job)
    local train = exchange.read(job.train)
    train = job.share and train:head(math.ceil(job.share * #train)) or train
    new_model(job, 1):fit(sample(train))
    return function(request)
      local model <close> = new_model(job, request.seed)
      local run = measure(function()
        model:fit(train)
      end)
      if request.judge then
        run.accuracy = job.test and model:score(exchange.read(job.test))
        run.objective = not job.stochastic and model.report.objective or nil
        run.limit_mb = memory_limit(job, model)
      end
      return run
    end
  end
end

for _, name in ipairs { "svm", "svr" } do
  kinds[name] = fitting(function(job)
    return cleave[name](job.options):with { cache_mb = job.cache_mb }
  end)
end

kinds.linear = fitting(function(job)
  return cleave.linear_svm(job.options)
end)

kinds.perceptron = fitting(function(job, seed)
  return cleave.perceptron(job.options):with { seed = seed }
end)

kinds.mlp = fitting(function(job, seed)
  return cleave.mlp(job.options):with { seed = seed, patience = false }
end)

kinds.conv = fitting(function(job, seed)
  local L = cleave.layers
  local layers = {
    L.conv { filters = 16 },
    L.pool(),
    L.conv { filters = 32 },
    L.pool(),
    L.dense { units = 128 },
    L.dropout { p = 0.3 },
  }
  return cleave
    .network(job.options)
    :with { input = { 28, 28 }, layers = layers, schedule = "cosine", seed = seed }
end)

kinds.bp = fitting(function(job, seed)
  return cleave.bp(job.options):with { seed = seed, init = "glorot" }
end)

function kinds.predict(job)
  local model = cleave.svm(job.options):fit(exchange.read(job.train))
  local test = exchange.read(job.test)
  local accuracy = model:score(test)
  return function()
    local run = measure(function()
      model:predict(test)
    end)
    run.accuracy = accuracy
    return run
  end
end

function kinds.knn(job)
  local data = exchange.read(job.train)
  cleave.knn():fit(sample(data)):score(sample(data))
  return function()
    local run, accuracy = measure(function()
      return cleave.knn():fit(data):score(data)
    end)
    run.accuracy = accuracy
    return run
  end
end

function kinds.grid(job)
  local data, svm = exchange.read(job.train), cleave.svm { cache_mb = job.cache_mb }
  local model = job.options.minmax and cleave.pipeline { cleave.minmax(), svm } or svm
  local folds = tables.map(tables.range(FOLDS), function()
    return {}
  end)
  for row = 1, #data do
    table.insert(folds[(row - 1) % FOLDS + 1], row)
  end
  cleave.sweep { model = model, data = sample(data), space = { C = { 1, 2 } } }
  return function()
    local run, search = measure(function()
      return cleave.sweep { model = model, data = data, space = job.options.space, folds = folds }
    end)
    run.accuracy = search.best.score
    return run
  end
end

function kinds.evaluate(job)
  local data = exchange.read(job.train)
  local model = cleave.mlp({ hidden = { 32 }, epochs = 2, task = "classification" }):fit(data)
  return function()
    return (measure(function()
      cleave.evaluate(model, data)
    end))
  end
end

function kinds.row(job)
  local data = exchange.read(job.train)
  local models = {
    svm = cleave.svm(),
    mlp = cleave.mlp { hidden = { 16 } },
    pipeline = cleave.pipeline { cleave.standardize(), cleave.svm() },
  }
  local model, rows = models[job.options.model]:fit(data), data:matrix():totable()
  return function()
    return (
      measure(function()
        for call = 1, job.options.calls do
          model:predict(rows[call % #rows + 1])
        end
      end)
    )
  end
end

function kinds.tune(job)
  local train, test = cleave.load(job.train.path, job.options):split { test = 0.2 }
  return function()
    local run, model = measure(function()
      return (cleave.tune(train))
    end)
    run.accuracy = model:score(test)
    return run
  end
end

function kinds.text(job)
  local function read(part)
    return cleave.load(job[part].path, { target = 1, header = false })
  end
  local model = cleave.pipeline { cleave.tfidf(job.options), cleave.linear_svm() }
  model:with({}):fit(sample(read "train"))
  return function(request)
    local run, fitted = measure(function()
      return model:with({}):fit(read "train")
    end)
    run.accuracy = request.judge and fitted:score(read "test") or nil
    return run
  end
end

function kinds.stream(job)
  local model = cleave.pipeline { cleave.prepare(), cleave.linear_svr() }
  return function()
    return (measure(function()
      model:fit(cleave.stream(job.train.path))
    end))
  end
end

function kinds.load(job)
  local function load()
    return cleave.load(job.train.path, { target = false })
  end
  load():close()
  return function()
    local run, data = measure(load)
    run.checksum = data:matrix():sum()
    return run
  end
end

--- Work on the table of sales. `check` sums what the work gave.
---@param work fun(sales: cleave.Dataset, job: table, shops: cleave.Dataset): any
---@param check fun(result: any): number
---@return fun(job: table): fun(request: table): bench.Run
local function on_sales(work, check)
  return function(job)
    local _ <close> = require("cleave.errors").divert_notices(function() end)
    local sales, shops = cleave.load(job.train.path), cleave.load(job.train.shops)
    work(sales:head(WARM_UP_ROWS), job, shops)
    return function(request)
      local run, result = measure(function()
        return work(sales, job, shops)
      end)
      run.checksum = request.judge and check(result) or nil
      return run
    end
  end
end

kinds.save = on_sales(function(sales, job)
  sales:save(job.train.path .. ".cleave.csv")
  return job.train.path .. ".cleave.csv"
end, function(path)
  return cleave.load(path):select("score"):matrix():sum()
end)

kinds.describe = on_sales(function(sales)
  return sales:describe()
end, function(description)
  return description.age.mean + description.age.missing + description.product.distinct
end)

kinds.sql = on_sales(function(sales, job, shops)
  return cleave.sql(job.options.query, { sales = sales, shops = shops })
end, function(answer)
  return answer:select({ "n", "mean" }):matrix():sum()
end)

local all_threads = cleave.threads()
local make_run
for line in io.lines() do
  if line == "" then
    break
  end
  local request = native.from_json(line)
  cleave.threads(request.threads or all_threads)
  make_run = make_run or kinds[request.job.kind](request.job)
  print(native.to_json(make_run(request)))
  io.flush()
end
