--- What does a house in Ames, Iowa sell for? Learns from Kaggle's train.csv (De Cock's data), saves the
--- model, and predicts with the saved model from a raw file.
local cleave = require "cleave"

local train_path, new_path = arg[1], arg[2] or arg[1]
if not train_path then
  io.stderr:write "usage: cleave house_prices.lua TRAIN.csv [NEW.csv]\n"
  os.exit(2)
end

local houses = cleave.load(train_path, { target = "SalePrice" })
local model = cleave.pipeline {
  cleave.formulas {
    "Area = log(GrLivArea + fill(TotalBsmtSF, 0))",
    "Baths = FullBath + HalfBath / 2 + fill(BsmtFullBath + BsmtHalfBath / 2, 0)",
    "Age = YrSold - YearBuilt",
    "MSSubClass = text(MSSubClass)", -- a code for the kind of house, not an amount
  },
  cleave.prepare { drop = { "Id" } },
  -- On a logarithm, an error of a tenth counts the same for a cheap house and a dear one.
  cleave.transform_target(cleave.svr { C = 1, gamma = 0.002, epsilon = 0.03 }, "log"),
}

print(cleave.cross_validate(model, houses, { metric = "mae" }))
model:fit(houses):save "house_prices.cleave"

local new = cleave.load(new_path, { target = false })
local prices = cleave.load_model("house_prices.cleave"):predict(new)
new:select({ "Id" }):set("SalePrice", prices):save "house_prices_predictions.csv"
print "Wrote house_prices.cleave and house_prices_predictions.csv."
