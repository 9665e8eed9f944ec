--- `cleave.tfidf`: a column of text as one sparse column for each of its terms.
local blocks = require "cleave.transforms.blocks"
local errors = require "cleave.errors"
local native = require "cleave.native"
local schema = require "cleave.data.schema"
local tables = require "cleave.tables"
local text = require "cleave.text"
local transform = require "cleave.transforms"

--- What is learnt from one column.
---@class cleave.Vocabulary
---@field source integer The column.
---@field terms string[] In the order of their bytes. Empty with the option `hash`.
---@field idf cleave.Matrix A row for each term, or for each bucket of the hash.

local tfidf = {}

local MAX_BUCKETS = 1 << 24

--- What follows from a vocabulary, and so is not saved with it: its `lexicon` and `layout`, and until
--- its first use the training `texts` and their `rows`, which a pipeline asks for straight after the fit.
---@type table<cleave.Vocabulary, table>
local derived = setmetatable({}, { __mode = "k" })

---@param data cleave.Dataset
---@param j integer
---@param row integer
local function refuse_bytes(data, j, row)
  errors.raise(
    'row %d of column %s is not UTF-8 text; load its file with an encoding, such as encoding = "latin1"',
    row,
    schema.show(data.schema, j)
  )
end

---@param data cleave.Dataset
---@param j integer
---@param options table
---@return cleave.Vocabulary
function tfidf.learn(data, j, options)
  local texts = blocks.texts(data, j)
  local rows, idf, terms = native.tfidf.fit(texts, options)
  if not rows then
    refuse_bytes(data, j, idf)
  end
  local vocabulary = { source = j, terms = terms, idf = idf }
  derived[vocabulary] = { texts = texts, rows = rows }
  return vocabulary
end

--- A term is its own name where its column is the only one, and otherwise "column:term".
---@param vocabulary cleave.Vocabulary
---@param input cleave.Schema
---@return string[]
local function term_names(vocabulary, input)
  local prefix = schema.name(input, vocabulary.source) .. ":"
  return input.count == 1 and vocabulary.terms
    or tables.map(vocabulary.terms, function(term)
      return prefix .. term
    end)
end

---@param a string[]
---@param b string[]
---@return boolean
local function are_same(a, b)
  for i = 1, math.max(#a, #b) do
    if a[i] ~= b[i] then
      return false
    end
  end
  return true
end

---@param vocabulary cleave.Vocabulary
---@param data cleave.Dataset
---@param options table
---@return cleave.Block
function tfidf.apply(vocabulary, data, options)
  derived[vocabulary] = derived[vocabulary] or {}
  local known, j = derived[vocabulary], vocabulary.source
  local texts = blocks.texts(data, j)
  local rows, bad_row = known.rows and are_same(texts, known.texts) and known.rows or nil, nil
  known.texts, known.rows = nil, nil
  if not rows then
    known.lexicon = known.lexicon or native.tfidf.lexicon(vocabulary.terms)
    rows, bad_row = native.tfidf.transform(texts, options, vocabulary.idf, known.lexicon)
  end
  if not rows then
    return refuse_bytes(data, j, bad_row --[[@as integer]]) --[[@as any]]
  end
  known.layout = known.layout
    or { count = rows.cols, names = not options.hash and term_names(vocabulary, data.schema) or nil }
  return { x = rows, schema = known.layout }
end

---@param self cleave.Transform
---@param data cleave.Dataset
---@return { parts: cleave.Vocabulary[] }
local function fit(self, data)
  local columns, parts, empty = schema.text_columns(data.schema), {}, {}
  if #columns == 0 then
    errors.raise "cleave.tfidf found no column of text; if the text was loaded as the target, name another target"
  end
  for k, j in ipairs(columns) do
    parts[k] = tfidf.learn(data, j, self.options)
    empty[#empty + 1] = parts[k].idf:sum() == 0 and j or nil
  end
  if #empty > 0 then
    local report = #empty == #columns and errors.raise or errors.notice
    report(
      "cleave.tfidf found no term in %s. A word has at least two characters, and must be in min_rows = %d rows; "
        .. "see the option characters, and cleave.columns to leave a column out",
      schema.show_all(data.schema, empty),
      self.options.min_rows
    )
  end
  return { parts = parts }
end

---@param self cleave.Transform
---@return string[]
local function describe(self)
  return tables.map(self.state.parts, function(part)
    local count = text.count(part.idf.rows, self.options.hash and "bucket" or "term")
    return ("%s from %s"):format(count, schema.show_all(self.schema, { part.source }))
  end)
end

--- A bucket that no row has used yet counts as one of the rarest, so that later words are not lost.
---@param self cleave.Transform
local function expect_more(self)
  for _, part in ipairs(self.options.hash and self.options.min_rows == 1 and self.state.parts or {}) do
    part.idf = part.idf + (1 - part.idf:greater(0)) * part.idf:max()
  end
end

tfidf.tfidf = transform.family {
  name = "tfidf",
  summary = "Replaces each column of text with a sparse column for each word, which holds the word's count times "
    .. "its rarity; each text then has length 1. Chinese and Japanese give characters and their pairs.",
  options = {
    {
      name = "ngrams",
      type = "integer",
      min = 1,
      max = native.tfidf.max_ngram,
      default = 1,
      help = "Also count runs of up to this many words; 2 adds pairs.",
    },
    {
      name = "characters",
      type = "boolean",
      default = false,
      help = "Count characters and their runs, instead of words.",
    },
    {
      name = "min_rows",
      type = "integer",
      min = 1,
      default = 1,
      help = "Leave out a term that fewer training rows use.",
    },
    { name = "max_features", type = "integer", min = 1, help = "Keep only a column's most frequent terms." },
    { name = "sublinear", type = "boolean", default = true, help = "Take a count c as 1 + ln c." },
    {
      name = "hash",
      type = "integer",
      min = 1,
      max = MAX_BUCKETS,
      help = "Spread the terms over this many unnamed columns, and keep no vocabulary.",
    },
  },
  example = 'local texts = cleave.dataset { { "good film" }, { "bad film" } }\n'
    .. "print(cleave.tfidf():fit(texts):transform(texts))",
  check = function(options)
    if options.hash and options.max_features then
      errors.raise "cleave.tfidf: give hash or max_features, not both; each sets the number of columns"
    end
  end,
  verbatim = blocks.text_columns,
  fit = fit,
  expect_more = expect_more,
  transform = blocks.replacing(tfidf.apply),
  describe = describe,
}

return tfidf
