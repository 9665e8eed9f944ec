--- `make bench-accuracy`: the test error of `cleave.auto` beside CatBoost's and LightGBM's, all with
--- their defaults. ONLY picks tables, and RUNS is the number of seeds.
local cleave = require "cleave"
local contenders = require "bench.contenders"
local files = require "cleave.files"
local native = require "cleave.native"
local report = require "bench.report"
local settings = require "bench.settings"
local sources = require "bench.sources"
local tables = require "cleave.tables"

local MAX_ROWS, TEST_SHARE, SEEDS = 20000, 0.2, 3
local PEERS = { "CatBoost", "LightGBM" }
local MUSTS = { mean = 0.97, median = 1, worst = 1.15, seconds = 45 }

-- stylua: ignore
local TABLES = {
  { name = "magic", path = "tables/magic.tsv.gz", task = "classification" },
  { name = "churn", path = "tables/churn.tsv.gz", task = "classification" },
  { name = "bank", path = "tables/bank-full.csv", task = "classification" },
  { name = "telco", path = "tables/telco.csv", task = "classification" },
  { name = "fars", path = "tables/fars.tsv.gz", task = "classification" },
  { name = "adult", path = "csv/adult.data", task = "classification" },
  { name = "california", path = "tables/california.csv", task = "regression", target = "median_house_value" },
  { name = "cpu_act", path = "tables/cpu_act.tsv.gz", task = "regression" },
  { name = "pol", path = "tables/pol.tsv.gz", task = "regression" },
  { name = "ames", path = "tables/ames_train.csv", task = "regression" },
  { name = "bikes", path = "tables/SeoulBikeData.csv", task = "regression", target = "RentedBikeCount" },
  { name = "wine", path = "csv/winequality-white.csv", task = "regression" },
}

---@alias bench.Score { error: number, seconds: number }

--- Shuffles the rows, keeps at most MAX_ROWS, and gives the first four fifths and the last.
---@param data cleave.Dataset
---@param seed integer
---@return cleave.Dataset, cleave.Dataset
local function split(data, seed)
  local order, count = cleave.random(seed):permutation(#data), settings.scaled(math.min(#data, MAX_ROWS))
  local cut = count - math.floor(TEST_SHARE * count)
  return data:take(table.move(order, 1, cut, 1, {})), data:take(table.move(order, cut + 1, count, 1, {}))
end

--- The peers take most of the time and do not change with cleave, so their scores are kept.
---@param peer string
---@param name string Of this split of this table.
---@param train cleave.Dataset
---@param test cleave.Dataset
---@return bench.Score
local function peer_score(peer, name, train, test)
  local path = ("%sscores/%s-%s"):format(settings.peers:gsub("bin/$", ""), peer, name)
  if not sources.exists(path) then
    assert(os.execute(contenders.command("mkdir", "-p", (path:match "^(.*)/"))))
    train:save(path .. ".train.csv")
    test:save(path .. ".test.csv")
    local python, script = settings.peers .. "python", "scripts/bench/peers/boosting.py"
    local score =
      contenders.answer_of(python, script, peer, train.task, path .. ".train.csv", path .. ".test.csv")
    os.remove(path .. ".train.csv")
    os.remove(path .. ".test.csv")
    files.write(path, native.to_json(assert(score, peer .. " failed")))
  end
  return native.from_json(files.read(path))
end

---@param train cleave.Dataset
---@param test cleave.Dataset
---@return bench.Score
local function our_score(train, test)
  local start = cleave.clock()
  local model <close> = cleave.auto(train)
  local seconds, truth, predicted = cleave.clock() - start, test:labels(), model:predict(test)
  local regression = train.task == "regression"
  return {
    error = regression and cleave.metrics.rmse(truth, predicted)
      or 1 - cleave.metrics.accuracy(truth, predicted),
    seconds = seconds,
  }
end

--- Each contender's mean score over the seeds, and the rows trained on.
---@param entry table
---@return table<string, bench.Score>, integer
local function scores_on(entry)
  local data =
    cleave.load(settings.public_data .. "/" .. entry.path, { target = entry.target, task = entry.task })
  local means, seeds, rows = {}, settings.runs or SEEDS, 0
  local function add(contender, score)
    local mean = means[contender] or { error = 0, seconds = 0 }
    means[contender] =
      { error = mean.error + score.error / seeds, seconds = mean.seconds + score.seconds / seeds }
  end
  for seed = 1, seeds do
    local train, test = split(data, seed)
    for _, peer in ipairs(PEERS) do
      add(peer, peer_score(peer, ("%s-%d-%d"):format(entry.name, #train, seed), train, test))
    end
    add("cleave", our_score(train, test))
    rows = #train
  end
  return means, rows
end

---@param ratios number[]
---@param slowest number
local function summarize(ratios, slowest)
  table.sort(ratios)
  local figures = {
    { "Error over CatBoost's, geometric mean", math.exp(cleave.matrix(ratios):log():mean()), MUSTS.mean },
    { "The same, median", (ratios[(#ratios + 1) // 2] + ratios[#ratios // 2 + 1]) / 2, MUSTS.median },
    { "The same, worst table", ratios[#ratios], MUSTS.worst },
    { "Seconds, slowest table", slowest, MUSTS.seconds },
  }
  report.header { "cleave.auto", "Measured", "Must", "Reached" }
  for _, figure in ipairs(figures) do
    local title, measured, must = figure[1], figure[2], figure[3]
    report.row { title, ("%.3g"):format(measured), tostring(must), measured <= must and "met" or "**missed**" }
  end
end

assert(settings.public_data, "set CLEAVE_TEST_DATA to the folder of the public tables")
local wanted = {}
for name in (settings.only or ""):gmatch "[^, ]+" do
  wanted[name] = true
end
local _ <close> = require("cleave.errors").divert_notices(function() end)
local ratios, slowest = {}, 0
report.header {
  "Table",
  "Training rows",
  "Error",
  "cleave",
  "CatBoost",
  "LightGBM",
  "Over CatBoost's",
  "cleave, s",
}
for _, entry in ipairs(TABLES) do
  if not settings.only or wanted[entry.name] then
    local scores, rows = scores_on(entry)
    local ratio = scores.cleave.error / scores.CatBoost.error
    table.insert(ratios, ratio)
    slowest = math.max(slowest, scores.cleave.seconds)
    local cells = { entry.name, tostring(rows), entry.task == "regression" and "RMSE" or "Share wrong" }
    for _, contender in ipairs { "cleave", table.unpack(PEERS) } do
      table.insert(
        cells,
        (scores[contender].error < 1e4 and "%.4g" or "%.0f"):format(scores[contender].error)
      )
    end
    report.row(tables.append(cells, { ("%.3f"):format(ratio), ("%.1f"):format(scores.cleave.seconds) }))
  end
end
assert(#ratios > 0, "ONLY names no table")
summarize(ratios, slowest)
