--- Who survived the Titanic? Learns from Kaggle's train.csv, saves the model, and predicts with the
--- saved model from a raw file.
local cleave = require "cleave"

local train_path, new_path = arg[1], arg[2] or arg[1]
if not train_path then
  io.stderr:write "usage: cleave titanic.lua TRAIN.csv [NEW.csv]\n"
  os.exit(2)
end

local passengers = cleave.load(train_path, { target = "Survived" })
local model = cleave.pipeline {
  cleave.formulas {
    "Title = before(after(Name, ', '), '.')", -- "Braund, Mr. Owen" gives "Mr"
    "Family = SibSp + Parch + 1",
    "FareEach = Fare / Family",
    "Deck = left(Cabin, 1)",
  },
  cleave.prepare { drop = { "PassengerId", "Name", "Ticket", "Cabin" } },
  cleave.svm(),
}

print(cleave.cross_validate(model, passengers))
model:fit(passengers):save "titanic.cleave"

local new = cleave.load(new_path, { target = false })
local survived = cleave.load_model("titanic.cleave"):predict(new)
new:select({ "PassengerId" }):set("Survived", survived):save "titanic_predictions.csv"
print "Wrote titanic.cleave and titanic_predictions.csv."
