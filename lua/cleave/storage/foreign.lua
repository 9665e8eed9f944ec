--- What LIBSVM's and LIBLINEAR's model files share: a header of "name value ..." lines, whole-number
--- labels in the order that training met them, and then lines of numbers.
local errors = require "cleave.errors"
local native = require "cleave.native"
local parts = require "cleave.estimator.parts"
local records = require "cleave.storage.records"
local tables = require "cleave.tables"
local text = require "cleave.text"

local foreign = { MAX_INT = (1 << 31) - 1 }

local MAX_CLASSES = 10000

---@class cleave.ForeignFile
---@field fields table<string, string>
---@field body string
---@field first_line integer Of the body.
local File = {}
File.__index = File

---@param bytes string
---@param known string[] The names that the header may use.
---@param last string The line that ends it.
---@return cleave.ForeignFile
function foreign.open(bytes, known, last)
  local fields, at, line, allowed = {}, 1, 1, tables.positions(known)
  while true do
    local stop = bytes:find("\n", at, true) or errors.raise "it is truncated: it ends inside its header"
    local name, values = bytes:sub(at, stop):match "^(%S*)(.*)$"
    if name == last then
      return setmetatable({ fields = fields, body = bytes:sub(stop + 1), first_line = line + 1 }, File)
    elseif fields[name] or not allowed[name] then
      errors.raise("line %d: unexpected %s", line, errors.show(name))
    end
    fields[name], at, line = values, stop + 1, line + 1
  end
end

---@param name string
---@param count integer
---@return string[]
function File:words(name, count)
  local words = {}
  for word in (self.fields[name] or errors.raise("its header lacks %s", name)):gmatch "%S+" do
    words[#words + 1] = word
  end
  if #words ~= count then
    errors.raise("it is inconsistent: %s has %d values, not %d", name, #words, count)
  end
  return words
end

---@param name string
---@param meanings table<string, any>
---@return any
function File:choice(name, meanings)
  local word = self:words(name, 1)[1]
  return meanings[word] or errors.raise("cleave has no model for %s %s", name, errors.show(word))
end

---@param name string
---@param count integer
---@return number[]
function File:numbers(name, count)
  return tables.map(self:words(name, count), function(word)
    return native.parse_finite(word)
      or errors.raise("%s must be a finite number, not %s", name, errors.show(word))
  end)
end

---@param name string
---@param count integer
---@param least integer
---@return integer[]
function File:integers(name, count, least)
  return tables.map(self:numbers(name, count), function(number)
    return number >= least and number <= foreign.MAX_INT and math.tointeger(number)
      or errors.raise("%s must be a whole number from %d to %d", name, least, foreign.MAX_INT)
  end)
end

--- The sorted classes, and the position among them of each of the file's labels.
---@return integer[] classes
---@return integer[] order
function File:classes()
  local count = self:integers("nr_class", 1, 0)[1]
  if count < 2 or count > MAX_CLASSES then
    errors.raise("nr_class is %d, but a classifier has from 2 to %d classes", count, MAX_CLASSES)
  end
  local labels = self:integers("label", count, ~foreign.MAX_INT)
  local classes = tables.sorted_keys(tables.positions(labels))
  if #classes < count then
    errors.raise "it is inconsistent: a label occurs twice"
  end
  local position = tables.positions(classes)
  return classes, tables.map(labels, function(label)
    return position[label]
  end)
end

---@param lines integer
---@param leading integer
---@return cleave.Matrix numbers A column for each line.
---@return cleave.Matrix pairs
---@return integer first_index
function File:rows(lines, leading)
  return native.parse_model_lines(
    self.body,
    { first_line = self.first_line, lines = lines, leading = leading }
  )
end

---@param program string
---@param record table Without what such a file does not tell.
---@return cleave.Model
function foreign.model(program, record)
  record.options, record.schema.may_be_wider = {}, true
  record.report = { converged = true, reason = "trained by " .. program, iterations = 0 }
  return records.model(record)
end

--- The model that such a file can hold: one of those families, with no transforms before it.
---@param self cleave.Model
---@param families table<string, any>
---@param program string
---@return cleave.Model
function foreign.bare_model(self, families, program)
  if self.family.sequence or self.family.stand_in then
    local steps = parts.of(self)
    if #steps > 1 then
      errors.raise(
        'a %s file cannot hold the step %s; export pipeline.model, or use the format "lua" or "c"',
        program,
        steps[1].family.name
      )
    end
    return foreign.bare_model(parts.main(self), families, program)
  elseif not families[self.family.name] then
    local names = table.concat(tables.sorted_keys(families), ", ")
    errors.raise("a %s file cannot hold a model of the family %s, only: %s", program, self.family.name, names)
  end
  return self
end

--- The labels that the model can predict, in the order that breaks its ties.
---@param self cleave.Model
---@param program string
---@return integer[]
function foreign.labels(self, program)
  if #self.eligible < 2 then
    errors.raise("a %s file cannot hold a classifier in which one class has all the weight", program)
  end
  return tables.map(self.eligible, function(position)
    local label = self.classes[position]
    if math.type(label) ~= "integer" or label > foreign.MAX_INT or label < ~foreign.MAX_INT then
      errors.raise(
        'a %s file cannot hold the label %s, only 32-bit whole numbers; number the classes, or use the format "lua" or "c"',
        program,
        errors.show(label)
      )
    end
    return label
  end)
end

---@param numbers number[]
---@return string
function foreign.join(numbers)
  return table.concat(tables.map(numbers, text.number), " ")
end

return foreign
