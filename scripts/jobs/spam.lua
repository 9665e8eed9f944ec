--- Is a text message spam? Learns from Kaggle's copy of the SMS Spam Collection (Almeida and Gómez
--- Hidalgo), whose column v1 is the label and v2 the message. Further arguments are messages to judge.
local cleave = require "cleave"

if not arg[1] then
  io.stderr:write "usage: cleave spam.lua SPAM.csv [MESSAGE...]\n"
  os.exit(2)
end

local messages = cleave.load(arg[1], { target = "v1", encoding = "latin1" }):select { "v2" }
local model = cleave.pipeline { cleave.tfidf { ngrams = 2 }, cleave.linear_svm { C = 10 } }

print(cleave.cross_validate(model, messages))
model:fit(messages):save "spam.cleave"
print(model:top_weights "spam")

local filter = cleave.load_model "spam.cleave"
for _, message in ipairs(arg[2] and table.move(arg, 2, #arg, 1, {}) or { "Txt WIN to claim your free prize" }) do
  print(filter:predict { v2 = message }, message)
end
