--- How many bicycles will Seoul hire in an hour? Learns from UCI's SeoulBikeData.csv, saves the model,
--- and predicts with the saved model from a raw file.
local cleave = require "cleave"

local train_path, new_path = arg[1], arg[2] or arg[1]
if not train_path then
  io.stderr:write "usage: cleave bike_demand.lua TRAIN.csv [NEW.csv]\n"
  os.exit(2)
end

local hours = cleave.load(train_path, { target = "RentedBikeCount" })
local model = cleave.pipeline {
  cleave.formulas {
    "Hour = text(Hour)", -- demand has two peaks a day, so each hour gets a column
    "Raining = Rainfall > 0",
  },
  cleave.prepare { dates = { "Date" }, order = "dmy", drop = { "Seasons" } },
  cleave.transform_target(cleave.svr { C = 3, gamma = 0.01 }, "log1p"),
}

-- Shuffled folds would let the model see the hours on either side of a test hour. These test each
-- stretch of the year on a model that knows only what came before it.
print(cleave.cross_validate(model, hours, { folds = cleave.folds.time { folds = 11 }, metric = "mae" }))
model:fit(hours):save "bike_demand.cleave"

local new = cleave.load(new_path, { target = false })
local demand = cleave.load_model("bike_demand.cleave"):predict(new)
new:select({ "Date", "Hour" }):set("RentedBikeCount", demand):save "bike_demand_predictions.csv"
print "Wrote bike_demand.cleave and bike_demand_predictions.csv."
