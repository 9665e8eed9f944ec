-- An earlier release runs this, to fill a folder with its models, their answers and a journal.
-- Usage: cleave write.lua FOLDER
local cleave = require "cleave"
local json = require "dkjson"
local work = require "spec.release.work"

local folder, expected = arg[1], { models = {}, resumed = {}, best = {} }

for name, case in pairs(work.models) do
  local model, data, path = case[1], case[2](), ("%s/%s.cleave"):format(folder, name)
  model:fit(data):save(path)
  expected.models[name] = work.answers(model, data)
  if case[3] then
    expected.resumed[name] = work.answers(cleave.load_model(path):fit(data, { resume = true }), data)
  end
end

for name, options_for in pairs(work.sweeps) do
  local options = options_for { 1, 3 }
  options.journal = folder .. "/journal.db"
  expected.best[name] = cleave.sweep(options).best.score
end

local file <close> = assert(io.open(folder .. "/expected.json", "w"))
assert(file:write(json.encode(expected)))
