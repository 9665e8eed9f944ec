-- The samples, and one of each kind of model that came with format version 2.
local cleave = require "cleave"
local samples = require "spec.storage.samples"
local tables = require "cleave.tables"

local function clouds(labels)
  return function(count, seed)
    return samples.clouds(labels, count, seed)
  end
end

local function messages(count, seed)
  local random, rows, labels = cleave.random(seed), {}, {}
  for i = 1, count do
    labels[i] = i % 2 == 0 and "spam" or "ham"
    local words = (i % 2 == 0 and "win a prize" or "see you at noon") .. " code" .. random:integer(1, 9)
    rows[i] = { words, ("2024-03-%02d"):format(random:integer(1, 28)), random:normal() }
  end
  return cleave.dataset(rows, labels, { features = { "message", "sent", "size" } })
end

return function()
  local L, two, three = cleave.layers, clouds { 1, 2 }, clouds { "c", "a", "b" }
  local layers =
    { L.embed { frequencies = 2, units = 1 }, L.dense { units = 3 }, L.batch_norm(), L.rbf { units = 3 } }
  local words = cleave.columns { { "message", cleave.tfidf() }, { "sent", cleave.dates() } }
  return tables.merge(samples.models(), {
    layers = { cleave.network { layers = layers, epochs = 30, rate = 0.05 }, three },
    logistic = { cleave.linear_svm { loss = "logistic", penalty = "l1" }, three },
    ensemble = { cleave.ensemble { cleave.linear_svm(), cleave.hebb(), folds = 2 }, two },
    threshold = { cleave.threshold(cleave.calibrate(cleave.linear_svm()), { at = 0.4 }), two },
    target = {
      cleave.pipeline { cleave.pca(), cleave.transform_target(cleave.linear_svr(), "standardize") },
      clouds(),
    },
    text = {
      cleave.pipeline {
        cleave.formulas { "twice = 2 * size" },
        words,
        cleave.standardize(),
        cleave.linear_svm(),
      },
      messages,
    },
  })
end
